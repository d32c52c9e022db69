"""Sorting examples by the blocks of their two rows, for `shards.BlockSchedule`."""

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import Ids
from embedlab.native.jit import kernel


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
def classify(rows: Ids, first: Ids, second: Ids, blocks: int) -> tuple[Ids, Ids]:
    """Each row's pair of blocks, as one number, and how many rows each pair has."""
    buckets, counts = np.empty(len(rows), np.int32), np.zeros(blocks * blocks, np.int32)
    for index in range(len(rows)):
        buckets[index] = first[np.uint32(rows[index, 0])] * blocks + second[np.uint32(rows[index, 1])]
    for bucket in buckets:
        counts[np.uint32(bucket)] += 1
    return buckets, counts


@kernel
def distribute(
    out: NDArray[np.int64], rows: NDArray[np.int64], buckets: Ids, starts: NDArray[np.int64]
) -> None:
    """Copy the rows of each bucket to `out`, in order, from that bucket's start."""
    places = starts.astype(np.uint64)  # a copy, since another thread's may lie in the same cache line
    for index in range(len(rows)):
        bucket = np.uint32(buckets[index])
        out[places[bucket], 0] = rows[index, 0]  # for most rows that is all, and a loop would cost more
        for column in range(1, rows.shape[1]):
            out[places[bucket], column] = rows[index, column]
        places[bucket] += np.uint64(1)


@kernel
def split_by_block(positives: Ids, sources: Ids, block_of: Ids, blocks: int) -> Ids:
    """Rows of a positive and its sources of one block, filled up with -1 to an even width."""
    width = sources.shape[1]
    rows = np.empty((len(sources) * min(width, blocks), (width + 2) // 2 * 2), np.int32)
    if width == 1:
        for example in range(len(sources)):
            rows[example, 0], rows[example, 1] = positives[example], sources[example, 0]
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
