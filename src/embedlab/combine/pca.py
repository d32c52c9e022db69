"""The paper's PCA: the leading components of the correlation matrix of Concat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from embedlab.combine.base import Combination, check_reduces
from embedlab.matrices import Matrix, centred, principal_axes, z_scores
from embedlab.runtime import Runtime


@dataclass(frozen=True)
class PCA(Combination):
    key_defaults: ClassVar[Mapping[str, Any]] = {"standardise": True}

    dim: int
    standardise: bool = True  # false takes the covariance matrix

    def scaled(self, matrix: Matrix) -> Matrix:
        return z_scores(matrix) if self.standardise else centred(matrix)

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        scores = np.hstack(matrices)
        check_reduces(scores.shape[1], self.dim)
        return scores @ principal_axes(scores)[1][:, : self.dim].astype(np.float32)
