"""Linear algebra that the combinations and the word tasks share."""

import mmap
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedlab.inference.steps import Matrix as Matrix
from embedlab.inference.steps import Steps, transformed
from embedlab.inference.steps import unit_rows as unit_rows

Square = NDArray[np.float64]

STRONG_WHITENING = 0.5

_ROUNDING = 1e-8  # of the mean variance
_BLOCK = 1 << 14  # rows in float64 at a time
_RIDGE_PENALTY, _RIDGE_STEPS = 0.02, 25


class Mapped(NamedTuple):
    """A matrix, and the steps that made it, which can be repeated on new rows."""

    matrix: Matrix
    steps: Steps = ()

    def then(self, operation: str, array: Any = None) -> "Mapped":
        """The matrix after one more step."""
        return Mapped(transformed(self.matrix, [(operation, array)]), [*self.steps, (operation, array)])

    def centred(self) -> "Mapped":
        return self.then("add", -self.matrix.mean(axis=0, dtype=np.float64))

    def z_scores(self) -> "Mapped":
        """The matrix with mean 0 and variance 1 in each column. A constant column becomes zeros."""
        rows = self.centred()
        spread = np.sqrt(np.einsum("ij,ij->j", rows.matrix, rows.matrix, dtype=np.float64) / len(rows.matrix))
        return rows.then("divide", np.where(spread > 0, spread, 1))

    def unit_variance(self) -> "Mapped":
        """The matrix centred, and divided by one number so that its rows have a mean squared length of 1."""
        rows = self.centred()
        spread = np.sqrt(np.einsum("ij,ij->", rows.matrix, rows.matrix, dtype=np.float64) / len(rows.matrix))
        return rows.then("divide", np.asarray(spread or 1.0))

    def regressed(self, result: Matrix) -> "Mapped":
        """`result`, with the affine steps from this matrix that come nearest to it by least squares."""
        inputs = self.z_scores()
        width = self.matrix.shape[1]
        products = gram(np.hstack([inputs.matrix, result]))[:width]
        coefficients = np.linalg.pinv(products[:, :width], 1e-10, hermitian=True) @ products[:, width:]
        steps = [("project", coefficients.astype(np.float32)), ("add", result.mean(axis=0, dtype=np.float64))]
        return Mapped(result, [*inputs.steps, *steps])


class Scratch(Mapped):
    """A `Mapped` whose steps write over its matrix to save memory. Nothing else may need that matrix."""

    def then(self, operation: str, array: Any = None) -> "Scratch":
        width = array.shape[1] if operation == "project" else self.matrix.shape[1]
        matrix = overwritten(self.matrix, lambda rows: transformed(rows, [(operation, array)]), width)
        return Scratch(matrix, [*self.steps, (operation, array)])


def blocks(rows: int) -> list[slice]:
    """Slices that cover so many rows, each small enough to copy."""
    return [slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK)]


def overwritten(matrix: Matrix, function: Callable[[Matrix], Matrix], width: int) -> Matrix:
    """Apply the function to each block of rows, and return the result in the matrix's own memory.

    The result's `width` must be no more than the matrix's.
    """
    result = matrix
    if width != matrix.shape[1]:
        result = matrix.reshape(-1)[: len(matrix) * width].reshape(-1, width)
    for rows in blocks(len(matrix)):
        result[rows] = function(matrix[rows])
    return result


def copy_rows(table: Matrix, rows: NDArray[np.int64], out: Matrix) -> None:
    """out[:] = table[rows]. The pages of a table that is mapped from a file are given back as it goes."""
    owner: Any = table
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    is_mapped = getattr(owner, "mode", None) == "r" and hasattr(mmap, "MADV_DONTNEED")
    order = np.argsort(rows, kind="stable")
    for some in blocks(len(rows)):
        out[order[some]] = table[rows[order[some]]]
        if is_mapped:
            owner.base.madvise(mmap.MADV_DONTNEED)


def centred(matrix: Matrix) -> Matrix:
    return Mapped(matrix).centred().matrix


def gram(matrix: Matrix) -> Square:
    """The dot products of the matrix's columns with each other, in float64."""
    parts = (matrix[rows].astype(np.float64) for rows in blocks(len(matrix)))
    return np.asarray(sum(part.T @ part for part in parts))


def fixed_signs(columns: NDArray[Any]) -> NDArray[Any]:
    """The columns, each with its largest value made positive, since LAPACKs differ in their signs."""
    largest = columns[np.abs(columns).argmax(axis=0), np.arange(columns.shape[1])]
    return np.asarray(columns * np.sign(largest))


def eigen(square: Square) -> tuple[Square, Square]:
    """The eigenvalues of a symmetric matrix, largest first, and its eigenvectors as columns."""
    values, axes = np.linalg.eigh(square)
    return values[::-1].clip(min=0), fixed_signs(axes[:, ::-1])


def whitening_steps(matrix: Matrix, centre: bool = False, whiten: float = 0) -> Steps:
    """Steps that centre the matrix, and divide each principal axis by its spread to the power `whiten`."""
    rows = Mapped(matrix).centred() if centre else Mapped(matrix)
    if not whiten:
        return rows.steps
    squares, axes = principal_axes(rows.matrix)
    shares = squares / (squares.mean() or 1)
    # A direction that is all but empty holds rounding errors, which must not be blown up. But strong
    # whitening is there for the faint ones that tell rare words apart.
    is_lifted = (shares > _ROUNDING) & (whiten > STRONG_WHITENING)
    factors = shares.clip(min=np.where(is_lifted, 1e-5, 0.01)) ** (-whiten / 2)
    return [*rows.steps, ("project", (axes * factors @ axes.T).astype(np.float32))]


def principal_axes(matrix: Matrix) -> tuple[Square, Square]:
    """The sums of squares along a centred matrix's principal axes, largest first, and those as columns."""
    return eigen(gram(matrix))


def ridge(means: Any, vectors: Matrix) -> Matrix:
    """The table for which `means @ table` is near the vectors: centred ridge regression.

    It is solved by conjugate gradients. `means` is a sparse matrix, each of whose rows sums to 1.
    """
    penalty = np.float32(_RIDGE_PENALTY)
    centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    back = means.T.tocsr()
    diagonal = np.asarray(back.power(2).sum(axis=1), np.float32)[:, None] + penalty
    table = np.zeros((means.shape[1], len(centre)), np.float32)
    residual = back @ (vectors - centre)
    direction = residual / diagonal
    size = _column_products(residual, direction)
    for _ in range(_RIDGE_STEPS):
        image = back @ (means @ direction) + penalty * direction
        step = size / _column_products(direction, image)
        table += step * direction
        residual -= step * image
        scaled = residual / diagonal
        earlier, size = size, _column_products(residual, scaled)
        direction = scaled + size / earlier * direction
    return np.asarray(table + centre)


def _column_products(one: Matrix, other: Matrix) -> NDArray[np.float32]:
    """The dot product of each pair of columns. It is never zero, so that a solved column stays as it is."""
    return np.asarray(np.einsum("ij,ij->j", one, other).clip(min=1e-30), np.float32)
