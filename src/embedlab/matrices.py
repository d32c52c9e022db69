"""Linear algebra that the combinations and the word tasks share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Square = NDArray[np.float64]

_BLOCK = 1 << 14  # rows in float64 at a time


def unit_rows(vectors: Matrix) -> Matrix:
    """A zero row stays zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    lengths[lengths == 0] = 1
    return np.asarray(vectors / lengths, np.float32)


def centred(matrix: Matrix) -> Matrix:
    result = np.array(matrix, np.float32)
    result -= matrix.mean(axis=0, dtype=np.float64)
    return result


def z_scores(matrix: Matrix) -> Matrix:
    """Each column with mean 0 and variance 1. A constant column becomes zeros."""
    scores = centred(matrix)
    spread = np.sqrt(np.einsum("ij,ij->j", scores, scores, dtype=np.float64) / len(scores))
    scores /= np.where(spread > 0, spread, 1)
    return scores


def unit_variance(matrix: Matrix) -> Matrix:
    """Centred, and divided by one number, which leaves its rows a mean squared length of 1."""
    scores = centred(matrix)
    scores /= np.sqrt(np.einsum("ij,ij->", scores, scores, dtype=np.float64) / len(scores)) or 1
    return scores


def gram(matrix: Matrix) -> Square:
    """The products of its columns with each other."""
    blocks = (matrix[start : start + _BLOCK].astype(np.float64) for start in range(0, len(matrix), _BLOCK))
    return np.asarray(sum(block.T @ block for block in blocks))


def fixed_signs(columns: NDArray[Any]) -> NDArray[Any]:
    """Each with its largest value positive, since LAPACKs differ in the signs that they give."""
    largest = columns[np.abs(columns).argmax(axis=0), np.arange(columns.shape[1])]
    return np.asarray(columns * np.sign(largest))


def eigen(square: Square) -> tuple[Square, Square]:
    """Of a symmetric matrix: the values, largest first, and a column for each."""
    values, axes = np.linalg.eigh(square)
    return values[::-1].clip(min=0), fixed_signs(axes[:, ::-1])


def principal_axes(matrix: Matrix) -> tuple[Square, Square]:
    """Of a centred matrix: the sum of squares along each, largest first, and a column for each."""
    return eigen(gram(matrix))
