"""Generalised CCA, in Carroll's form: the components on which the sources agree most.

Once each source is whitened, those are the principal components of them all. Each keeps its variance, which
is the sum of its squared correlations with the sources, so that what they share dominates the cosines.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from embedlab.combine.base import Combination
from embedlab.combine.pca import PCA
from embedlab.matrices import Mapped, principal_axes
from embedlab.settings import NOT_NEGATIVE, WIDTH
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class GCCA(Combination):
    store_id = "embedlab.combine.gcca.GCCA"
    _in_place = True
    rules: ClassVar = {"dim": WIDTH, "ridge": NOT_NEGATIVE}

    dim: int
    ridge: float  # this share of a source's mean variance is added to each of its variances before whitening

    def fit_scaling(self, source: Mapped) -> Mapped:
        source = source.centred()
        squares, axes = principal_axes(source.matrix)
        variances = (squares + self.ridge * squares.mean()) / len(source.matrix)
        variances[variances <= 1e-10 * variances[0]] = np.inf  # whitening would amplify rounding errors
        return source.then("project", np.asarray(axes / np.sqrt(variances), np.float32))

    def fit_merge(self, joined: Mapped, widths: Sequence[int], runtime: Runtime) -> Mapped:
        return PCA(self.dim).fit_merge(joined, widths, runtime)
