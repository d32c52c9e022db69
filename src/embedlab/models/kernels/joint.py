"""The update of the joint model.

An example is a word and a row of `targets` (output ids, or -1 for none). The word's vector x is its own row
plus the mean of its n-grams' rows. Column j adds |w| times -log sigmoid(x.y) to the loss where its weight w
is below zero, and w times -log sigmoid(-x.y) where it is above. Each target takes a step down the gradient.
Of x's step, each n-gram takes the word's `share`, and its own row the rest. In a run of one word's examples,
x is put together once and then moves by itself, and its rows take their summed steps at the end.
"""

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import Ids
from embedlab.models.kernels.logistic import logistic
from embedlab.models.kernels.tables import Offsets, Table, add, move_rows, new_table, sum_rows
from embedlab.native.jit import borrowing, inline, prefetch
from embedlab.native.simd import (
    LANES,
    WIDE,
    Vector,
    absolute,
    copysign,
    eight,
    fold,
    fold_halves,
    lanes,
    load,
    narrowed,
    splat,
    spread,
    store,
    total,
    wide,
)

Floats = NDArray[np.float32]


def update(
    inputs: Table,
    outputs: Table,
    ngrams: Ids,
    shares: Floats,
    words: Ids,
    targets: Ids,
    weights: Floats,
    rate: float,
) -> tuple[float, float]:
    """Train on the examples in turn. Returns their summed loss, and the summed weight of their targets.

    `ngrams` has a row for each word: those of `inputs` that are its n-grams', filled up with -1.
    """
    room = targets.shape[1] + LANES
    rows = np.zeros((2, room + ngrams.shape[1]), np.int64)
    offsets = np.zeros((2, room), np.int64)
    signed = new_table(3, room)
    vectors = new_table(3, inputs.shape[1])
    return _update(
        inputs, outputs, ngrams, shares, words, targets, weights, rate, rows, offsets, signed, vectors
    )


