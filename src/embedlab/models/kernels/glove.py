"""GloVe's AdaGrad update.

For a cell with log count l and weight f, let e = f (w.c + b + b' - l), clipped. Then, for the context too,

    w -= rate e c / sqrt(A)    A += mean of (rate e c)^2
    b -= e / sqrt(B)           B += e^2

A row of a table is its vector, padded, and then one more vector that starts with b, A and B.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.models.kernels.tables import Table, prefetch_row
from embedlab.native.jit import inline, kernel
from embedlab.native.simd import LANES, load, splat, store, total

BIAS, VECTOR_SQUARES, BIAS_SQUARES = -LANES, 1 - LANES, 2 - LANES
CELL = np.dtype([("word", "i4"), ("context", "i4"), ("log_count", "f4"), ("weight", "f4")])

_AHEAD = 4  # cells


@kernel
def update(
    words: Table, contexts: Table, cells: NDArray[np.void], rate: float, dim: int, clip: float = np.inf
) -> float:
    """Train on the cells in turn, and return their summed loss."""
    width = words.shape[1]
    loss = 0.0
    for index in range(len(cells)):
        if index + _AHEAD < len(cells):
            prefetch_row(words, cells[index + _AHEAD]["word"])
            prefetch_row(contexts, cells[index + _AHEAD]["context"])
        cell = cells[index]
        i, j = cell["word"], cell["context"]
        product = w_squares = c_squares = splat(0)
        for lane in range(0, width - LANES, LANES):
            w, c = load(words, i * width + lane), load(contexts, j * width + lane)
            product += w * c
            w_squares += w * w
            c_squares += c * c
        miss = total(product) + words[i, BIAS] + contexts[j, BIAS] - cell["log_count"]
        error: Any = cell["weight"] * miss
        loss += 0.5 * error * miss
        error = min(max(error, np.float32(-clip)), np.float32(clip))
        w_step = splat(_advance(words, i, error, rate, total(c_squares) / np.float32(dim)))
        c_step = splat(_advance(contexts, j, error, rate, total(w_squares) / np.float32(dim)))
        for lane in range(0, width - LANES, LANES):
            w, c = load(words, i * width + lane), load(contexts, j * width + lane)
            store(words, i * width + lane, w - w_step * c)
            store(contexts, j * width + lane, c - c_step * w)
    return loss


@inline
def _advance(table: Table, row: int, error: float, rate: float, other_mean_square: float) -> float:
    """Update the row's bias and accumulators, and return the factor of its vector's step."""
    scaled = np.float32(rate) * error
    step: float = scaled / np.sqrt(table[row, VECTOR_SQUARES])
    table[row, VECTOR_SQUARES] += scaled * scaled * other_mean_square
    table[row, BIAS] -= error / np.sqrt(table[row, BIAS_SQUARES])
    table[row, BIAS_SQUARES] += error * error
    return step
