"""What every combination does: it lines up its sources by word, and merges their matrices."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from embedlab.combine.alignment import align
from embedlab.combine.preparation import Preparation, check_weights
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.values import check_range, largest
from embedlab.matrices import Matrix
from embedlab.runtime import Runtime


class Combination(ABC):
    """Takes the settings of its file under conf/combination."""

    version: ClassVar[int] = 1  # raise it with any change to what the same settings give
    key_defaults: ClassVar[
        Mapping[str, Any]
    ] = {}  # settings that leave the store's key alone at these values
    keeps_one_source: ClassVar[bool] = False  # whether, of a single source, it gives just that source
    scaled_by: ClassVar[tuple[str, ...]] = ()  # the settings to name if its values are out of range
    fills_with_mean: ClassVar[bool] = True  # what stands for a word that a source lacks: its mean, or zeros

    @abstractmethod
    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        """Row i of each matrix, and of the result, belongs to the same word."""

    def scaled(self, matrix: Matrix) -> Matrix:
        """One source, on the footing that its weight then multiplies."""
        return matrix

    def combine(
        self,
        sources: Sequence[Embedding],
        runtime: Runtime,
        vocabulary: str = "intersection",
        preparation: Preparation = Preparation(),  # noqa: B008
    ) -> Embedding:
        check_weights(preparation.weights, len(sources))
        aligned = align(sources, union=vocabulary == "union")
        matrices = [self.prepared(*pair, preparation) for pair in zip(sources, aligned.rows, strict=True)]
        if preparation.weights:
            pairs = list(zip(matrices, preparation.weights, strict=True))
            most = max(largest(matrix) * weight for matrix, weight in pairs)
            check_range(most, "the weighted sources", "combination.weights")
            for matrix, weight in pairs:
                matrix *= weight
        return Embedding(
            aligned.words, self.merge(matrices, runtime), {"vocabulary": vocabulary, **aligned.metadata}
        )

    def prepared(self, source: Embedding, rows: NDArray[np.int64], preparation: Preparation) -> Matrix:
        """Those rows of the source, ready for their weight."""
        known = rows >= 0
        matrix = own = preparation.normalised(source.vectors[rows[known]])
        if not known.all():
            matrix = np.zeros((len(rows), source.dim), np.float32)
            matrix[known], matrix[~known] = (
                own,
                own.mean(axis=0, dtype=np.float64) if self.fills_with_mean else 0,
            )
        return self.scaled(matrix)


def check_reduces(width: int, dim: int) -> None:
    if dim > width:
        raise EmbedlabError(f"combination.dim={dim} is more than the {width} that the sources have.")
