"""What every combination does: it lines up its sources by word, and merges their matrices."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from embedlab.combine.alignment import align
from embedlab.combine.preparation import Preparation, check_weights
from embedlab.component import Component
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.values import check_range, largest
from embedlab.inference.steps import transformed
from embedlab.inference.unseen import CombinedUnseen, FittedMap
from embedlab.matrices import Mapped, Matrix, Scratch, blocks, copy_rows
from embedlab.system.runtime import Runtime


class Combination(Component):
    """Takes the settings of its file under conf/combination.

    A subclass defines `fit_merge` and perhaps `fit_scaling`, whose steps give a new word its vector exactly.
    Or it overrides `merge` and perhaps `scaled`, on plain matrices, and gets steps by least squares.
    """

    keeps_one_source: ClassVar[bool] = False  # whether, of a single source, it gives just that source
    per_source: ClassVar[tuple[str, ...]] = ()  # settings that hold a weight for each source
    fills_with_mean: ClassVar[bool] = True  # what stands for a word that a source lacks: its mean, or zeros
    # Not inherited: its `fit_` methods can take a `Scratch`, and `fit_scaling` keeps the matrix.
    _in_place: ClassVar[bool] = False

    def fit_scaling(self, source: Mapped) -> Mapped:
        """One source, on the scale that its weight then multiplies."""
        return source

    def fit_merge(self, joined: Mapped, widths: Sequence[int], runtime: Runtime) -> Mapped:
        """From the weighted sources, side by side, to the result."""
        raise EmbedlabError(f"{type(self).__name__} needs a method `merge` or `fit_merge`.")

    def scaled(self, matrix: Matrix) -> Matrix:
        return self.fit_scaling(Mapped(matrix)).matrix

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        """Row i of each matrix, and of the result, belongs to the same word."""
        widths = [matrix.shape[1] for matrix in matrices]
        return self.fit_merge(Mapped(np.hstack(matrices)), widths, runtime).matrix

    def combine(
        self,
        sources: Sequence[Embedding],
        runtime: Runtime,
        vocabulary: str = "intersection",
        preparation: Preparation = Preparation(),  # noqa: B008
    ) -> Embedding:
        check_weights(preparation.weights, len(sources))
        aligned = align(sources, union=vocabulary == "union")
        size, widths = len(aligned.words), [source.dim for source in sources]
        if self._overwrites:
            joined = np.empty((size, sum(widths)), np.float32)
            rooms = iter(np.split(joined, np.cumsum(widths[:-1], dtype=int), axis=1))
        else:
            rooms = (np.empty((size, width), np.float32) for width in widths)
        each = zip(sources, aligned.rows, rooms, strict=True)
        parts = [self._fit_source(*triple, preparation) for triple in each]
        unseen = [source.unseen for source in sources]
        if weights := preparation.weights:
            most = max(
                largest(part.matrix) * weight for (part, _), weight in zip(parts, weights, strict=True)
            )
            check_range(most, "the weighted sources", "combination.weights")
            for at, weight in enumerate(weights):
                part, fill = parts[at]
                parts[at] = part.then("multiply", np.asarray(weight, part.matrix.dtype)), fill * weight
                unseen[at] = unseen[at] if weight else None  # it would give every word the same vector

        matrices = [part.matrix for part, _ in parts]
        merged = Scratch(joined) if self._overwrites else Mapped(np.hstack(matrices))
        if type(self).merge is Combination.merge:
            merged = self.fit_merge(merged, [matrix.shape[1] for matrix in matrices], runtime)
        else:  # as an Embedding, which checks the shape
            merged = merged.regressed(Embedding(aligned.words, self.merge(matrices, runtime)).vectors)

        fitted = FittedMap([part.steps for part, _ in parts], [fill for _, fill in parts], merged.steps)
        provenance = {"vocabulary": vocabulary, **aligned.metadata}
        return Embedding(
            aligned.words,
            merged.matrix,
            provenance,
            CombinedUnseen(fitted, unseen) if any(unseen) else None,
            fitted,
        )

    def prepared(self, source: Embedding, rows: NDArray[np.int64], preparation: Preparation) -> Matrix:
        """Those rows of the source, ready for their weight."""
        room = np.empty((len(rows), source.dim), np.float32)
        return self._fit_source(source, rows, room, preparation)[0].matrix

    @property
    def _overwrites(self) -> bool:
        return bool(vars(type(self)).get("_in_place"))

    def _fit_source(
        self, source: Embedding, rows: NDArray[np.int64], matrix: Matrix, preparation: Preparation
    ) -> tuple[Mapped, Matrix]:
        """The prepared rows, made in the matrix, and the one that stands for a word that the source lacks."""
        known = np.flatnonzero(rows >= 0)
        copy_rows(source.vectors, rows[known], packed := matrix[: len(known)])
        steps = preparation.normalised(Scratch(packed)).steps
        fill = np.zeros((1, source.dim), np.float32)
        if self.fills_with_mean:
            fill[0] = packed.mean(axis=0, dtype=np.float64)
        if len(known) < len(rows):
            for some in reversed(blocks(len(known))):  # each row moves down, and so the last goes first
                matrix[known[some]] = packed[some].copy()
            matrix[rows < 0] = fill
        if type(self).scaled is Combination.scaled:
            scaled = self.fit_scaling(Scratch(matrix) if self._overwrites else Mapped(matrix))
        else:  # of a copy, which it may change in place
            scaled = Mapped(matrix).regressed(self.scaled(matrix.copy()))
        return scaled._replace(steps=[*steps, *scaled.steps]), transformed(fill, scaled.steps)


def check_reduces(width: int, dim: int) -> None:
    if dim > width:
        raise EmbedlabError(f"combination.dim={dim} is more than the {width} that the sources have.")
