"""Making examples: subsampling, windows and negatives. The same seed gives the same ones."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.hashing import STEP, below, mix
from embedlab.corpus.tokens import END, Ids
from embedlab.native.jit import kernel

STRIDE = 16  # rows between two that share a draw of negatives

_STRIPE = 128  # rows: a core fetches past the end of one, and would take the next from another core
_HEAVY = 256  # an id is heavy if it would be one in so many of a part's draws
_LOW = np.uint64(0xFFFFFFFF)


def keep_thresholds(counts: NDArray[np.int64], subsample: float) -> NDArray[np.uint64]:
    """A threshold for each word: subsampling keeps a token when 32 random bits are below it.

    A word of frequency f then stays with probability sqrt(t/f) + t/f, where t is `subsample`.
    """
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


def parted_noise(weights: NDArray[np.floating], parts: int) -> list[tuple[NDArray[np.uint32], Ids]]:
    """An alias table and its ids for each part. A draw from a random part follows the weights exactly.

    The parts take stripes of ids in turn. Where one has its share of the weight the next begins, and the id
    at that place may be in both. With more than two parts, all share the heaviest ids, since those would
    otherwise fill most of one part.
    """
    heavy = np.zeros_like(weights)
    if parts > 2:
        heavy = np.where(weights > weights.sum() / (parts * _HEAVY), weights, 0)
    ids = np.argsort(np.arange(len(weights)) // _STRIPE % parts, kind="stable").astype(np.int32)
    ends = np.cumsum(np.append(0, (weights - heavy)[ids]))
    bounds = pairwise(np.linspace(0, ends[-1], parts + 1))
    shares = (np.diff(ends.clip(*pair)) + heavy[ids] / parts for pair in bounds)
    return [(alias_table(share[share > 0]), ids[share > 0]) for share in shares]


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

    If `ids` is given, a draw from the alias table is an index into it.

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
                limit, alias = table[np.uint64(slot), 0], np.int64(table[np.uint64(slot), 1])
                drawn[place, column] = alias + (slot - alias) * ((bits & _LOW) < limit)  # no branch
                if ids is not None:
                    drawn[place, column] = ids[np.uint32(drawn[place, column])]
        for row in range(np.uint64(start), np.uint64(min(start + STRIDE * uses, len(positives)))):
            targets[row, 0] = positive = positives[row]
            for column in range(negatives):
                word = drawn[row % np.uint64(STRIDE), column]
                targets[row, np.uint64(1 + column)] = word | -np.int32(word == positive)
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
    ids: Ids | None = None,
) -> None:
    """Fill `targets` from that column on with each row's positives and negatives, plus `start`.

    A row without a positive gets no negatives.
    """
    width = positives.shape[1]
    largest = np.empty(len(positives), np.int32)  # of each row's positives, and so -1 if it has none
    for row in range(len(positives)):
        most = np.int32(-1)
        for at in range(width):
            found = positives[row, at]
            most = max(most, found)
            targets[row, np.uint64(column + at)] = found + start * (found >= 0)  # no branch
        largest[row] = most
    drawn = with_negatives(largest, negatives, uses, table, seed, ids)
    for row in range(len(positives)):
        for at in range(negatives):
            found = drawn[row, np.uint64(1 + at)] | (largest[row] >> 31)  # -1 if the row has no positive
            targets[row, np.uint64(column + width + at)] = found + start * (found >= 0)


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
    kept = np.empty(room + 2 * window, np.int32)  # a whole window is read, past the end too
    kept[0] = END
    size = 1
    for span in range(len(spans)):
        for word in tokens[spans[span, 0] : spans[span, 1]]:
            seed += STEP
            kept[np.uint64(size)] = word
            size += (word == END) | ((word >= 0) & ((mix(seed) & _LOW) < keep[np.uint64(max(word, 0))]))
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
                contexts[np.uint64(rows), column] = kept[np.uint64(place)] | -np.int32(place > last)
            centres[np.uint64(rows)] = kept[np.uint64(at)]
            rows += 1
        start = stop + 1
    return contexts[:rows], centres[:rows]
