"""What every combination does: it lines up its sources by word, and merges their matrices."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from embedlab.combine.alignment import align
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.runtime import Runtime

Matrix = NDArray[np.float32]


class Combination(ABC):
    """Takes the settings of its file under conf/combination."""

    version: ClassVar[int] = 1  # raise it with any change to what the same settings give
    keeps_one_source: ClassVar[bool] = False  # whether, of a single source, it gives just that source
    fills_with_mean: ClassVar[bool] = True  # what stands for a word that a source lacks: its mean, or zeros

    @abstractmethod
    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        """Row i of each matrix, and of the result, belongs to the same word."""

    def combine(
        self, sources: Sequence[Embedding], runtime: Runtime, vocabulary: str = "intersection"
    ) -> Embedding:
        aligned = align(sources, union=vocabulary == "union")
        matrices = [self._filled(source, rows) for source, rows in zip(sources, aligned.rows, strict=True)]
        return Embedding(
            aligned.words, self.merge(matrices, runtime), {"vocabulary": vocabulary, **aligned.facts}
        )

    def _filled(self, source: Embedding, rows: NDArray[np.int64]) -> Matrix:
        matrix, known = source.vectors[rows], rows >= 0
        if not known.all():
            matrix[~known] = matrix[known].mean(axis=0, dtype=np.float64) if self.fills_with_mean else 0
        return matrix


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
