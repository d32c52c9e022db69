"""The paper's PCA: the leading components of the correlation matrix of Concat."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from embedlab.combine.base import Combination, Matrix, check_reduces, z_scores
from embedlab.runtime import Runtime

_BLOCK = 1 << 14  # rows in float64 at a time


@dataclass(frozen=True)
class PCA(Combination):
    dim: int

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        scores = z_scores(matrices)
        check_reduces(scores, self.dim)
        blocks = (
            scores[start : start + _BLOCK].astype(np.float64) for start in range(0, len(scores), _BLOCK)
        )
        _, axes = np.linalg.eigh(sum(block.T @ block for block in blocks))
        axes = axes[:, ::-1][:, : self.dim]
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(self.dim)])  # LAPACKs differ in sign
        return scores @ axes.astype(np.float32)
