"""Random vectors: the floor, which any training has to beat.

It is a baseline, but the name of this module is part of the keys in users' stores.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.runtime import Runtime


@dataclass(frozen=True)
class Random:
    """Stands in for a model, without importing torch."""

    version: ClassVar[int] = 1
    shared: ClassVar[tuple[str, ...]] = ("dim", "seed")

    corpus: Corpus
    dim: int
    seed: int

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        shape = len(self.corpus.words), self.dim
        return Embedding(
            self.corpus.words, np.random.default_rng(self.seed).standard_normal(shape, np.float32)
        )
