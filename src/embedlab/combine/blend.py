"""A PCA that keeps apart two questions: which directions to keep, and how much each counts in a cosine.

A tagger can use a direction however faint it is, while a cosine hears only the loud ones. So a source that is
good for tagging and poor for similarity can have a high weight, which keeps its directions, and a low
`geometry`, which keeps them quiet.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedlab.combine.base import Combination, check_reduces
from embedlab.combine.preparation import check_weights
from embedlab.formats.vectors.values import check_range
from embedlab.matrices import Matrix, Square, eigen, gram, unit_variance
from embedlab.runtime import Runtime


@dataclass(frozen=True)
class Blend(Combination):
    scaled_by = ("geometry", "power")

    dim: int
    geometry: Sequence[float] | None = None  # each source's say in the cosines; None: as its weight
    power: float = 1.0  # of each direction's length; below 1 evens them out
    taper: float = 0.0  # of a word's rank, by which its row shrinks

    def scaled(self, matrix: Matrix) -> Matrix:
        return unit_variance(matrix)

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        joined = np.hstack(matrices)
        widths = [matrix.shape[1] for matrix in matrices]
        return self.tapered(joined @ self.projection(gram(joined) / len(joined), widths))

    def tapered(self, vectors: Matrix) -> Matrix:
        """Frequent words, whose vectors are the surest, become the longest. The first 50 are about alike."""
        factors = (1 + np.arange(len(vectors))[:, None] / 50) ** -self.taper
        check_range(float(factors.min(initial=1)), "blend's rarest words", "combination.taper")
        return vectors * factors.astype(np.float32)

    def projection(self, covariance: Square, widths: Sequence[int]) -> Matrix:
        """From the weighted sources, side by side, to the result."""
        check_reduces(sum(widths), self.dim)
        check_weights(self.geometry, len(widths), "geometry")
        variances, axes = (own[..., : self.dim] for own in eigen(covariance))
        whitening = axes / np.sqrt(np.where(variances > 1e-9 * variances[0], variances, np.inf))

        heard = whitening.T @ covariance  # each source's columns, in terms of the kept directions
        if self.geometry:
            weights = np.sqrt(np.add.reduceat(covariance.diagonal(), np.cumsum([0, *widths[:-1]])))
            heard *= np.repeat(np.divide(self.geometry, np.where(weights > 0, weights, np.inf)), widths)
        variances, axes = eigen(heard @ heard.T)
        return np.asarray(whitening @ axes * variances ** (self.power / 2), np.float32)
