"""The tables that kernels update: their layout, and sums over some of their rows.

Here and in the kernels, a function that takes `lane` and `like` goes along its rows from that lane, in
vectors like that one, for as long as a whole one fits. It returns the lane at which it stopped.
"""

import numpy as np
from numpy.typing import NDArray

from embedlab.native.jit import inline, prefetch
from embedlab.native.simd import LANES, Vector, block, eight, lanes, load, splat, store

Table = NDArray[np.float32]
Offsets = NDArray[np.int64]  # of rows, in floats

_LINE = 16  # floats in a cache line


def padded(dim: int) -> int:
    """The width of a row: `dim`, rounded up to whole vectors. The lanes past `dim` stay zero."""
    return -(-dim // LANES) * LANES


def new_table(rows: int, width: int) -> Table:
    """A table of zeros that starts on a cache line. Unlike torch, NumPy asks for fast huge pages."""
    memory = np.zeros(rows * width + _LINE, np.float32)
    skip = -(memory.ctypes.data // 4) % _LINE
    return memory[skip : skip + rows * width].reshape(rows, width)


@inline
def prefetch_row(table: Table, row: int) -> None:
    width = table.shape[1]
    for lane in range(0, width, _LINE):
        prefetch(table, row * width + lane)
    prefetch(table, row * width + width - 1)


@inline
def add(table: Table, offset: int, change: Vector) -> None:
    store(table, offset, load(table, offset, change) + change)


@inline
def sum_rows(table: Table, rows: Offsets, factor: float, base: Table, offset: int, out: Table) -> None:
    """`out` becomes the row of `base` at that offset, plus `factor` times each of the rows."""
    lane = _sum_rows(table, rows, factor, base, offset, out, 0, block())
    _sum_rows(table, rows, factor, base, offset, out, lane, eight())


@inline
def _sum_rows(
    table: Table, rows: Offsets, factor: float, base: Table, offset: int, out: Table, lane: int, like: Vector
) -> int:
    each = splat(factor, like)
    while lane + lanes(like) <= table.shape[1]:
        found = load(base, offset + lane, like)
        for row in rows:
            found += each * load(table, row + lane, like)
        store(out, lane, found)
        lane += lanes(like)
    return lane


@inline
def move_rows(table: Table, rows: Offsets, factor: float | np.floating, change: Table) -> None:
    """Add `factor` times the change to each of the rows."""
    lane = _move_rows(table, rows, factor, change, 0, block())
    _move_rows(table, rows, factor, change, lane, eight())


@inline
def _move_rows(
    table: Table, rows: Offsets, factor: float | np.floating, change: Table, lane: int, like: Vector
) -> int:
    each = splat(factor, like)
    while lane + lanes(like) <= table.shape[1]:
        part = load(change, lane, like)
        for row in rows:
            store(table, row + lane, load(table, row + lane, like) + each * part)
        lane += lanes(like)
    return lane
