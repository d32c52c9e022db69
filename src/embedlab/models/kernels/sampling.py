"""Making examples: subsampling, windows and negatives. The same seed gives the same ones."""

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.hashing import STEP, below, mix
from embedlab.corpus.tokens import END, Ids
from embedlab.jit import kernel

STRIDE = 16

_LOW = np.uint64(0xFFFFFFFF)


def keep_thresholds(counts: NDArray[np.int64], subsample: float) -> NDArray[np.uint64]:
    """A word of frequency f stays with probability sqrt(t/f) + t/f: when 32 random bits are below this."""
    ratio = subsample * counts.sum() / counts if subsample else np.ones(len(counts))
    return (np.minimum(np.sqrt(ratio) + ratio, 1.0) * 2**32).astype(np.uint64)


def alias_table(weights: NDArray[np.floating]) -> NDArray[np.uint32]:
    """Walker's table. Row i, drawn uniformly, gives i if 32 random bits are below [i, 0], and else [i, 1]."""
    share = (weights * (len(weights) / (weights.sum() or 1))).tolist()
    alias = list(range(len(share)))
    small = [i for i, x in enumerate(share) if x < 1]
    large = [i for i, x in enumerate(share) if x >= 1]
    while small and large:
        filled, donor = small.pop(), large[-1]
        alias[filled] = donor
        share[donor] -= 1 - share[filled]
        if share[donor] < 1:
            small.append(large.pop())
    return np.column_stack([np.clip(np.array(share) * 2**32, 0, 2**32 - 1), alias]).astype(np.uint32)


@kernel
def with_negatives(
    positives: Ids,
    negatives: int,
    uses: int,
    table: NDArray[np.uint32],
    seed: np.uint64,
    ids: Ids | None = None,
) -> Ids:
    """Rows of a positive and its negatives. A negative that is the positive itself becomes -1.

    With `ids`, the table draws places in them.

    Each set of negatives serves `uses` rows, STRIDE apart: near enough for its vectors to stay in the cache,
    and too far for the rows to share context words, which costs quality.
    """
    targets = np.empty((len(positives), 1 + negatives), np.int32)
    drawn = np.empty((STRIDE, negatives), np.int32)
    for start in range(0, len(positives), STRIDE * uses):
        for place in range(STRIDE):
            for column in range(negatives):
                seed += STEP
                bits = mix(seed)
                slot = below(bits, len(table))
                alias = np.int64(table[slot, 1])
                drawn[place, column] = alias + (slot - alias) * ((bits & _LOW) < table[slot, 0])  # no branch
                if ids is not None:
                    drawn[place, column] = ids[drawn[place, column]]
        for row in range(start, min(start + STRIDE * uses, len(positives))):
            targets[row, 0] = positives[row]
            for column in range(negatives):
                word = drawn[row % STRIDE, column]
                targets[row, 1 + column] = -1 if word == positives[row] else word
    return targets


@kernel
def add_targets(
    targets: Ids,
    column: int,
    start: int,
    positives: Ids,
    negatives: int,
    uses: int,
    table: NDArray[np.uint32],
    seed: np.uint64,
) -> None:
    """From that column on, each row's positives and then its negatives, as ids that count from `start`.

    A row without a positive gets no negatives.
    """
    width, some = positives.shape[1], np.full(len(positives), -1, np.int32)
    for row in range(len(positives)):
        for at in range(width):
            found = positives[row, at]
            some[row], targets[row, column + at] = max(some[row], found), found + start * (found >= 0)
    drawn = with_negatives(some, negatives, uses, table, seed)
    for row in range(len(positives)):
        for at in range(negatives):
            found = drawn[row, 1 + at] if some[row] >= 0 else -1
            targets[row, column + width + at] = found + start * (found >= 0)


@kernel
def windows(
    tokens: Ids, spans: NDArray[np.int64], keep: NDArray[np.uint64], window: int, seed: np.uint64
) -> tuple[Ids, Ids]:
    """Context words, in rows filled up with -1, and the word at the centre of each row.

    Unknown and subsampled words are dropped first. The radius is uniform in 1..window, and a window stops at
    the ends of its sentence.
    """
    room = 1
    for span in range(len(spans)):
        room += spans[span, 1] - spans[span, 0] + 1
    kept = np.empty(room, np.int32)
    kept[0] = END
    size = 1
    for span in range(len(spans)):
        for at in range(spans[span, 0], spans[span, 1]):
            word = tokens[at]
            seed += STEP
            kept[size] = word
            size += (word == END) | ((word >= 0) & ((mix(seed) & _LOW) < keep[max(word, 0)]))
        kept[size] = END
        size += 1

    contexts, centres = np.empty((size, 2 * window), np.int32), np.empty(size, np.int32)
    rows = start = 0
    for stop in range(size):
        if kept[stop] != END:
            continue
        for at in range(start, stop if stop - start > 1 else start):
            seed += STEP
            radius = 1 + below(mix(seed), window)
            first, last = max(start, at - radius), min(stop - 1, at + radius)
            for column in range(2 * window):
                place = first + column + (first + column >= at)
                contexts[rows, column] = kept[min(place, last)] | -np.int32(place > last)
            centres[rows] = kept[at]
            rows += 1
        start = stop + 1
    return contexts[:rows], centres[:rows]
