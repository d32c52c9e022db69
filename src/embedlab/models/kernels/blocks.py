"""Sorting examples by the blocks of their two rows, for `pieces.Rounds`."""

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import Ids
from embedlab.jit import kernel


def balanced(loads: NDArray[np.int64], blocks: int) -> Ids:
    """A block for each row. From the busiest row down, each joins the block with the least load so far."""
    return _fill(np.maximum(loads, 1), np.argsort(-loads, kind="stable"), np.zeros(blocks, np.int64))


@kernel
def _fill(loads: NDArray[np.int64], order: NDArray[np.int64], sums: NDArray[np.int64]) -> Ids:
    block_of = np.empty(len(loads), np.int32)
    for row in order:
        block_of[row] = sums.argmin()
        sums[block_of[row]] += loads[row]
    return block_of


@kernel
def count(rows: Ids, first: Ids, second: Ids, blocks: int) -> Ids:
    counts = np.zeros(blocks * blocks, np.int32)
    for index in range(len(rows)):
        counts[first[rows[index, 0]] * blocks + second[rows[index, 1]]] += 1
    return counts


@kernel
def distribute(out: Ids, first: Ids, second: Ids, blocks: int, rows: Ids, starts: NDArray[np.int64]) -> None:
    """Copy the rows of each pair of blocks to `out`, in order, from that pair's start."""
    places = starts.copy()  # another thread's may lie in the same cache line
    for index in range(len(rows)):
        bucket = first[rows[index, 0]] * blocks + second[rows[index, 1]]
        for column in range(rows.shape[1]):
            out[places[bucket], column] = rows[index, column]
        places[bucket] += 1


@kernel
def parted(positives: Ids, sources: Ids, block_of: Ids) -> Ids:
    """Rows of a positive and those of its sources that lie in one block, filled up with -1."""
    width, blocks = sources.shape[1], block_of.max() + 1
    rows = np.empty((len(sources) * min(width, blocks), 1 + width), np.int32)
    if width == 1:
        rows[:, 0], rows[:, 1] = positives, sources[:, 0]
        return rows
    row_of, filled = np.full(blocks, -1), np.zeros(blocks, np.int64)
    size = 0
    for example in range(len(sources)):
        first = size
        for source in sources[example]:
            if source >= 0:
                block = block_of[source]
                if row_of[block] < first:
                    row_of[block], filled[block] = size, 0
                    rows[size, 0], rows[size, 1:] = positives[example], -1
                    size += 1
                filled[block] += 1
                rows[row_of[block], filled[block]] = source
    return rows[:size]
