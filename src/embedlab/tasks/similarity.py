"""Spearman's correlation of cosines with people's ratings. Pairs with an unknown word are left out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from embedlab.embedding import Embedding
from embedlab.formats.benchmarks import Pair
from embedlab.runtime import Runtime
from embedlab.tasks.base import Score, Task
from embedlab.tasks.geometry import unit_rows
from embedlab.tasks.intervals import bootstrap

_FEWEST_PAIRS = 3  # two can only give 100 or -100


@dataclass(frozen=True)
class Similarity(Task):
    pairs: Sequence[Pair]

    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score:
        first = embedding.rows((pair.first for pair in self.pairs), fold=True)
        second = embedding.rows((pair.second for pair in self.pairs), fold=True)
        known = (first >= 0) & (second >= 0)
        ratings = np.array([pair.rating for pair in self.pairs])[known]
        left, right = unit_rows(embedding.vectors[first[known]]), unit_rows(embedding.vectors[second[known]])
        cosines = (left * right).sum(axis=1, dtype=np.float64)

        coverage, details = float(known.mean()), {"pairs": len(self.pairs), "covered": len(ratings)}
        if len(ratings) < _FEWEST_PAIRS:
            reason = f"the embedding knows {len(ratings)} of the {len(self.pairs)} pairs"
        elif np.ptp(ratings) == 0 or np.ptp(cosines) == 0:
            reason = "the known pairs all have the same rating, or the same cosine"
        else:
            interval = bootstrap(len(ratings), lambda draws: _spearman(cosines[draws], ratings[draws]))
            return Score("spearman", float(_spearman(cosines, ratings)), interval, coverage, details)
        return Score("spearman", None, None, coverage, {**details, "reason": reason})


def _spearman(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.float64]:
    """In points, along the last axis."""
    x, y = (rankdata(values, axis=-1) - (values.shape[-1] + 1) / 2 for values in (x, y))
    points: NDArray[np.float64] = 100 * (x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1))
    return points
