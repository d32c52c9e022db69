"""Structured skip-gram (Ling, Dyer, Black and Trancoso, 2015)."""

from typing import Any

from embedlab.corpus.tokens import Corpus
from embedlab.models import declared
from embedlab.models.negative_sampling import NegativeSampling
from embedlab.models.streams import Position


class Structured(declared.Structured, NegativeSampling):
    """A word predicts what stands at each position near it, with an output table for each position."""

    def __init__(self, corpus: Corpus, *, positions: int, subsample: float, **settings: Any) -> None:
        super().__init__(corpus, **settings)
        self.set_streams(*Position.within(positions, corpus, subsample, self.negatives))
