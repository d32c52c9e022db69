"""One run of each tool, in processes of its own, from an input file to a vector file."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gensim.models import KeyedVectors

from benchmarks.inputs import NEGATIVES, RATES, SUBSAMPLE, WINDOW, X_MAX, Setup
from benchmarks.processes import execute
from embedlab import Embedding
from embedlab.system.files import read_json


class Run(NamedTuple):
    seconds: dict[str, float]  # by what was timed
    peak_bytes: int
    embedding: Embedding


def warm_up(setup: Setup, model: str) -> None:
    """Compile the kernels, which happens once after an install, by an epoch on a few words."""
    path = setup.folder / "warm-up.txt"
    arcs = "".join(f"{word + 1}\tw{word}\t_\t_\t_\t_\t{word}\tdep\t_\t_\n" for word in range(9))
    # Enough words for the threads to draw their negatives from different parts.
    words = "".join(f"w{word} " if word % 9 else f"w{word}\n" for word in range(20_000))
    path.write_text(100 * f"{arcs}\n" if model == "deps" else words)
    settings = [f"model={model}", f"corpus.path={path}", "model.epochs=1", f"threads={setup.threads}"]
    if model in ("skipgram", "cbow", "joint", "structured"):
        settings.append("model.subsample=0")
    execute(setup, [sys.executable, "-m", "embedlab", "train", *settings, "logger=none", "store=warm-up"])


def embedlab(setup: Setup, model: str, seed: int, *, fresh: bool = True, corpus: Path | None = None) -> Run:
    """Run `embedlab train`. A run that is not `fresh` finds the last one's corpus in the store."""
    shutil.rmtree(setup.folder / ("store" if fresh else "store/embedding"), ignore_errors=True)
    corpus = corpus or (setup.corpus if model == "deps" else setup.text)
    settings = *setup.overrides(model, seed), f"corpus.path={corpus}", "store=store", "export=ours.bin"
    process = execute(setup, [sys.executable, "-m", "embedlab", "train", *settings])
    (manifest,) = setup.folder.glob("store/embedding/*/manifest.json")
    metadata = read_json(manifest)["facts"]
    seconds = {
        "training loop": metadata["training_seconds"],
        "counting and training": metadata["seconds"],
        "whole process": process.seconds,
    }
    exported = _load(setup.folder / "ours.bin", binary=True)
    return Run(seconds, process.peak_bytes, replace(exported, provenance=metadata))


def gensim(setup: Setup, model: str, seed: int, **changes: float) -> Run:
    """Run gensim. `changes` are settings, by its own names, in the place of those of effort=classic."""
    settings: dict[str, float] = {
        "sg": int(model != "cbow"),
        "vector_size": setup.dim,
        "min_count": setup.min_count,
        "window": WINDOW,
        "negative": NEGATIVES,
        "sample": SUBSAMPLE,
        "alpha": RATES[model],
        "epochs": setup.epochs_of(model),
        "workers": setup.threads,
        "seed": seed,
        **changes,
    }
    if model == "joint":  # its peer is FastText, set as the baseline `fasttext` is
        settings |= {"min_n": 3, "max_n": 6, "bucket": 500_000}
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
    """Run word2vecf, which takes no seed. Its loop's time is what a run takes beyond one of no epochs."""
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
