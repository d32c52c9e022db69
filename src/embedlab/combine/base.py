"""What every combination does: it works on the words that all of its sources have."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.runtime import Runtime

Matrix = NDArray[np.float32]


class Combination(ABC):
    """Takes the settings of its file under conf/combination."""

    version: ClassVar[int] = 1  # raise it with any change to what the same settings give
    keeps_one_source: ClassVar[bool] = False  # whether, of a single source, it gives just that source

    @abstractmethod
    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        """Row i of each matrix, and of the result, belongs to the same word."""

    def combine(self, sources: Sequence[Embedding], runtime: Runtime) -> Embedding:
        words = [word for word in sources[0].words if all(word in source for source in sources[1:])]
        if not words:
            raise EmbedlabError("The sources have no word in common, so they cannot be combined.")
        vectors = self.merge([source.vectors[source.rows(words)] for source in sources], runtime)
        everywhere = {word for source in sources for word in source.words}
        return Embedding(words, vectors, {"unshared_words": len(everywhere) - len(words)})


def z_scores(matrices: Sequence[Matrix]) -> Matrix:
    """The matrices side by side, each column with mean 0 and variance 1. A constant column becomes zeros."""
    joined = np.hstack(matrices)
    joined -= joined.mean(axis=0, dtype=np.float64)
    spread = np.sqrt(np.einsum("ij,ij->j", joined, joined, dtype=np.float64) / len(joined))
    joined /= np.where(spread > 0, spread, 1)
    return joined


def check_reduces(matrix: Matrix, dim: int) -> None:
    if dim > matrix.shape[1]:
        raise EmbedlabError(
            f"combination.dim={dim} is more than the {matrix.shape[1]} that the sources have."
        )
