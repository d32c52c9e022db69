"""The layout of the tables that kernels update."""

import numpy as np
from numpy.typing import NDArray

from embedlab.jit import inline, prefetch
from embedlab.simd import LANES

Table = NDArray[np.float32]

_LINE = 16  # floats in a cache line


def padded(dim: int) -> int:
    """Rows hold whole vectors. The lanes past `dim` start at zero, and no update moves them."""
    return -(-dim // LANES) * LANES


def new_table(rows: int, width: int) -> Table:
    """Zeros, on a cache line. NumPy, unlike torch, asks for huge pages, which speed up random access."""
    memory = np.zeros(rows * width + _LINE, np.float32)
    skip = -(memory.ctypes.data // 4) % _LINE
    return memory[skip : skip + rows * width].reshape(rows, width)


@inline
def prefetch_row(table: Table, row: int) -> None:
    width = table.shape[1]
    for lane in range(0, width, _LINE):
        prefetch(table, row * width + lane)
    prefetch(table, row * width + width - 1)