@borrowing
def _update(
    inputs: Table,
    outputs: Table,
    ngrams: Ids,
    shares: Floats,
    words: Ids,
    targets: Ids,
    weights: Floats,
    rate: float,
    rows: Offsets,  # of the word and its n-grams. This and the next two hold two examples, in turn
    offsets: Offsets,  # of the targets
    signed: Floats,  # the targets' weights, and in a third row their steps
    vectors: Table,  # the word's vector x, its step, and the sum of its steps in this run
) -> tuple[float, float]:
    width, steps, x, change, moved = inputs.shape[1], signed[2], vectors[0], vectors[1], vectors[2]
    loss = weight = 0.0
    next_count = _locate_targets(targets[0], weights, width, offsets[0], signed[0]) if len(words) else 0
    next_size = _locate_inputs(ngrams, words[0], width, rows[0]) if len(words) else 0
    for example in range(len(words)):
        following, now, then = min(example + 1, len(words) - 1), example & 1, ~example & 1
        count, size = next_count, next_size
        next_count = _locate_targets(targets[following], weights, width, offsets[then], signed[then])
        next_size = _locate_inputs(ngrams, words[following], width, rows[then])
        prefetch(ngrams, words[min(example + 3, len(words) - 1)] * ngrams.shape[1])
        if not example or words[example] != words[example - 1]:
            sum_rows(inputs, rows[now, 1 : 1 + size], 1 / max(size, 1), inputs, rows[now, 0], x)
            moved[:] = 0
        for at in range(0, count, LANES):
            store(steps, at, _scores(x, outputs, offsets[now, at:], inputs, rows[then, at // 2 :]))
        for at in range(0, count, LANES):
            factors = load(signed[now], at)
            sigmoid, losses = logistic(load(steps, at) * copysign(splat(1), factors))
            store(steps, at, sigmoid * (factors * splat(-rate)))
            loss += total(losses * absolute(factors))
            weight += total(absolute(factors))
        change[:] = 0
        for at in range(0, count, 4):
            four, ahead = offsets[now, at:], offsets[then, at:]
            lane = _descend(x, outputs, four, ahead, steps[at:], change, 0, wide())
            if WIDE > LANES:
                _descend(x, outputs, four, ahead, steps[at:], change, lane, eight())
        for lane in range(0, width, LANES):
            add(x, lane, load(change, lane))
            add(moved, lane, load(change, lane))
        if following > example and words[following] == words[example]:
            continue
        share = shares[words[example]] if size else np.float32(0)
        move_rows(inputs, rows[now, :1], np.float32(1) - share, moved)
        move_rows(inputs, rows[now, 1 : 1 + size], share, moved)
        for row in rows[then, (count + 7) // 8 * 4 : 1 + next_size]:
            for lane in range(0, width, 16):
                prefetch(inputs, row + lane)
    return loss, weight


@inline
def _locate_targets(targets: Ids, weights: Floats, width: int, offsets: Offsets, signed: Floats) -> int:
    """Pack the targets' offsets and weights, and return their number. Later slots add zero to the first."""
    count = 0
    for column in range(len(targets)):
        offsets[np.uint64(count)], signed[np.uint64(count)] = targets[column] * width, weights[column]
        count += targets[column] >= 0
    for slot in range(count, count + LANES):
        offsets[np.uint64(slot)], signed[np.uint64(slot)] = max(offsets[0], 0), 0
    return count


@inline
def _locate_inputs(ngrams: Ids, word: int, width: int, rows: Offsets) -> int:
    """Fill in the offsets of the word's row and of its n-grams' rows, and return the number of n-grams."""
    rows[0] = word * width
    size, its = 0, ngrams[word]
    while size < len(its) and its[size] >= 0:
        rows[size + 1] = its[size] * width
        size += 1
    return size


@inline
def _scores(x: Floats, outputs: Table, offsets: Offsets, inputs: Table, ahead: Offsets) -> Vector:
    """The products of x with eight targets. Four of the next example's input rows are fetched meanwhile."""
    z = wide()
    s, lane = _products(x, outputs, offsets, inputs, ahead, (z, z, z, z, z, z, z, z), 0)
    first = narrowed(s[0]), narrowed(s[1]), narrowed(s[2]), narrowed(s[3])
    sums = first + (narrowed(s[4]), narrowed(s[5]), narrowed(s[6]), narrowed(s[7]))  # noqa: RUF005
    if WIDE > LANES:
        sums, lane = _products(x, outputs, offsets, inputs, ahead, sums, lane)
    a, b, c, d, e, f, g, h = sums
    return fold_halves(fold(fold(a, b), fold(c, d)), fold(fold(e, f), fold(g, h)))


@inline
def _products(
    x: Floats,
    outputs: Table,
    offsets: Offsets,
    inputs: Table,
    ahead: Offsets,
    sums: tuple[Vector, ...],
    lane: int,
) -> tuple[tuple[Vector, ...], int]:
    t0, t1, t2, t3 = offsets[0], offsets[1], offsets[2], offsets[3]
    t4, t5, t6, t7 = offsets[4], offsets[5], offsets[6], offsets[7]
    s0, s1, s2, s3, s4, s5, s6, s7 = sums
    while lane + lanes(s0) <= len(x):
        if not lane & LANES:
            for at in range(4):
                prefetch(inputs, ahead[at] + lane)
        part = load(x, lane, s0)
        s0, s1 = s0 + part * load(outputs, t0 + lane, part), s1 + part * load(outputs, t1 + lane, part)
        s2, s3 = s2 + part * load(outputs, t2 + lane, part), s3 + part * load(outputs, t3 + lane, part)
        s4, s5 = s4 + part * load(outputs, t4 + lane, part), s5 + part * load(outputs, t5 + lane, part)
        s6, s7 = s6 + part * load(outputs, t6 + lane, part), s7 + part * load(outputs, t7 + lane, part)
        lane += lanes(part)
    return (s0, s1, s2, s3, s4, s5, s6, s7), lane


@inline
def _descend(
    x: Floats,
    outputs: Table,
    offsets: Offsets,
    ahead: Offsets,
    steps: Floats,
    change: Floats,
    lane: int,
    like: Vector,
) -> int:
    """Four targets take their steps, and add to x's. Four of the next example's are fetched meanwhile."""
    four = (
        (spread(steps, 0, like), offsets[0]),
        (spread(steps, 1, like), offsets[1]),
        (spread(steps, 2, like), offsets[2]),
        (spread(steps, 3, like), offsets[3]),
    )
    coming = ahead[0], ahead[1], ahead[2], ahead[3]
    while lane + lanes(like) <= len(x):
        if not lane & LANES:
            for target in coming:
                prefetch(outputs, target + lane)
        part, moved = load(x, lane, like), load(change, lane, like)
        for step, target in four:
            y = load(outputs, target + lane, like)
            store(outputs, target + lane, y + step * part)
            moved += step * y
        store(change, lane, moved)
        lane += lanes(like)
    return lane
