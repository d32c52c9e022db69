"""`encode` in embedlab-inference's plain NumPy, against the kernels of the full package."""

import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.peers import kept_vectors
from embedlab import Embedding, inference
from embedlab.models.ngram_fitting import fitted_ngrams

_TEXTS = 40_000


def compare(setup: Setup) -> None:
    """Each side opens an export with n-grams, and encodes some lines of the corpus and then others."""
    vectors = kept_vectors(setup, "cbow", 1)
    path = setup.folder / "light.safetensors"
    replace(vectors, unseen=fitted_ngrams(vectors.words, vectors.vectors)).save(path)
    with setup.text.open(encoding="utf-8") as lines:
        texts = list(islice(lines, _TEXTS))
    runs = [
        [_milliseconds(kind, path, texts) for kind in (Embedding, inference.Embedding)]
        for _ in range(1 + setup.repeats)
    ]
    full, light = zip(*runs[1:], strict=True)  # the first run has the imports
    table.title(f"encode, {len(texts) // 2:,} new texts", "embedlab", "light", "light takes")
    table.times("encode", full, light, unit="ms")


def _milliseconds(kind: type[inference.Embedding], path: Path, texts: list[str]) -> float:
    embedding = kind.load(path)
    half = len(texts) // 2
    embedding.encode(texts[:half])
    began = time.perf_counter()
    embedding.encode(texts[half:])
    return 1000 * (time.perf_counter() - began)
