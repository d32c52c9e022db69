"""The mean of the sources, after each is rotated to match the others: generalised Procrustes analysis.

A narrower source is rotated within the space of the widest, whose size the result has.
"""

from collections.abc import Sequence

import numpy as np

from embedlab.combine.base import Combination
from embedlab.matrices import Mapped, gram
from embedlab.system.runtime import Runtime

_ITERATIONS = 10


class Average(Combination):
    store_id = "embedlab.combine.average.Average"
    _in_place = True

    def fit_scaling(self, source: Mapped) -> Mapped:
        return source.unit_variance()

    def fit_merge(self, joined: Mapped, widths: Sequence[int], runtime: Runtime) -> Mapped:
        products = gram(joined.matrix)
        rotations = np.zeros((sum(widths), max(widths)))
        blocks = [slice(stop - width, stop) for width, stop in zip(widths, np.cumsum(widths), strict=True)]
        # The first target is the widest source that is not all zeros.
        widest = max(blocks, key=lambda rows: (products[rows, rows].any(), rows.stop - rows.start))
        rotations[widest] = np.eye(widest.stop - widest.start, max(widths))
        for rows in blocks * _ITERATIONS:  # each towards the sum so far
            left, _, right = np.linalg.svd(products[rows] @ rotations, full_matrices=False)
            rotations[rows] = left @ right
        return joined.then("project", (rotations / len(widths)).astype(np.float32))
