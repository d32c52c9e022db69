import subprocess
import sys

from conftest import ROOT

from embedlab.datasets import sample


def test_the_benchmark_runs_both_sides_and_scores_both():
    corpus = sample.gensim_file("lee_background.cor")
    options = "--models cbow --repeats 1 --epochs 1 --dim 8 --min-count 3 --quality ws353".split()
    command = [sys.executable, "-m", "benchmarks", corpus, *options]
    table = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    rows = {line[:32].strip(): line[32:].split() for line in table.strip().splitlines()}
    assert rows["cbow, 1 epochs"][:2] == ["embedlab", "gensim"]
    assert [len(rows[name]) for name in ("training loop, s", "whole process, s", "peak memory, MB")] == [
        3,
        3,
        2,
    ]
    assert [-100 < float(score) < 100 for score in rows["ws353"]] == [True, True]
