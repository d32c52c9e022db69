"""The embedding that dev data chooses, and a sweep over a number."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from embedlab import Result, Workbench
from embedlab.cli import study_rows
from embedlab.datasets import sample
from embedlab.report import answer, documents, tables, terminal, verdict
from embedlab.report.overview import overview
from embedlab.report.page import page
from embedlab.report.recommendation import headlines, recommend
from embedlab.report.swept import by_setting
from embedlab.report.terms import terms
from embedlab.results.sweeps import SweepResults
from tests.conftest import TOPICS, call, put, recommended, results
from tests.made_up import scored, standings, tagged


def run(name, dev, test, task="pos", share=1, **changes):
    details = {"tagger": {}, "dev_score": dev, "dev_share": share}
    return scored(
        name, tagged(test, 100 - test), task, details=details, export=[f"embedding={name}"], **changes
    )


def test_it_is_the_best_on_dev_with_its_test_score_its_lead_and_its_cost():
    found = recommend(standings(run("random", 10, 10), run("a", 80, 50), run("b", 70, 90)))
    finding, command = found.finding, found.export
    assert str(finding).startswith(
        "a is the one to use, by the dev data of pos. On test data it scores 50.0 on"
    )
    assert "It trails b, second on dev, by 40.0" in finding.rest and "which is significant" in finding.rest
    assert "8 dimensions for 1,000 words" in finding.rest and "took 10 s" in finding.rest
    assert command == "embedlab export embedding=a export=vectors.safetensors"
    assert (
        "which is not significant." in recommend(standings(run("a", 80, 51), run("b", 70, 50))).finding.rest
    )
    assert "above random" not in finding.rest and finding.rest.count("trails") == 1


@pytest.mark.parametrize(("dev", "chosen"), [(80.9, "tfidf"), (81.1, "a")])
def test_an_embedding_must_beat_a_baseline_by_its_standard_error_if_it_has_one(dev, chosen):
    baseline = run("tfidf", 80, 81, provenance={"role": "baseline"})
    baseline.result.details["dev_error"] = 1
    assert recommend(standings(run("a", dev, 82), baseline)).finding.name == chosen


def test_a_baseline_is_a_candidate_like_any_row():
    baseline = run("bm25", 79, 81, provenance={"role": "baseline"})
    finding = recommend(standings(run("random", 58, 60), run("a", 80, 82), baseline)).finding
    assert (
        "It leads bm25, second on dev, by 1.0" in finding.rest and "which is not significant" in finding.rest
    )
    found = recommend(standings(run("random", 58, 60), run("a", 50, 82), baseline))
    assert found.row.name == "bm25" and "leads random vectors, second on dev" in found.finding.rest
    assert not found.commands


def test_the_recommendation_and_the_verdict_judge_a_pair_alike():
    """Its p is below 0.05 before Holm's correction, and above it afterwards."""
    table = standings(run("a", 80, 60), run("b", 70, 54), *(run(name, 60, 57) for name in "cdef"))
    (pair,) = (pair for pair in tables.comparisons(table) if (pair["first"], pair["second"]) == ("a", "b"))
    assert pair["p"] < 0.05 < pair["p_holm"]
    assert "none of the other 5 is significantly below it" in verdict.by_task(table)[0].rest
    said = f"p = {pair['p_holm']:.2f}), which is not significant among so many comparisons."
    assert said in recommend(table).finding.rest


def test_the_size_is_that_of_the_file_with_its_n_grams(tmp_path):
    put(tmp_path / "my.txt", "\n".join(sample.paragraphs("news")[:30]))
    given = ["corpus.path=my.txt", "embedding=svd", "dim=16", "threads=1", "logger=none", "floor=false"]
    done = call(tmp_path, "evaluate", "-m", *given, "task=simlex", "hold_out=true", "export=a.safetensors")
    (written,) = tmp_path.glob("multirun/*/*/tables.md")
    words, size = re.search(r"([\d,]+) words \(([\d.]+) kB as", written.read_text()).groups()
    assert f"Size: {size} kB." in " ".join(done.stdout.split()) and "To export" not in done.stdout
    assert 1000 * float(size) == pytest.approx((tmp_path / "a.safetensors").stat().st_size, rel=0.002)
    assert 1000 * float(size) > 3 * 4 * 16 * int(words.replace(",", ""))


def test_it_says_when_test_data_cannot_part_it_from_random_vectors():
    level = standings(run("random", 10, 50), *(run(name, 80 - at, 51) for at, name in enumerate("abcd")))
    assert "Yet it is not significantly above random vectors" in recommend(level).finding.rest
    assert "none of the other 4 is significantly below it" in verdict.by_task(level)[0].rest


def test_that_doubt_names_the_tagger_that_random_vectors_had():
    quick = [run("random", 10, 50), run("a", 80, 51), run("b", 70, 51)]
    strong = [run(name, 90, 95, settings={"tagger.model": "bilstm"}) for name in "ab"]
    assert "Yet, with the paper's tagger, it is not" in recommend(standings(*quick, *strong)).finding.rest


