"""The paper's PCA: the leading components of the correlation matrix of Concat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from embedlab.combine.base import Combination, check_reduces
from embedlab.matrices import Mapped, principal_axes
from embedlab.settings import SWITCH, WIDTH
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class PCA(Combination):
    store_id = "embedlab.combine.pca.PCA"
    _in_place = True
    rules: ClassVar = {"dim": WIDTH, "standardise": SWITCH}
    key_defaults: ClassVar = {"standardise": True}

    dim: int
    standardise: bool = True  # false takes the covariance matrix

    def fit_scaling(self, source: Mapped) -> Mapped:
        return source.z_scores() if self.standardise else source.centred()

    def fit_merge(self, joined: Mapped, widths: Sequence[int], runtime: Runtime) -> Mapped:
        check_reduces(sum(widths), self.dim)
        _, axes = principal_axes(joined.matrix)
        return joined.then("project", axes[:, : self.dim].astype(np.float32))
