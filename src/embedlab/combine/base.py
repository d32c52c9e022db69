"""What every combination does: it lines up its sources by word, and merges their matrices."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedlab.combine.alignment import align
from embedlab.combine.preparation import Preparation, check_weights
from embedlab.component import Component
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.values import check_range, largest
from embedlab.inference.steps import transformed
from embedlab.inference.unseen import CombinedUnseen, FittedMap, Unseen
from embedlab.matrices import Mapped, Matrix, Scratch, blocks, copy_rows
from embedlab.system.runtime import Runtime


class _Prepared(NamedTuple):
    """One source, ready to be merged."""

    rows: Mapped  # one for each word of the combination
    fill: Matrix  # the row that stands for a word that the source lacks
    unseen: Unseen | None


class Combination(Component):
    """A way to make one embedding of several. It is given the settings of its file under conf/combination.

    A subclass defines `fit_merge` and perhaps `fit_scaling`, whose steps give a new word its vector exactly.
    Or it overrides `merge`, on plain matrices, and gets steps by least squares.
    """

    keeps_one_source: ClassVar[bool] = False  # whether, of a single source, it gives just that source
    per_source: ClassVar[tuple[str, ...]] = ()  # settings that hold a weight for each source
    fills_with_mean: ClassVar[bool] = True  # what stands for a word that a source lacks: its mean, or zeros
    # Whether its `fit_` methods can take a `Scratch`, and `fit_scaling` works within it. It is not inherited.
    _in_place: ClassVar[bool] = False

    def fit_scaling(self, source: Mapped) -> Mapped:
        """Bring one source to the scale that its weight then multiplies."""
        return source

    def fit_merge(self, joined: Mapped, widths: Sequence[int], runtime: Runtime) -> Mapped:
        """Make the result from the weighted sources, which lie side by side and have those widths."""
        raise EmbedlabError(f"{type(self).__name__} needs a method `merge` or `fit_merge`.")

    def merge(self, matrices: Sequence[Matrix], runtime: Runtime) -> Matrix:
        """Make the result from the weighted sources. Row i of each, and of the result, is the same word."""
        widths = [matrix.shape[1] for matrix in matrices]
        return self.fit_merge(Mapped(np.hstack(matrices)), widths, runtime).matrix

    def combine(
        self,
        sources: Sequence[Embedding],
        runtime: Runtime,
        vocabulary: str = "intersection",
        preparation: Preparation = Preparation(),  # noqa: B008
    ) -> Embedding:
        """The combined embedding, over the intersection or the union of the sources' words."""
        check_weights(preparation.weights, len(sources))
        aligned = align(sources, union=vocabulary == "union")
        size = len(aligned.words)
        widths = [source.dim for source in sources]
        if self._overwrites:
            joined = np.empty((size, sum(widths)), np.float32)
            rooms = iter(np.split(joined, np.cumsum(widths[:-1], dtype=int), axis=1))
        else:
            rooms = (np.empty((size, width), np.float32) for width in widths)
        parts = [
            self._fit_source(source, rows, room, preparation)
            for source, rows, room in zip(sources, aligned.rows, rooms, strict=True)
        ]
        if preparation.weights:
            parts = _weighted(parts, preparation.weights)

        matrices = [part.rows.matrix for part in parts]
        merged = Scratch(joined) if self._overwrites else Mapped(np.hstack(matrices))
        if type(self).merge is Combination.merge:
            merged = self.fit_merge(merged, [matrix.shape[1] for matrix in matrices], runtime)
        else:  # through an Embedding, which checks the shape
            merged = merged.regressed(Embedding(aligned.words, self.merge(matrices, runtime)).vectors)

        fitted = FittedMap([part.rows.steps for part in parts], [part.fill for part in parts], merged.steps)
        of_sources = [part.unseen for part in parts]
        unseen = CombinedUnseen(fitted, of_sources) if any(of_sources) else None
        provenance = {"vocabulary": vocabulary, **aligned.metadata}
        return Embedding(aligned.words, merged.matrix, provenance, unseen, fitted)

    def prepared(self, source: Embedding, rows: NDArray[np.int64], preparation: Preparation) -> Matrix:
        """Those rows of the source, prepared and scaled as they are before a weight multiplies them."""
        room = np.empty((len(rows), source.dim), np.float32)
        return self._fit_source(source, rows, room, preparation).rows.matrix

    @property
    def _overwrites(self) -> bool:
        return bool(vars(type(self)).get("_in_place"))

    def _fit_source(
        self, source: Embedding, rows: NDArray[np.int64], matrix: Matrix, preparation: Preparation
    ) -> _Prepared:
        """Normalise and scale those rows of the source, using `matrix` as the room for them."""
        known = np.flatnonzero(rows >= 0)
        packed = matrix[: len(known)]
        copy_rows(source.vectors, rows[known], packed)
        steps = preparation.normalised(Scratch(packed)).steps
        fill = np.zeros((1, source.dim), np.float32)
        if self.fills_with_mean:
            fill[0] = packed.mean(axis=0, dtype=np.float64)
        if len(known) < len(rows):
            for some in reversed(blocks(len(known))):  # each row moves down, and so the last goes first
                matrix[known[some]] = packed[some].copy()
            matrix[rows < 0] = fill
        scaled = self.fit_scaling(Scratch(matrix) if self._overwrites else Mapped(matrix))
        fill = transformed(fill, scaled.steps)
        return _Prepared(scaled._replace(steps=[*steps, *scaled.steps]), fill, source.unseen)


def _weighted(parts: Sequence[_Prepared], weights: Sequence[float]) -> list[_Prepared]:
    """Each source times its weight."""
    pairs = list(zip(parts, weights, strict=True))
    most = max(largest(part.rows.matrix) * weight for part, weight in pairs)
    check_range(most, "the weighted sources", "combination.weights")
    return [
        _Prepared(
            part.rows.then("multiply", np.asarray(weight, part.rows.matrix.dtype)),
            part.fill * weight,
            part.unseen if weight else None,  # at a weight of 0 it would give every word the same vector
        )
        for part, weight in pairs
    ]


def check_reduces(width: int, dim: int) -> None:
    """Refuse a `dim` that is more than the sources' whole width."""
    if dim > width:
        raise EmbedlabError(f"combination.dim={dim} is more than the {width} that the sources have.")
