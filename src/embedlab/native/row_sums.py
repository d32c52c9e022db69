"""Weighted sums of a table's rows, which is most of the work of pooling."""

import numpy as np
from numpy.typing import NDArray

from embedlab.matrices import Matrix
from embedlab.native.jit import inline, kernel, prefetch
from embedlab.native.simd import LANES, load, splat, spread, store

GROUP = 32  # rows at a time, which stay in the first cache while their columns are gone through


def read_only(table: Matrix) -> Matrix:
    """A view of the table that cannot be written, as a mapped one is, so that one kernel serves both."""
    view = np.require(table, np.float32, ["C", "A"]).view(np.ndarray)
    view.flags.writeable = False
    return view


@inline
def fetch(table: Matrix, offset: int) -> None:
    """Ask for the row at that offset to be brought into the cache."""
    for lane in range(0, table.shape[1], 2 * LANES):
        prefetch(table, offset + lane)


@inline
def add_rows(
    table: Matrix,
    offsets: NDArray[np.int64],
    weights: NDArray[np.float32],
    count: int,
    sums: Matrix,
    row: int,
) -> None:
    """sums[row] += the first `count` rows at `offsets`, which count floats, each times its weight.

    Forty columns at a time are summed in registers.
    """
    width, at = table.shape[1], 0
    while count and at + 5 * LANES <= width:
        a = b = c = d = e = splat(0)
        for index in range(count):
            weight, start = spread(weights, index), offsets[index] + at
            a, b = a + weight * load(table, start), b + weight * load(table, start + LANES)
            c, d = c + weight * load(table, start + 2 * LANES), d + weight * load(table, start + 3 * LANES)
            e = e + weight * load(table, start + 4 * LANES)
        for part in (a, b, c, d, e):
            store(sums, row * width + at, load(sums, row * width + at) + part)
            at += LANES
    while count and at + LANES <= width:
        a = load(sums, row * width + at)
        for index in range(count):
            a = a + spread(weights, index) * load(table, offsets[index] + at)
        store(sums, row * width + at, a)
        at += LANES
    for index in range(count if at < width else 0):
        for column in range(at, width):
            sums[row, column] += weights[index] * table[offsets[index] // width, column]


@kernel
def row_means(table: Matrix, rows: NDArray[np.int32], ends: NDArray[np.int64]) -> Matrix:
    """The mean of the table's rows for each run of `rows`, and zeros for an empty run."""
    means, start = np.zeros((len(ends), table.shape[1]), np.float32), 0
    offsets, weights = np.empty(GROUP, np.int64), np.empty(GROUP, np.float32)
    for run in range(len(ends)):
        weights[:] = 1 / max(ends[run] - start, 1)
        for first in range(start, ends[run], GROUP):
            count = min(GROUP, ends[run] - first)
            for index in range(count):
                offsets[index] = np.int64(rows[first + index]) * table.shape[1]
                fetch(table, np.int64(rows[min(first + index + GROUP // 2, len(rows) - 1)]) * table.shape[1])
            add_rows(table, offsets, weights, count, means, run)
        start = ends[run]
    return means
