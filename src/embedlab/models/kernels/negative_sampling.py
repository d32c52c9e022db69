"""The update that skip-gram, CBOW and the dependency model share.

An example is a row of `sources` (input ids, filled up with -1) and a row of `targets` (output ids:
the positive, then negatives, with -1 for none). Its loss is the sum, over each input x and each
target y, of -log sigmoid(x.y) for the positive and -log sigmoid(-x.y) for a negative. Its rows take one step
down the gradient of that loss, and then the next example starts.

Targets are taken six at a time, which with their six steps is what fits in the registers of AVX2.
"""

import numpy as np

from embedlab.corpus.tokens import Ids
from embedlab.models.kernels.logistic import logistic
from embedlab.models.kernels.tables import Offsets, Table, add, move_rows, new_table, sum_rows
from embedlab.native.jit import borrowing, inline, prefetch
from embedlab.native.simd import (
    LANES,
    WIDE,
    Vector,
    absolute,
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

_GROUP = 6
Six = tuple[int, int, int, int, int, int]  # the offsets of targets
Vectors = tuple[Vector, ...]  # one for each of them
Ahead = tuple[Six, int]  # the offsets of the next example's targets, and of one input


def update(
    inputs: Table, outputs: Table, sources: Ids, targets: Ids, rate: float, average: bool
) -> tuple[float, int]:
    """Train on the examples in turn. Returns their summed loss and the number of predictions made.

    With `average` (CBOW), an example's one input is the mean of its sources, and each source takes the whole
    of that input's step.
    """
    width, most = inputs.shape[1], sources.shape[1]
    groups = -(-targets.shape[1] // _GROUP)
    rows = np.empty(most, np.int64)
    columns = np.empty((2, groups * _GROUP), np.int64)
    signs = new_table(2, groups * LANES)
    steps = new_table(groups * most, LANES)
    x = new_table(most + 2, width)
    return _update(inputs, outputs, sources, targets, rate, average, rows, columns, signs, steps, x)


@borrowing
def _update(
    inputs: Table,
    outputs: Table,
    sources: Ids,
    targets: Ids,
    rate: float,
    average: bool,
    rows: Offsets,  # of the example's inputs
    columns: Offsets,  # of its targets. This and `signs` have a row for this example and the next, in turn
    signs: Table,  # -1 for the positive, 1 for a negative, 0 for none
    steps: Table,
    x: Table,  # the example's inputs as they were when it began, a single input's step, and zeros
) -> tuple[float, int]:
    width, most, last = inputs.shape[1], sources.shape[1], len(sources) - 1
    groups, change = columns.shape[1] // _GROUP, x[most]
    loss, predictions = 0.0, 0
    if len(sources):
        _locate_targets(targets[0], width, columns[0], signs[0])
    for example in range(len(sources)):
        following, now, count = min(example + 1, last), example & 1, 0
        _locate_targets(targets[following], width, columns[1 - now], signs[1 - now])
        for column in range(most):
            rows[column] = sources[example, column] * width
            count += sources[example, column] >= 0
        # The input row to fetch ahead. Of a window's, only that of the word about to enter it is cold.
        entering = targets[min(following + most // 2, last), 0] if most > 1 else sources[following, 0]

        size = 1 if average else count
        if average:
            sum_rows(inputs, rows[:count], 1 / count, x, (most + 1) * width, x)
        for group in range(groups):
            six = _six(columns[now], group)
            for index in range(size):
                table, row = (x, 0) if average else (inputs, rows[index])
                scores = _scores(table, row, outputs, six, x[index])
                store(steps, (group * size + index) * LANES, scores)
            loss += _to_steps(steps, size, group, load(signs[now], group * LANES), rate)
        for group in range(groups):
            six, ahead = _six(columns[now], group), (_six(columns[1 - now], group), entering * width)
            theirs = steps[group * size]
            if size == 1:
                lane = _descend_one(inputs, x, outputs, six, theirs, change, ahead, 0, wide())
                if WIDE > LANES:
                    _descend_one(inputs, x, outputs, six, theirs, change, ahead, lane, eight())
                move_rows(inputs, rows[:count], 1.0, change)
            else:
                lane = _descend(inputs, rows[:size], x, outputs, six, theirs, ahead, 0, wide())
                if WIDE > LANES:
                    _descend(inputs, rows[:size], x, outputs, six, theirs, ahead, lane, eight())
        predictions += size
    return loss, predictions


@inline
def _locate_targets(targets: Ids, width: int, columns: Offsets, signs: Table) -> None:
    """Fill in the targets' offsets and signs. An empty slot points at the positive, and adds zero to it."""
    for group in range(len(columns) // _GROUP):
        for slot in range(_GROUP):
            column = np.uint64(group * _GROUP + slot)  # unsigned, or Numba would test for counting backwards
            target = targets[column] if column < np.uint64(len(targets)) else -1
            columns[column] = (target if target >= 0 else targets[0]) * width
            signs[np.uint64(group * LANES + slot)] = target >= 0
    signs[0] = -1


@inline
def _six(columns: Offsets, group: int) -> Six:
    some = columns[group * _GROUP :]
    return some[0], some[1], some[2], some[3], some[4], some[5]


@inline
def _loads(table: Table, six: Six, lane: int, like: Vector) -> Vectors:
    a, b, c, d, e, f = six
    first = load(table, a + lane, like), load(table, b + lane, like), load(table, c + lane, like)
    return first + (load(table, d + lane, like), load(table, e + lane, like), load(table, f + lane, like))  # noqa: RUF005


@inline
def _scores(inputs: Table, row: int, outputs: Table, six: Six, copy: Table) -> Vector:
    """An input's products with six targets. The input is copied on the way."""
    zero = wide()
    (a, b, c, d, e, f), lane = _products(
        inputs, row, outputs, six, copy, (zero, zero, zero, zero, zero, zero), 0
    )
    sums = narrowed(a), narrowed(b), narrowed(c), narrowed(d), narrowed(e), narrowed(f)
    if WIDE > LANES:
        sums, lane = _products(inputs, row, outputs, six, copy, sums, lane)
    return fold_halves(
        fold(fold(sums[0], sums[1]), fold(sums[2], sums[3])), fold(fold(sums[4], sums[5]), splat(0))
    )


@inline
def _products(
    inputs: Table, row: int, outputs: Table, six: Six, copy: Table, sums: Vectors, lane: int
) -> tuple[Vectors, int]:
    a, b, c, d, e, f = sums
    while lane + lanes(a) <= len(copy):
        x, y = load(inputs, row + lane, a), _loads(outputs, six, lane, a)
        store(copy, lane, x)
        a, b, c, d, e, f = a + x * y[0], b + x * y[1], c + x * y[2], d + x * y[3], e + x * y[4], f + x * y[5]
        lane += lanes(a)
    return (a, b, c, d, e, f), lane


@inline
def _to_steps(scores: Table, count: int, group: int, signs: Vector, rate: float) -> float:
    """Replace each score by -rate times the loss's gradient there, and return the loss."""
    loss = splat(0)
    for index in range(group * count, (group + 1) * count):
        sigmoid, losses = logistic(load(scores, index * LANES) * signs)
        store(scores, index * LANES, sigmoid * (signs * splat(-rate)))
        loss += losses
    return total(loss * absolute(signs))  # type: ignore[no-any-return]


@inline
def _descend(
    inputs: Table,
    rows: Offsets,
    before: Table,
    outputs: Table,
    six: Six,
    steps: Table,
    ahead: Ahead,
    lane: int,
    like: Vector,
) -> int:
    """x += sum of step * y over the six targets, and y += sum of step * x over the inputs, in one pass."""
    width = inputs.shape[1]
    while lane + lanes(like) <= width:
        _fetch(inputs, outputs, ahead, lane)
        y0, y1, y2, y3, y4, y5 = _loads(outputs, six, lane, like)
        d0 = d1 = d2 = d3 = d4 = d5 = like
        for index in range(len(rows)):
            at, row = index * LANES, rows[index] + lane
            x, moved = load(before, index * width + lane, like), load(inputs, row, like)
            d0, moved = _exchange(spread(steps, at, like), x, y0, d0, moved)
            d1, moved = _exchange(spread(steps, at + 1, like), x, y1, d1, moved)
            d2, moved = _exchange(spread(steps, at + 2, like), x, y2, d2, moved)
            d3, moved = _exchange(spread(steps, at + 3, like), x, y3, d3, moved)
            d4, moved = _exchange(spread(steps, at + 4, like), x, y4, d4, moved)
            d5, moved = _exchange(spread(steps, at + 5, like), x, y5, d5, moved)
            store(inputs, row, moved)
        add(outputs, six[0] + lane, d0)
        add(outputs, six[1] + lane, d1)
        add(outputs, six[2] + lane, d2)
        add(outputs, six[3] + lane, d3)
        add(outputs, six[4] + lane, d4)
        add(outputs, six[5] + lane, d5)
        lane += lanes(like)
    return lane


@inline
def _descend_one(
    inputs: Table,
    before: Table,
    outputs: Table,
    six: Six,
    steps: Table,
    change: Table,
    ahead: Ahead,
    lane: int,
    like: Vector,
) -> int:
    """Do as `_descend` does for a single input, but leave that input's step in `change`."""
    pairs = (
        (spread(steps, 0, like), six[0]),
        (spread(steps, 1, like), six[1]),
        (spread(steps, 2, like), six[2]),
        (spread(steps, 3, like), six[3]),
        (spread(steps, 4, like), six[4]),
        (spread(steps, 5, like), six[5]),
    )
    while lane + lanes(like) <= len(change):
        _fetch(inputs, outputs, ahead, lane)
        x, moved = load(before, lane, like), like
        for step, target in pairs:
            y = load(outputs, target + lane, like)
            y, moved = _exchange(step, x, y, y, moved)
            store(outputs, target + lane, y)
        store(change, lane, moved)
        lane += lanes(like)
    return lane


@inline
def _fetch(inputs: Table, outputs: Table, ahead: Ahead, lane: int) -> None:
    """Prefetch one line of the next example's rows. All in one burst would stall the core."""
    if not lane & LANES:
        prefetch(inputs, ahead[1] + lane)
        for target in ahead[0]:
            prefetch(outputs, target + lane)


@inline
def _exchange(step: Vector, x: Vector, y: Vector, y_sum: Vector, x_sum: Vector) -> tuple[Vector, Vector]:
    return y_sum + step * x, x_sum + step * y
