"""The jobs that need no outside program, at a tiny size. Nothing is asserted about time."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from functools import partial
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import dense, headline, loading, quality, rivals, scale, table, texts
from benchmarks.inputs import Setup
from embedlab import Embedding, EmbedlabError
from embedlab.datasets import sample
from embedlab.datasets.splits import Splits
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.store.entries import Store
from embedlab.store.vectors import open_embedding
from embedlab.system.runtime import Runtime
from tests.conftest import ROOT, TOPICS

TINY = "--repeats 1 --epochs 1 --dim 8 --min-count 10 --quality ws353 --tags sample --rows 500".split()


def benchmark(keep, *options):
    command = [sys.executable, "-m", "benchmarks", sample.gensim_file("lee_background.cor"), "--keep", keep]
    done = subprocess.run([*command, *TINY, *options], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return parsed(done.stdout)


def parsed(output):
    """Title -> row -> cells."""
    output = output.replace("[INFO] Running in WANDB offline mode", "")  # printed on importing transformers
    tables = [text.splitlines() for text in output.strip().split("\n\n")]
    return {rows[0][:40].strip(): {row[:40].strip(): row[40:].split() for row in rows[1:]} for rows in tables}


def test_a_ratio_is_the_median_of_those_of_the_pairs(capsys):
    table.times("loop", [1, 2, 4], [3, 2, 40])
    assert capsys.readouterr().out.split() == ["loop,", "s", "2.00", "3.00", "3.00x", "1.0", "to", "10.0"]


def test_a_share_of_the_machines_rate_counts_the_flops_of_a_token():
    meter = dense.Meter(SimpleNamespace(runtime=Runtime()))
    meter._rates |= {"steps": [1000, 3000, 9000], "torch": [1e10, 1e10, 2e10], "numpy": [5e9]}
    assert list(meter.figures(2e6).values()) == ["10", "5", "3,000", "60%"]


@pytest.mark.slow
@pytest.mark.benchmarks
def test_the_peers_score_is_that_which_gensim_gives_its_kept_vectors(tmp_path):
    rows = benchmark(tmp_path, "--models", "cbow", "--seeds", "2")["cbow, 1 epochs"]
    kept = [open_embedding(Store(tmp_path).open(path.parent)) for path in tmp_path.glob("peer/*/vectors.npy")]
    pairs = str(sample.gensim_file("wordsim353.tsv"))
    scores = [100 * vectors.to_gensim().evaluate_word_pairs(pairs)[1].statistic for vectors in kept]
    assert len(set(scores)) == 2 and float(rows["ws353, mean of 2"][1]) == pytest.approx(
        fmean(scores), abs=0.06
    )
    ours, theirs, ratio = (float(cell.rstrip("x")) for cell in rows["whole process, s"])
    assert ratio == pytest.approx(theirs / ours, abs=0.02)


@pytest.mark.slow
@pytest.mark.benchmarks
def test_the_jobs_that_score_get_real_scores(tmp_path):
    tables = benchmark(tmp_path, "--jobs", "analogy", "tagger", "cslm")
    analogies, tagger, cslm = tables.values()
    ours, gensims = map(float, analogies["accuracy"])
    assert ours == pytest.approx(gensims, abs=0.5)
    tags = Counter(tag for sentence in sample.tagged_sentences("pos")["dev"] for tag in sentence.tags)
    assert float(tagger["dev accuracy"][0]) > 100 * max(tags.values()) / tags.total() + 10
    words = int(next(iter(tables)).split()[1])
    assert 1 < float(cslm["perplexity so far"][0]) < words  # which a model that knows nothing would have


def test_loading_compares_what_both_tools_read(tmp_path, monkeypatch, capsys):
    def execute(setup, command):
        (tmp_path / "store").mkdir(exist_ok=True)
        tool = command[2]
        (tmp_path / "stdout").write_text(json.dumps({"seconds": len(tool), "digest": digests.get(tool)}))
        return SimpleNamespace(peak_bytes=1e6 * len(tool))

    monkeypatch.setattr(loading, "execute", execute)
    setup, digests = SimpleNamespace(folder=tmp_path, rows=5, repeats=1), {}
    loading.compare(setup)
    assert parsed(capsys.readouterr().out)["loading .bin, 5 x 300"]["second time, s"] == [
        "8.00",
        "12.00",
        "1.50x",
    ]
    digests["gensim"] = "other"
    with pytest.raises(EmbedlabError, match=r"read large\.vec differently"):
        loading.compare(setup)


@pytest.mark.slow
def test_both_tools_read_the_same_from_the_file_of_that_job(tmp_path):
    loading._write(tmp_path / "a.vec", 3)
    script = [sys.executable, ROOT / "benchmarks/load_vectors.py"]
    first, second = (
        json.loads(subprocess.check_output([*script, tool, "a.vec"], cwd=tmp_path))
        for tool in ("gensim", "embedlab")
    )
    assert first["digest"] == second["digest"]


@pytest.mark.slow
@pytest.mark.benchmarks
def test_the_long_corpus_has_ten_times_the_tokens_and_each_pair_of_paths_learns_alike(tmp_path):
    long, batched, threads = benchmark(
        tmp_path, "--models", "cbow", "--epochs", "6", "--jobs", "scale", "batched", "threads"
    ).values()
    assert (long["tokens"][2], long["words"][2]) == ("10.00x", "1.00x")
    kernel, plain = map(float, batched["loss of the first seed"])
    assert plain == pytest.approx(kernel, rel=0.05) and sum(map(int, threads["timings"])) > 0


@pytest.mark.slow
@pytest.mark.benchmarks
def test_the_raw_text_is_repeated_until_it_has_the_tokens_that_were_asked_for(tmp_path):
    raw = ["--raw", sample.gensim_file("lee_background.cor"), "--tokens", "150000"]
    ((title, rows),) = benchmark(tmp_path, "--jobs", "billion", *raw).items()
    assert 150_000 <= int(title.split()[0].replace(",", "")) < 220_000 and list(rows) == ["skipgram", "joint"]


@pytest.mark.slow
def test_the_jobs_on_texts_put_each_side_in_its_column(
    tmp_path, topics_file, tickets, static_model, monkeypatch, capsys
):
    monkeypatch.setattr(texts, "_by_model2vec", lambda setup: static_model)
    places = dict.fromkeys(["keep", "data_dir", "folder"], tmp_path)
    setup = SimpleNamespace(
        corpus=topics_file, teacher=static_model, dim=8, threads=1, epochs=2, repeats=1, **places
    )
    tasks = {"tickets": ("classify", {"train": str(tickets)})}
    texts.compare(setup, {}, tasks)
    texts.encode(setup, tasks)
    scores, times = parsed(capsys.readouterr().out).values()
    texts.exported(setup, tasks)
    assert parsed(capsys.readouterr().out)["test scores"]["tickets"] == [scores["tickets"][0]] * 2
    assert len(scores["tickets"]) == 5 and min(map(float, scores["tickets"])) > 80
    alone = (bench := texts.workbench(setup)).evaluate(bench.load(static_model), "classify", train=tickets)
    assert float(scores["tickets"][2]) == pytest.approx(alone.score, abs=0.06)
    assert len(scores["tickets, lexical=true"]) == 3 and len(times) == 4


@pytest.mark.slow
def test_the_headline_puts_each_tool_in_its_row(
    tmp_path, topics_file, tickets, static_model, monkeypatch, capsys
):
    noise = Embedding(np.ravel(TOPICS).tolist(), np.random.default_rng(0).normal(size=(40, 1)))
    run = SimpleNamespace(embedding=noise, seconds={"training loop": 77})
    given = {}
    monkeypatch.setattr(headline.trainers, "gensim", lambda *_, **settings: given.update(settings) or run)
    monkeypatch.setattr(texts, "distil_by_model2vec", lambda _, folder: shutil.copytree(static_model, folder))
    places = dict.fromkeys(["keep", "data_dir", "folder"], tmp_path)
    setup = SimpleNamespace(
        corpus=topics_file, teacher=static_model, dim=8, threads=1, epochs=None, seeds=1, **places
    )
    headline.compare(setup, {"tickets": ("classify", {"train": str(tickets)})})
    (rows,) = parsed(capsys.readouterr().out).values()
    score, seconds = rows.pop("gensim Word2Vec")
    assert float(score) < 70 and seconds == "77"
    assert len(rows) == 6 and min(float(cells[0]) for cells in rows.values()) > 80
    assert given == {"epochs": 60, "alpha": 0.05, "negative": 5, "sample": 0.0003}  # those of little text


@pytest.mark.slow
@pytest.mark.benchmarks
def test_spacy_is_scored_on_the_spans_of_the_test_sentences(tmp_path):
    words, tags = ["Anna", "Berg's", "boat", "left"], ["B-PER", "I-PER", "O", "O"]
    known, other = TaggedSentence(words, tags), TaggedSentence(words, ["O", "O", "B-SHIP", "O"])
    splits = Splits([known] * 20, [known], [known, known, known, other])
    briefly = "--training.max_steps=30", "--training.eval_frequency=10"
    assert rivals.spacy_f1(SimpleNamespace(folder=tmp_path), splits, *briefly) == 75


def test_zipfs_law_holds_in_the_text_for_glove(tmp_path):
    scale._write_zipf(tmp_path / "text", 300, 100_000)
    counts = Counter((tmp_path / "text").read_text().split())
    assert counts.total() == 100_000 and len(counts) == 300
    assert counts["0"] / counts["9"] == pytest.approx(10, rel=0.1)


@pytest.mark.slow
def test_the_peer_is_tuned_on_dev_and_each_side_scored_with_every_seed(
    tmp_path, topics_file, topic_tags, capsys
):
    setup = SimpleNamespace(keep=tmp_path, data_dir=tmp_path, dim=8, threads=1, epochs=2, seeds=2, trials=2)
    task = quality.Task("ner", dict(zip(("train", "dev", "test"), topic_tags, strict=True)))
    bench = partial(Setup.bench, setup, topics_file, models={"fasttext": {"buckets": 1000}})
    quality._compare(setup, bench, [task], {"NER": task})
    out, err = capsys.readouterr()
    assert (
        parsed(out)["test scores, 2 tagger seeds"]["NER"] == ["100.0", "100.0"] and err.count("on dev") == 2
    )
    assert len(list(tmp_path.glob("store/score/*/tagger.safetensors"))) == 5  # four, and the trial that lost
