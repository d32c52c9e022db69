"""Steps: a transformation of vectors, as a list of named operations that a file can hold."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Steps = Sequence[tuple[str, Any]]  # the name of an operation, and its array or None


def unit_rows(vectors: Matrix) -> Matrix:
    """The rows, each scaled to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    lengths[lengths == 0] = 1
    return np.asarray(vectors / lengths, np.float32)


def _elementwise(function: np.ufunc) -> Callable[[Matrix, Any], Matrix]:
    """The function as an operation that keeps the matrix's type, even where its array is float64."""
    return lambda matrix, array: function(matrix, array, out=np.empty_like(matrix))


_OPERATIONS: dict[str, Callable[[Matrix, Any], Matrix]] = {  # stores and exports hold these names
    "add": _elementwise(np.add),
    "multiply": _elementwise(np.multiply),
    "divide": _elementwise(np.divide),
    "project": np.matmul,
    "project_out": lambda matrix, axes: matrix - matrix @ axes @ axes.T,
    "unit_length": lambda matrix, _: unit_rows(matrix),
    "tanh": lambda matrix, _: np.tanh(matrix),
}


def transformed(matrix: Matrix, steps: Steps) -> Matrix:
    """The matrix after each of the steps in turn."""
    for operation, array in steps:
        matrix = _OPERATIONS[operation](matrix, array)
    return matrix


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    """Each row as probabilities, in proportion to the exponential of its values."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
