"""Every job that needs no outside program, at a tiny size. Nothing is asserted about time."""

import subprocess
import sys

import pytest

from embedlab.datasets import sample
from tests.conftest import ROOT

TINY = "--repeats 1 --epochs 1 --dim 8 --min-count 10 --quality ws353 --tags sample --rows 500".split()


def benchmark(keep, *options):
    """Title -> row -> cells."""
    command = [sys.executable, "-m", "benchmarks", sample.gensim_file("lee_background.cor"), "--keep", keep]
    done = subprocess.run([*command, *TINY, *options], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    tables = [table.splitlines() for table in done.stdout.strip().split("\n\n")]
    return {rows[0][:40].strip(): {row[:40].strip(): row[40:].split() for row in rows[1:]} for rows in tables}


def test_training_is_compared_and_the_peers_vectors_are_kept(tmp_path):
    rows = benchmark(tmp_path, "--models", "cbow", "--seeds", "2")["cbow, 1 epochs"]
    assert [len(rows[name]) for name in ("training loop, s", "whole process, s", "peak memory, MB")] == [
        3,
        3,
        2,
    ]
    assert [-100 < float(score) < 100 for score in rows["ws353, mean of 2"]] == [True, True]
    assert len(list(tmp_path.glob("peer/*/vectors.npy"))) == 2


def test_scoring_and_the_dense_layers_are_measured(tmp_path):
    analogies, tagger, cslm = benchmark(tmp_path, "--jobs", "analogy", "tagger", "cslm").values()
    ours, gensims = map(float, analogies["accuracy"])
    assert ours == pytest.approx(gensims, abs=0.5)
    assert tagger["whole steps, share of PyTorch's rate"][0].endswith("%")
    assert len(cslm["dense layers, share of PyTorch's rate"]) == 3


def test_loading_is_compared(tmp_path):
    tables = benchmark(tmp_path, "--jobs", "loading")
    assert [len(rows["second time, s"]) for rows in tables.values()] == [3, 3]


@pytest.mark.parametrize(
    ("model", "jobs"), [("cbow", ["scale", "batched", "threads"]), ("glove", ["scale", "repeatable"])]
)
def test_the_long_corpus_has_ten_times_the_tokens_and_the_same_words(tmp_path, model, jobs):
    scale, *others = benchmark(tmp_path, "--models", model, "--jobs", *jobs).values()
    assert (scale["tokens"][2], scale["words"][2]) == ("10.00x", "1.00x")
    assert len(others) == len(jobs) - 1 and all(others)
