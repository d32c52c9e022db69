"""Text tasks, from the user's files to the verdict and the export."""

import csv
import html
import json
import re
import shlex
import shutil

import numpy as np
import pytest

from embedlab import EmbedlabError, Workbench
from embedlab.cli import study_rows
from embedlab.report import verdict
from embedlab.report.recommendation import recommend
from embedlab.tasks.outcomes import Items
from tests.conftest import TOPICS, call, put, results
from tests.made_up import scored, standings
from tests.recipes import job_of

QUIET = ["dim=8", "threads=1", "logger=none"]


@pytest.fixture
def beir(tmp_path):
    """A query has other words of its topic than the relevant documents have."""
    documents = [
        {"_id": f"d{t}{n}", "text": " ".join(words[n : n + 3])}
        for t, words in enumerate(TOPICS)
        for n in range(3)
    ]
    queries = [
        {"_id": f"q{t}{n}", "text": f"{words[n]} {words[9]}"}
        for t, words in enumerate(TOPICS)
        for n in range(5, 10)
    ]
    for name, records in {"corpus": documents, "queries": queries}.items():
        put(tmp_path / f"beir/{name}.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    grades = (f"{query['_id']}\td{query['_id'][1]}{n}\t1\n" for query in queries for n in range(3))
    return put(tmp_path / "beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\n" + "".join(grades)).parents[1]


@pytest.mark.slow
def test_a_study_goes_from_one_file_to_a_recommendation_and_its_export(
    tmp_path, tickets, static_model, monkeypatch
):
    monkeypatch.setattr(study_rows, "FOR_TEXTS", ["glove", "glove"])
    task = ["task=classify", f"task.train={tickets}", "lexical=false"]
    done = call(
        tmp_path,
        "study",
        *task,
        *QUIET,
        f"teacher={static_model}",
        f"also=[{static_model}]",
        "export=best.safetensors",
    )
    (folder,) = tmp_path.glob("multirun/*/*")
    table = {row["name"]: row for row in csv.DictReader((folder / "tables.csv").open())}
    outside = {name for name, row in table.items() if row["outside_knowledge"] == "true"}
    assert outside == {"distilled", "mix-pca", "teacher", str(static_model)}
    assert table.keys() - outside == {"random", "glove", "tfidf"}
    assert (
        all(float(row["texts_per_second"]) > 0 for row in table.values())
        and float(table["distilled"]["score"]) > 80
    )
    said = " ".join(done.stdout.split())
    assert "distilled †" in said and "the corpus is the training texts" in said
    page = (folder / "report.html").read_text()
    assert "macro-F1" in page and "The teacher itself scores" in page
    corpus = next(iter(results(folder).values()))["provenance"]["corpus"]
    assert corpus["size"] == 5 * 102  # the training texts alone

    command = shlex.split(html.unescape(re.search(r"<pre>(embedlab export .*?)</pre>", page)[1]))
    assert "From the store" in call(tmp_path, *command[1:]).stderr
    chosen = next(r for r in results(folder).values() if r["export"] == command[2:-1])
    shutil.rmtree(tmp_path / "outputs")
    for name in "best", "vectors":
        call(tmp_path, "evaluate", *task, *QUIET, "embedding=file", f"embedding.path={name}.safetensors")
    for found in results(tmp_path / "outputs").values():
        assert (found["score"], found["details"]["pooling"]) == (
            chosen["score"],
            chosen["details"]["pooling"],
        )


@pytest.mark.slow
def test_search_with_its_baseline_and_a_mix_that_dev_queries_chose(tmp_path, beir, topics_file):
    settings = (
        f"task=retrieval task.path={beir} corpus.path={topics_file} auto.trials=2 effort=classic".split()
    )
    sources = ["embedding=custom", "embedding.sources=[svd,random]", "combination=auto"]
    done = call(tmp_path, "evaluate", "-m", *settings, *sources, *QUIET, "pooling=sif")
    (found,) = results(tmp_path / "multirun").values()
    assert found["metric"] == "ndcg@10" and found["score"] == found["details"]["mrr@10"] == pytest.approx(100)
    assert found["provenance"]["search"]["dev_scores"]["retrieval"] == pytest.approx(100)
    assert found["details"]["queries"] < 20 and found["details"]["pooling"] == "sif"
    assert "significantly above bm25 (0.0)" in " ".join(done.stdout.split())


def test_three_files_give_what_their_beir_folder_gives(elsewhere, beir, static_model):
    bench = Workbench(hold_out=False, threads=1)
    lines = (beir / "qrels/test.tsv").read_text().splitlines()[1:]
    files = {"documents": beir / "corpus.jsonl", "queries": beir / "queries.jsonl"}
    trec = put("qrels", "".join(line.replace("\t", " 0 ", 1).replace("\t", " ") + "\n" for line in lines))
    first, second = (
        bench.evaluate(bench.load(static_model), "retrieval", **given)
        for given in ({"path": beir}, {**files, "judgements": trec})
    )
    assert first.key == second.key and first.score > 90 and first.details["queries"] == 20
    with pytest.raises(EmbedlabError, match=r"needs task\.judgements too"):
        bench.evaluate("bm25", "retrieval", **files)
    (beir / "queries.jsonl").unlink()
    with pytest.raises(EmbedlabError, match=r"no BEIR folder, since it has no queries\.jsonl"):
        bench.evaluate("bm25", "retrieval", path=beir)


@pytest.mark.slow
def test_a_workbench_compares_with_the_baselines_that_a_sweep_adds(elsewhere, tickets, topics_file):
    task = ["task=classify", f"task.train={tickets}"]
    call(elsewhere, "evaluate", "-m", "embedding=svd", f"corpus.path={topics_file}", *task, *QUIET)
    with next(elsewhere.glob("multirun/*/*/tables.csv")).open() as file:
        swept = {row["name"]: float(row["score"]) for row in csv.DictReader(file)}
    bench = Workbench(topics_file, dim=8, threads=1)
    compared = bench.compare([bench.train("svd")], "classify", train=tickets).results
    assert {result.embedding: result.score for result in compared} == pytest.approx(swept)
    assert swept.keys() == {"svd", "random", "tfidf"}


def test_a_model2vec_model_keeps_its_own_tokeniser_also_in_an_export(elsewhere, static_model):
    from model2vec import StaticModel

    texts, theirs = ["sea1s and farm2", "", "sky3 sky3,city0s"], StaticModel.from_pretrained(static_model)
    (ours := (bench := Workbench()).load(static_model)).save("again.safetensors")
    for embedding in ours, bench.load("again.safetensors"):
        np.testing.assert_allclose(embedding.encode(texts), theirs.encode(texts), atol=1e-6)
    assert list(ours.words) == [word for words in TOPICS for word in words]
    shutil.copytree(static_model, "cut")
    (elsewhere / "cut/model.safetensors").write_bytes(b"12345678{")
    for name, message in {
        "cut": "no whole model2vec model",
        "nobody/nothing": "give embedding.path=FOLDER",
        "no/my.vec": "does not exist",
    }.items():
        with pytest.raises(EmbedlabError, match=message):
            bench.load(name)


@pytest.mark.parametrize(
    ("given", "title", "effort"),
    [
        ([], "texts of banking77", "standard"),
        (["corpus.path=my.txt"], "my.txt", "standard"),
        (["data=open"], "enwiki-aa", "standard"),
        (["data=sample"], "sample", "classic"),
    ],
)
def test_the_tasks_texts_are_the_corpus_unless_another_is_chosen(given, title, effort):
    job = job_of("task=classify", *given)
    assert (job.corpus.title, job.settings.effort) == (title, effort)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("embedding=tfidf task=ws353", "embedding=tfidf is for text tasks"),
        ("embedding=bm25 {}", "has the baseline tfidf, not bm25"),
        ("embedding=tfidf {} export=a.vec", "tfidf has no word vectors to combine or export: lexical=true"),
        ("embedding=custom embedding.sources=[svd,tfidf] {}", "tfidf has no word vectors"),
    ],
)
def test_a_baseline_is_no_embedding(tmp_path, tickets, settings, message):
    arguments = settings.format(f"task=classify task.train={tickets}").split()
    assert message in call(tmp_path, "evaluate", *arguments, *QUIET, status=1).stderr


