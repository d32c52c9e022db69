"""Generalised CCA, in Carroll's form: the components on which the sources agree most.

Once each source is whitened, those are the principal components of them all. Each keeps its variance, which
is the sum of its squared correlations with the sources, so that cosines lean on what they share.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedlab.combine.base import Combination
from embedlab.combine.pca import PCA
from embedlab.matrices import Matrix, centred, principal_axes
from embedlab.runtime import Runtime


@dataclass(frozen=True)
class GCCA(Combination):
    dim: int
    ridge: float  # this share of a source's mean variance is added to each of its variances before whitening

    def scaled(self, matrix: Matrix) -> Matrix:
        squares, axes = principal_axes(matrix := centred(matrix))
        variances = (squares + self.ridge * squares.mean()) / len(matrix)
        variances[variances <= 1e-10 * variances[0]] = np.inf  # whitening would make a signal of rounding
        return matrix @ np.asarray(axes / np.sqrt(variances), np.float32)

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        return PCA(self.dim).merge(matrices, runtime)