@settings(max_examples=20)
@given(st.lists(st.integers(1, 99), min_size=6, max_size=6))
def test_no_test_score_changes_it(tests):
    dev = {
        ("a", "pos"): 60,
        ("a", "ner"): 20,
        ("b", "pos"): 59,
        ("b", "ner"): 30,
        ("c", "pos"): 9,
        ("c", "ner"): 25,
    }
    runs = [
        run(name, score, test, task) for ((name, task), score), test in zip(dev.items(), tests, strict=True)
    ]
    assert recommend(standings(*runs)).finding.name == "b"


def test_one_task_with_wide_gaps_does_not_outweigh_two_others():
    dev = {"steady": (91, 91, 10), "lopsided": (90, 90, 60)}
    runs = [
        run(name, score, 50, task)
        for name, scores in dev.items()
        for task, score in zip(("pos", "chunk", "ner"), scores, strict=True)
    ]
    assert recommend(standings(*runs)).finding.name == "steady"


def test_knowing_few_words_is_no_way_to_be_chosen():
    assert recommend(standings(run("few", 99, 50, share=0.1), run("all", 40, 50))).finding.name == "all"


def test_nothing_is_recommended_below_random_or_without_dev_data():
    found = recommend(standings(run("random", 50, 10), run("a", 50, 90)))
    assert "none is above random vectors" in found.claim and not found.commands
    (finding,) = headlines(standings(scored("a", tagged(9, 1)), scored("b", tagged(1, 9))))
    assert "hold_out=true" in finding.rest


def test_the_papers_names_and_the_effort_are_explained_where_they_first_stand():
    runs = [scored("cslm", tagged(5, 5)), scored("best_raw", tagged(5, 5), of=["structured", "glove"])]
    cslm, best, effort = terms((own := standings(*runs)).grid)
    assert "language model" in cslm and "structured and glove" in best and effort.startswith("effort=classic")
    html = page(SweepResults(runs), own)
    assert html.index('id="overview"') < html.index("CSLM is") < html.index('id="verdict"')


def test_the_answer_has_the_score_beside_the_baselines_or_else_that_of_random_vectors():
    baseline = run("bm25", 70, 78, provenance={"role": "baseline"})
    rows = run("random", 10, 10), run("a", 80, 80), run("random", 10, 10, "ner"), run("a", 80, 60, "ner")
    own = standings(*rows, baseline)
    pos, ner = answer.scores(own, recommend(own).row)
    assert pos[1:] == ("80.0", "not significantly different from bm25 (78.0)")
    assert ner[1:] == ("60.0", "significantly above random vectors (10.0)")
    assert [figure.value for figure in answer.summed_up(own, recommend(own).row)] == ["2 of 2", "1 of 2"]


def test_the_overview_puts_the_best_first_and_tells_a_real_gap_from_chance():
    picture = overview(standings(run("low", 90, 20), run("near", 70, 79), run("top", 80, 80)))
    found = [(line.name, line.is_recommended, *line.marks[0][1:]) for line in picture.lines]
    assert found == [("top", False, "best", 100), ("near", False, "level", 98.4), ("low", True, "beaten", 6)]


def test_the_overview_stars_no_row_if_the_best_on_dev_was_trained_on_dev_texts():
    seen, unseen = run("seen", 90, 90), run("unseen", 70, 70)
    assert [line.is_recommended for line in overview(standings(seen, unseen)).lines] == [True, False]
    seen.result.details["in_corpus"] = {"dev": 50, "dev_texts": 100, "test": 0, "test_texts": 100}
    assert not any(line.is_recommended for line in overview(standings(seen, unseen)).lines)


@pytest.mark.parametrize("tasks", [1, 7])
def test_the_terminal_ends_with_a_line_a_task_and_five_of_recommendation_at_most(capsys, tasks):
    rows = {"random": (10, 59), "joint": (80, 60), "structured": (70, 20)}
    own = standings(*(run(name, *scores, f"task{n}") for name, scores in rows.items() for n in range(tasks)))
    terminal.print_standings(own)
    terminal.print_recommendation(own)
    *_, verdicts, last = (part.splitlines() for part in capsys.readouterr().out.split("\n\n"))
    assert len(verdicts) == 1 + tasks
    assert verdicts[1].endswith("joint comes first (60.0), level with random vectors.")
    assert len(last) <= 5 and last[0].startswith("Recommendation: joint is the one to use")
    assert "not significantly above random vectors" in " ".join(" ".join(last).split())
    assert last[-1] == "  To export its vectors: embedlab export embedding=joint export=vectors.safetensors"


