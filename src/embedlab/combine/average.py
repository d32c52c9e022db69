"""The mean of the sources, after each is turned to face the others: generalised Procrustes analysis.

A narrower source is turned within the space of the widest, whose size the result has.
"""

from collections.abc import Sequence

import numpy as np

from embedlab.combine.base import Combination
from embedlab.matrices import Matrix, gram, unit_variance
from embedlab.runtime import Runtime

_ROUNDS = 10


class Average(Combination):
    def scaled(self, matrix: Matrix) -> Matrix:
        return unit_variance(matrix)

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        joined, widths = np.hstack(matrices), [matrix.shape[1] for matrix in matrices]
        products, turns = gram(joined), np.zeros((sum(widths), max(widths)))
        own = [slice(stop - width, stop) for width, stop in zip(widths, np.cumsum(widths), strict=True)]
        widest = max(own, key=lambda rows: (products[rows, rows].any(), rows.stop - rows.start))
        turns[widest] = np.eye(widest.stop - widest.start, max(widths))
        for rows in own * _ROUNDS:  # each towards the sum so far
            left, _, right = np.linalg.svd(products[rows] @ turns, full_matrices=False)
            turns[rows] = left @ right
        return joined @ (turns / len(matrices)).astype(np.float32)
