"""A PCA that keeps apart two questions: which directions to keep, and how much each counts in a cosine.

A tagger can use a direction of any variance, while cosine similarity is dominated by those of high variance.
So a source that is good for tagging and poor for similarity can have a high weight, which keeps its
directions, and a low `geometry`, which gives them a low variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from embedlab.combine.base import Combination, check_reduces
from embedlab.combine.preparation import check_weights
from embedlab.formats.vectors.values import check_range
from embedlab.matrices import Mapped, Matrix, Square, eigen, gram
from embedlab.settings import NOT_NEGATIVE, WEIGHTS, WIDTH
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class Blend(Combination):
    store_id = "embedlab.combine.blend.Blend"
    _in_place = True
    rules: ClassVar = {"dim": WIDTH, "geometry": WEIGHTS, "power": NOT_NEGATIVE, "taper": NOT_NEGATIVE}
    scaled_by = ("geometry", "power")
    per_source = ("geometry",)

    dim: int
    geometry: Sequence[float] | None = None  # each source's weight in the cosines; None: as in `weights`
    power: float = 1.0  # of each direction's length; below 1 whitens them in part
    taper: float = 0.0  # of a word's rank, by which its row shrinks

    def fit_scaling(self, source: Mapped) -> Mapped:
        return source.unit_variance()

    def fit_merge(self, joined: Mapped, widths: Sequence[int], runtime: Runtime) -> Mapped:
        count = len(joined.matrix)
        vectors, steps = joined.then("project", self.projection(gram(joined.matrix) / count, widths))
        factors = self.tapered(np.ones((count, 1), np.float32))  # a new word ranks with the last
        vectors *= factors
        return Mapped(vectors, [*steps, ("multiply", factors[-1].copy())])

    def tapered(self, vectors: Matrix) -> Matrix:
        """The vectors, shrunk by their rank, so that the reliable ones of frequent words are the longest.

        The first 50 differ little.
        """
        factors = (1 + np.arange(len(vectors))[:, None] / 50) ** -self.taper
        check_range(float(factors.min(initial=1)), "blend's rarest words", "combination.taper")
        return vectors * factors.astype(np.float32)

    def projection(self, covariance: Square, widths: Sequence[int]) -> Matrix:
        """The matrix that takes the weighted sources, side by side, to the result before its taper."""
        check_reduces(sum(widths), self.dim)
        check_weights(self.geometry, len(widths), "geometry")
        variances, axes = eigen(covariance)
        variances, axes = variances[: self.dim], axes[:, : self.dim]
        whitening = axes / np.sqrt(np.where(variances > 1e-9 * variances[0], variances, np.inf))

        loadings = whitening.T @ covariance  # each source's columns, in terms of the kept directions
        if self.geometry:
            weights = np.sqrt(np.add.reduceat(covariance.diagonal(), np.cumsum([0, *widths[:-1]])))
            loadings *= np.repeat(np.divide(self.geometry, np.where(weights > 0, weights, np.inf)), widths)
        variances, axes = eigen(loadings @ loadings.T)
        return np.asarray(whitening @ axes * variances ** (self.power / 2), np.float32)
