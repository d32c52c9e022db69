"""Spearman's correlation of cosines with people's ratings. Pairs with an unknown word are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedlab.embedding import Embedding
from embedlab.formats.benchmarks import Pair
from embedlab.runtime import Runtime
from embedlab.tasks.base import Score, Task
from embedlab.tasks.geometry import unit_rows
from embedlab.tasks.intervals import estimate
from embedlab.tasks.outcomes import Pairs

_FEWEST_PAIRS = 3  # two can only give 100 or -100


@dataclass(frozen=True)
class Similarity(Task):
    version = 2

    pairs: Sequence[Pair]

    def outcomes(self, embedding: Embedding) -> Pairs:
        first = embedding.rows((pair.first for pair in self.pairs), fold=True)
        second = embedding.rows((pair.second for pair in self.pairs), fold=True)
        known, cosines = (first >= 0) & (second >= 0), np.full(len(self.pairs), np.nan)
        left, right = unit_rows(embedding.vectors[first[known]]), unit_rows(embedding.vectors[second[known]])
        cosines[known] = (left * right).sum(axis=1, dtype=np.float64)
        return Pairs(np.array([pair.rating for pair in self.pairs], float), cosines)

    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score:
        outcomes = self.outcomes(embedding)
        known = outcomes.covered
        coverage, details = float(known.mean()), {"pairs": len(known), "covered": int(known.sum())}
        if known.sum() < _FEWEST_PAIRS:
            reason = f"the embedding knows {known.sum()} of the {len(known)} pairs"
        elif np.ptp(outcomes.ratings[known]) == 0 or np.ptp(outcomes.cosines[known]) == 0:
            reason = "the known pairs all have the same rating, or the same cosine"
        else:
            found = estimate(outcomes)
            return Score("spearman", found.score, found.interval, coverage, details, outcomes)
        return Score("spearman", None, None, coverage, {**details, "reason": reason})
