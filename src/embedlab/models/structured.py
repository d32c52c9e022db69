"""Structured skip-gram (Ling, Dyer, Black and Trancoso, 2015)."""

from typing import Any, ClassVar

from embedlab.corpus.tokens import Corpus
from embedlab.models.negative_sampling import NegativeSampling
from embedlab.models.rules import POSITIONS, SUBSAMPLE
from embedlab.models.streams import Position


class Structured(NegativeSampling):
    """A word predicts what stands at each position near it, with an output table for each position."""

    store_id = "embedlab.models.structured.Structured"
    rules: ClassVar = {"positions": POSITIONS, "subsample": SUBSAMPLE}
    standard: ClassVar = {
        "epochs": (100, 12, 4, 3),
        "lr": (0.1, 0.05, 0.05, 0.025),
        "negatives": 5,
        "subsample": 1e-3,
    }
    shared = ("dim", "seed")

    def __init__(self, corpus: Corpus, *, positions: int, subsample: float, **settings: Any) -> None:
        super().__init__(corpus, **settings)
        self.set_streams(*Position.within(positions, corpus, subsample, self.negatives))
