"""The update of the joint model.

An example is a word and a row of `targets` (output ids, or -1 for none). The word's vector x is its own row
plus the mean of its n-grams' rows. Column j adds |w| times -log sigmoid(x.y) to the loss where its weight w
is below zero, and w times -log sigmoid(-x.y) where it is above. Each target takes a step down the gradient.
Of x's step, each n-gram takes the word's `share`, and its own row the rest.
"""

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import Ids
from embedlab.jit import inline, kernel, prefetch
from embedlab.models.kernels.negative_sampling import Offsets, logistic
from embedlab.models.kernels.tables import Table, prefetch_row
from embedlab.simd import (
    LANES,
    Vector,
    absolute,
    copysign,
    fold,
    fold_halves,
    load,
    splat,
    spread,
    store,
    total,
)

Floats = NDArray[np.float32]


@kernel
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
    width, room = inputs.shape[1], targets.shape[1] + LANES
    offsets, signed = np.zeros((2, room), np.int64), np.zeros((2, room), np.float32)
    steps, x, change = np.empty(room, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    loss = weight = 0.0
    coming = _gather(targets, 0, weights, width, offsets[0], signed[0]) if len(words) else 0
    for example in range(len(words)):
        word, following = words[example], min(example + 1, len(words) - 1)
        now, then = example % 2, 1 - example % 2
        count, coming = coming, _gather(targets, following, weights, width, offsets[then], signed[then])
        size = _compose(inputs, ngrams, word, x)
        for at in range(0, count, LANES):
            store(steps, at, _scores(x, outputs, offsets[now], at))
        for at in range(0, count, LANES):
            factors = load(signed[now], at)
            sigmoid, losses = logistic(load(steps, at) * copysign(splat(1), factors))
            store(steps, at, sigmoid * (factors * splat(-rate)))
            loss += total(losses * absolute(factors))
            weight += total(absolute(factors))
        change[:] = 0
        for at in range(0, count, 4):
            _descend(x, outputs, offsets[now], offsets[then], at, steps, change)
        share = shares[word] if size else np.float32(0)
        _move(inputs, word, change, np.float32(1) - share)
        prefetch_row(inputs, words[following])
        for column in range(size):
            _move(inputs, ngrams[word, column], change, share)
            prefetch_row(inputs, max(ngrams[words[following], column], 0))
    return loss, weight


@inline
def _gather(targets: Ids, example: int, weights: Floats, width: int, offsets: Offsets, signed: Floats) -> int:
    """Packs the targets that are there. The slots after them point at the first, and add zero to it."""
    count = 0
    for column in range(targets.shape[1]):
        offsets[count], signed[count] = targets[example, column] * width, weights[column]
        count += targets[example, column] >= 0
    for slot in range(count, count + LANES):
        offsets[slot], signed[slot] = max(offsets[0], 0), 0
    return count


@inline
def _compose(inputs: Table, ngrams: Ids, word: int, x: Floats) -> int:
    """Returns the number of n-grams."""
    width, size = inputs.shape[1], 0
    while size < ngrams.shape[1] and ngrams[word, size] >= 0:
        size += 1
    each = splat(1 / max(size, 1))
    for lane in range(0, width, LANES):
        store(x, lane, load(inputs, word * width + lane))
    for column in range(size):
        row = ngrams[word, column] * width
        for lane in range(0, width, LANES):
            store(x, lane, load(x, lane) + each * load(inputs, row + lane))
    return size


@inline
def _scores(x: Floats, outputs: Table, offsets: Offsets, at: int) -> Vector:
    t0, t1, t2, t3 = offsets[at], offsets[at + 1], offsets[at + 2], offsets[at + 3]
    t4, t5, t6, t7 = offsets[at + 4], offsets[at + 5], offsets[at + 6], offsets[at + 7]
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0)
    for lane in range(0, len(x), LANES):
        part = load(x, lane)
        s0, s1 = s0 + part * load(outputs, t0 + lane), s1 + part * load(outputs, t1 + lane)
        s2, s3 = s2 + part * load(outputs, t2 + lane), s3 + part * load(outputs, t3 + lane)
        s4, s5 = s4 + part * load(outputs, t4 + lane), s5 + part * load(outputs, t5 + lane)
        s6, s7 = s6 + part * load(outputs, t6 + lane), s7 + part * load(outputs, t7 + lane)
    return fold_halves(fold(fold(s0, s1), fold(s2, s3)), fold(fold(s4, s5), fold(s6, s7)))


@inline
def _descend(
    x: Floats, outputs: Table, offsets: Offsets, ahead: Offsets, at: int, steps: Floats, change: Floats
) -> None:
    """Four targets take their steps, and add to x's. Four of the next example's are fetched meanwhile."""
    four = (
        (spread(steps, at), offsets[at]),
        (spread(steps, at + 1), offsets[at + 1]),
        (spread(steps, at + 2), offsets[at + 2]),
        (spread(steps, at + 3), offsets[at + 3]),
    )
    coming = ahead[at], ahead[at + 1], ahead[at + 2], ahead[at + 3]
    for lane in range(0, len(x), LANES):
        if lane % (2 * LANES) == 0:
            for target in coming:
                prefetch(outputs, target + lane)
        part, moved = load(x, lane), load(change, lane)
        for step, target in four:
            y = load(outputs, target + lane)
            store(outputs, target + lane, y + step * part)
            moved += step * y
        store(change, lane, moved)


@inline
def _move(table: Table, row: int, change: Floats, factor: np.floating) -> None:
    start, each = row * table.shape[1], splat(factor)
    for lane in range(0, len(change), LANES):
        store(table, start + lane, load(table, start + lane) + each * load(change, lane))
