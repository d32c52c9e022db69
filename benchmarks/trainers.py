"""One run of each tool, in processes of its own, from an input file to a vector file."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gensim.models import KeyedVectors

from benchmarks.inputs import NEGATIVES, RATES, SUBSAMPLE, WINDOW, X_MAX, Setup
from embedlab import Embedding, EmbedlabError
from embedlab.files import read_json

# A child's peak memory counts what it had before `exec`, so a small process has to start it, not this one.
_WATCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""


class Process(NamedTuple):
    seconds: float
    peak_bytes: int


class Run(NamedTuple):
    seconds: dict[str, float]  # by what was timed
    peak_bytes: int
    embedding: Embedding


def execute(
    setup: Setup, command: Sequence[object], read: Path | None = None, write: str = "stdout"
) -> Process:
    with (
        Path(read or os.devnull).open("rb") as stdin,
        (setup.folder / write).open("wb") as stdout,
        tempfile.NamedTemporaryFile("r") as peak,
    ):
        watched = [sys.executable, "-S", "-c", _WATCHER, peak.name, *map(str, command)]
        began = time.perf_counter()
        done = subprocess.run(watched, cwd=setup.folder, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - began
        if done.returncode:
            raise EmbedlabError(f"{command[0]} failed: {done.stderr.decode(errors='replace')[-400:]}")
        return Process(seconds, int(peak.read()) * (1 if sys.platform == "darwin" else 1024))


def warm_up(setup: Setup, model: str) -> None:
    """Compile the kernels, which happens once after an install, by an epoch on the sample."""
    settings = f"model={model}", "model.epochs=1", "logger=none", "store=warm-up"
    execute(setup, [sys.executable, "-m", "embedlab", "train", *settings])


def embedlab(setup: Setup, model: str, seed: int) -> Run:
    shutil.rmtree(setup.folder / "store", ignore_errors=True)
    settings: dict[str, Any] = {
        **{"model": model, "corpus.path": setup.corpus if model == "deps" else setup.text, "store": "store"},
        **{"dim": setup.dim, "min_count": setup.min_count, "window": WINDOW, "threads": setup.threads},
        **{
            "seed": seed,
            "model.epochs": setup.epochs_of(model),
            "model.lr": RATES[model],
            "export": "ours.bin",
        },
        **({"model.x_max": X_MAX} if model == "glove" else {"model.negatives": NEGATIVES}),
        **({"model.subsample": SUBSAMPLE} if model in ("skipgram", "cbow") else {}),
    }
    process = execute(
        setup, [sys.executable, "-m", "embedlab", "train", *(f"{k}={v}" for k, v in settings.items())]
    )
    (manifest,) = setup.folder.glob("store/embedding/*/manifest.json")
    facts = read_json(manifest)["facts"]
    seconds = {
        "training loop": facts["training_seconds"],
        "counting and training": facts["seconds"],
        "whole process": process.seconds,
    }
    return Run(seconds, process.peak_bytes, _load(setup.folder / "ours.bin", binary=True))


def gensim(setup: Setup, model: str, seed: int) -> Run:
    settings = {
        **{"sg": int(model == "skipgram"), "vector_size": setup.dim, "min_count": setup.min_count},
        **{"window": WINDOW, "negative": NEGATIVES, "sample": SUBSAMPLE, "alpha": RATES[model]},
        **{"epochs": setup.epochs_of(model), "workers": setup.threads, "seed": seed},
    }
    script = Path(__file__).with_name("gensim_train.py")
    process = execute(setup, [sys.executable, script, setup.text, "peer.bin", json.dumps(settings)])
    seconds = {
        "training loop": float((setup.folder / "stdout").read_text()),
        "whole process": process.seconds,
    }
    return Run(seconds, process.peak_bytes, _load(setup.folder / "peer.bin", binary=True))


def stanford_glove(setup: Setup, model: str, seed: int) -> Run:
    assert setup.glove
    vocabulary = execute(
        setup, [setup.glove / "vocab_count", "-min-count", setup.min_count], setup.text, "vocab"
    )
    count = [setup.glove / "cooccur", "-vocab-file", "vocab", "-window-size", WINDOW]
    train = [
        *(setup.glove / "glove", "-input-file", "shuffled", "-vocab-file", "vocab", "-save-file", "peer"),
        *("-vector-size", setup.dim, "-x-max", X_MAX, "-eta", RATES[model], "-iter", setup.epochs_of(model)),
        *("-threads", setup.threads, "-seed", seed, "-binary", 0),
    ]
    steps = [
        execute(setup, count, setup.text, "cells"),
        execute(setup, [setup.glove / "shuffle", "-seed", seed], setup.folder / "cells", "shuffled"),
        execute(setup, train),
    ]
    total = sum(step.seconds for step in steps)
    seconds = {"counting and training": total, "whole process": total + vocabulary.seconds}
    peak = max(step.peak_bytes for step in [vocabulary, *steps])
    return Run(seconds, peak, _load(setup.folder / "peer.txt", no_header=True))


def word2vecf(setup: Setup, model: str, seed: int) -> Run:
    """It takes no seed, and reports no time: its loop is what a run takes beyond a run of no epochs."""
    assert setup.word2vecf
    files = ["-train", setup.pairs, "-wvocab", "words", "-cvocab", "contexts"]
    execute(setup, [setup.word2vecf / "count_and_filter", *files, "-min-count", 1])
    train = [
        *(setup.word2vecf / "word2vecf", *files, "-output", "peer.txt", "-size", setup.dim),
        *("-negative", NEGATIVES, "-alpha", RATES[model], "-threads", setup.threads, "-iters"),
    ]
    idle, full = (execute(setup, [*train, epochs]) for epochs in (0, setup.epochs_of(model)))
    return Run(
        {"training loop": full.seconds - idle.seconds}, full.peak_bytes, _load(setup.folder / "peer.txt")
    )


def _load(path: Path, **options: bool) -> Embedding:
    vectors = KeyedVectors.load_word2vec_format(path, unicode_errors="replace", **options)
    rows = [row for row, word in enumerate(vectors.index_to_key) if word is not None]  # None marks a repeat
    return Embedding([vectors.index_to_key[row] for row in rows], vectors.vectors[rows])