def row(name, right, dev, role=None):
    details = {"dev_score": dev, "pooling": None, "texts_per_second": 20 if role == "ceiling" else 54_321}
    changes = {"provenance": {"role": role}} if role else {"export": [f"embedding={name}"]}
    return scored(name, Items(1.0 * (np.arange(100) < right)), "classify", details=details, **changes)


def test_when_the_baseline_wins_the_verdict_says_so_and_the_teacher_is_never_chosen():
    table = standings(
        row("joint", 60, 61), row("tfidf", 90, 88, "baseline"), row("teacher", 99, 99, "ceiling")
    )
    (finding,), found = verdict.by_task(table), recommend(table)
    advice, command = found.finding, found.commands["To export the best vectors"]
    assert (
        "tfidf is best (90.0). It leads joint by 30.0 (" in str(finding) and str(finding).count("leads") == 1
    )
    assert "The baseline tfidf wins: no embedding scores above it." in str(finding)
    assert "The teacher itself scores 99.0 at 20 texts a second, against 54,000." in str(finding)
    assert str(advice).startswith(
        "tfidf is the one to use: no embedding is above this baseline on the dev data"
    )
    assert "dev data chose joint" in str(advice) and "embedding=joint" in command
    advice = recommend(standings(row("joint", 60, 89), row("tfidf", 90, 88, "baseline"))).finding
    assert advice.name == "joint" and "trails tfidf, second on dev, by 30.0" in advice.rest
