"""The paper's Concat: the sources side by side, unchanged."""

from collections.abc import Sequence

import numpy as np

from embedlab.combine.base import Combination
from embedlab.matrices import Matrix
from embedlab.runtime import Runtime


class Concat(Combination):
    keeps_one_source = True
    fills_with_mean = False  # a mean would make all the words that a source lacks look alike

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        return np.hstack(matrices)
