"""The random baseline, which any training has to beat."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from embedlab.component import Component
from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class Random(Component):
    """Gives each word a vector from the standard normal distribution."""

    store_id = "embedlab.models.random.Random"
    shared: ClassVar[tuple[str, ...]] = ("dim", "seed")

    corpus: Corpus
    dim: int
    seed: int

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        shape = len(self.corpus.words), self.dim
        return Embedding(
            self.corpus.words, np.random.default_rng(self.seed).standard_normal(shape, np.float32)
        )