def test_a_swept_number_is_a_column_and_a_plot():
    runs = [
        scored(name, tagged(window + gain, 100 - window - gain), settings={"window": window})
        for name, gain in (("a", 0), ("b", 5))
        for window in (20, 2, 5)
    ]
    own = standings(*runs, scored("cslm", tagged(5, 5)))
    text = documents.markdown(tables.tables(own), [], [])
    assert (
        "| embedding | window | dim | pos" in text
        and "| b | 2 | 8 | 7.0" in text
        and "| cslm |  | 8 |" in text
    )
    assert [record["window"] for record in tables.leaderboard(own)][:3] == [20, 2, 5]
    (plot,) = by_setting(own.grid)
    assert plot.lines[1].points == [(plot.x.at(np.log(w)), plot.y.at(w + 5)) for w in (2, 5, 20)]
    assert "Score against window" in page(SweepResults(runs), own)
    by_rate = [
        replace(r, result=replace(r.result, settings={"tagger.lr": n + 1})) for n, r in enumerate(runs[:3])
    ]
    assert [len(line.points) for plot in by_setting(standings(*by_rate).grid) for line in plot.lines] == [3]


@pytest.mark.slow
def test_a_study_of_raw_text_exports_what_dev_chose_whatever_the_test_labels(
    tmp_path, topic_tags, monkeypatch
):
    monkeypatch.setattr(study_rows, "MODELS", ["random", "deps"])
    monkeypatch.setattr(study_rows, "SETS", ["best"])
    monkeypatch.setattr(study_rows, "COMBINATIONS", ["pca"])
    random = np.random.default_rng(0)
    put(tmp_path / "my.txt", "\n".join(" ".join(random.choice(TOPICS[n % 4], 8)) for n in range(600)))
    put(tmp_path / "a.vec", "".join(f"{word} {n} 1\n" for n, word in enumerate(np.ravel(TOPICS))))
    right = Path(topic_tags[2]).read_text()
    put(tmp_path / "wrong", right.replace("B-SEA", "x").replace(" O", " B-SEA").replace(" x", " O"))
    common = [
        "corpus.path=my.txt",
        "dim=8",
        "threads=1",
        "logger=none",
        "tagger.epochs=2",
        "tagger.model=window",
        "floor=false",
        "also=[a.vec]",
    ]
    common += ["task=ner", f"task.train={topic_tags[0]}", f"task.dev={topic_tags[1]}"]
    common += [f"models.{name}.epochs=2" for name in ("skipgram", "glove", "structured", "joint")]

    done = call(tmp_path, "study", *common, f"task.test={topic_tags[2]}", "export=first.vec")
    rows = {(r["embedding"], *r["sources"]) for r in results(tmp_path).values()}
    assert {("joint", "joint"), ("custom", "a.vec"), ("best_raw", "structured", "skipgram", "glove")} <= rows
    assert "structured replaces it in the combinations named best_raw" in done.stderr
    call(tmp_path, "study", *common, "task.test=wrong", "export=second.vec", "hydra.sweep.dir=second")
    assert (tmp_path / "first.vec").read_bytes() == (tmp_path / "second.vec").read_bytes()

    assert "To export" not in done.stdout and not re.search(r"seed 1: |joint: .* built", done.stderr)
    call(tmp_path, *recommended(call(tmp_path, "report").stdout))
    first, again = (
        Workbench(store=tmp_path / "s").load(tmp_path / n) for n in ("first.vec", "vectors.safetensors")
    )
    np.testing.assert_array_equal(first.vectors, again.vectors)


@pytest.mark.slow
def test_a_row_is_exported_by_its_name(tmp_path, small):
    common = [*small, "logger=none", "combination.dim=5"]
    call(tmp_path, "export", *common, "embedding=simple-pca", "export=a.vec")
    call(tmp_path, "export", *common, "embedding=simple", "combination=pca", "export=b.vec")
    assert (tmp_path / "a.vec").read_text() == (tmp_path / "b.vec").read_text()
    assert (tmp_path / "a.vec").read_text().startswith("40 5\n")


@pytest.mark.slow
def test_the_command_undoes_what_a_file_of_settings_does_to_a_source(tmp_path, small):
    put(tmp_path / "saved.yaml", "embedding: simple\ncombination: {unit_length: true, weights: [1, 1, 2]}\n")
    call(tmp_path, "evaluate", "-m", "-cn", "saved", *small, "logger=none", "hydra.sweep.dir=it")
    scored = Result.read(tmp_path / "it/0/source3.json")
    call(tmp_path, "export", *scored.export, "export=a.vec", "hydra.run.dir=again")
    assert Result.read(tmp_path / "again/trained.json").provenance["digest"] == scored.provenance["digest"]


def test_a_study_does_not_search_its_tasks_apart(tmp_path, small, topic_tags):
    tasks = ["task=ner,ws353", f"task.train={topic_tags[0]}"]
    assert (
        "a search takes one task="
        in call(tmp_path, "study", *small, *tasks, "also=[best-auto]", status=1).stderr
    )
    assert "name: ws353" in call(tmp_path, "study", "task=ws353,ner", tasks[1], "--cfg", "job").stdout
