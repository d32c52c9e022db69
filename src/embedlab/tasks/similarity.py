"""Spearman's correlation of cosines with people's ratings. A pair that lacks a vector is left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedlab.embedding import Embedding
from embedlab.formats.benchmarks import Pair
from embedlab.inference.folding import fold
from embedlab.matrices import unit_rows
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Score, side_by_side
from embedlab.tasks.benchmark import WordBenchmark
from embedlab.tasks.families import SIMILARITY
from embedlab.tasks.intervals import estimate
from embedlab.tasks.outcomes import Pairs

_FEWEST_PAIRS = 3  # two can only give 100 or -100


@dataclass(frozen=True)
class Similarity(WordBenchmark):
    """How well the cosines of word pairs follow their ratings."""

    store_id = "embedlab.tasks.similarity.Similarity"
    version = 2
    family = SIMILARITY.title
    kinds = ("similarity",)

    pairs: Sequence[Pair]

    @classmethod
    def groups(cls, items: Sequence[Pair]) -> list[frozenset[str]]:
        return [frozenset(map(fold, pair[:2])) for pair in items]

    @property
    def words(self) -> list[str]:
        """The two words of each pair in turn."""
        return [word for pair in self.pairs for word in pair[:2]]

    def outcomes(self, embedding: Embedding) -> Pairs:
        words = self.words
        vectors, known = embedding.lookup(words, embedding.rows(words, fold=True))
        vectors = unit_rows(vectors)
        cosines = (vectors[::2] * vectors[1::2]).sum(axis=1, dtype=np.float64)
        cosines[~(known[::2] & known[1::2])] = np.nan
        return Pairs(np.array([pair.rating for pair in self.pairs], float), cosines)

    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score:
        outcomes = self.outcomes(embedding)
        known = outcomes.covered
        words = self.words
        covered = embedding.covered(embedding.rows(words, fold=True), known.repeat(2)).reshape(-1, 2)
        count = int(covered.all(axis=1).sum())
        coverage = count / len(known)
        details = {"pairs": len(known), "covered": count}
        if known.sum() < _FEWEST_PAIRS or not covered.any():  # spelling alone would hide a file's odd keys
            reason = f"the embedding knows {count} of the {len(known)} pairs{side_by_side(embedding, words)}"
        elif np.ptp(outcomes.ratings[known]) == 0 or np.ptp(outcomes.cosines[known]) == 0:
            reason = "the known pairs all have the same rating, or the same cosine"
        else:
            found = estimate(outcomes)
            return Score("spearman", found.score, found.interval, coverage, details, outcomes)
        return Score("spearman", None, None, coverage, {**details, "reason": reason})
