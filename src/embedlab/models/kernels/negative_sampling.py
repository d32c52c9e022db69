"""The update that skip-gram, CBOW and the dependency model share.

An example is a row of `sources` (input ids, filled up with -1) and a row of `targets` (output ids:
the positive, then negatives, with -1 for none). Its loss is the sum, over each input x and each
target y, of -log sigmoid(x.y) for the positive and -log sigmoid(-x.y) for a negative. Its rows take one step
down the gradient of that loss, and then the next example starts.

Targets are taken six at a time, which with their six steps is what fits in the registers of AVX2.
"""

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import Ids
from embedlab.jit import inline, kernel, prefetch
from embedlab.models.kernels.tables import Table
from embedlab.simd import (
    LANES,
    Vector,
    absolute,
    copysign,
    fold,
    fold_halves,
    load,
    minimum,
    splat,
    spread,
    store,
    total,
)

_GROUP = 6
Offsets = NDArray[np.int64]
Six = tuple[int, int, int, int, int, int]
Ahead = tuple[Offsets, int]  # the offsets of the next example's targets, and of one input


@kernel
def update(
    inputs: Table, outputs: Table, sources: Ids, targets: Ids, rate: float, average: bool
) -> tuple[float, int]:
    """Train on the examples in turn. Returns their summed loss and the number of predictions made.

    With `average` (CBOW), an example's one input is the mean of its sources, and each source takes the whole
    of that input's step.
    """
    width, most = inputs.shape[1], sources.shape[1]
    groups = (targets.shape[1] + _GROUP - 1) // _GROUP
    rows = np.empty(most, np.int64)
    columns, coming = np.empty(groups * _GROUP, np.int64), np.empty(groups * _GROUP, np.int64)
    signs = np.zeros(groups * LANES, np.float32)  # -1 for the positive, 1 for a negative, 0 for none
    steps = np.empty(groups * most * LANES, np.float32)
    x = np.empty((most, width), np.float32)  # the example's inputs as they were when it began
    change = np.empty((1, width), np.float32)

    loss, predictions = 0.0, 0
    for example in range(len(sources)):
        following = min(example + 1, len(sources) - 1)
        count = 0
        for column in range(most):
            rows[column] = sources[example, column] * width
            count += sources[example, column] >= 0
        for column in range(len(columns)):
            target = targets[example, column] if column < targets.shape[1] else -1
            # An empty slot points at the positive's row, and adds zero to it.
            columns[column] = (target if target >= 0 else targets[example, 0]) * width
            coming[column] = targets[following, min(column, targets.shape[1] - 1)] * width
            signs[column // _GROUP * LANES + column % _GROUP] = target >= 0
        signs[0] = -1
        # The input row to fetch ahead. Of a window's, only that of the word about to enter it is cold.
        entering = (
            targets[min(following + most // 2, len(sources) - 1), 0] if most > 1 else sources[following, 0]
        )
        ahead = coming, entering * width

        size = 1 if average else count
        if average:
            _mean(inputs, rows, count, x)
        for group in range(groups):
            for index in range(size):
                table, row = (x, 0) if average else (inputs, rows[index])
                scores = _scores(table, row, outputs, _six(columns, group), x, index * width)
                store(steps, (group * size + index) * LANES, scores)
            loss += _to_steps(steps, size, group, load(signs, group * LANES), rate)
        for group in range(groups):
            if size == 1:
                _descend_one(inputs, x, outputs, columns, group, steps, change, ahead)
                for index in range(count):
                    row = rows[index]
                    for lane in range(0, width, LANES):
                        _add(inputs, row + lane, load(change, lane))
            else:
                _descend(inputs, rows, size, x, outputs, columns, group, steps, ahead)
        predictions += size
    return loss, predictions


@inline
def _six(columns: Offsets, group: int) -> Six:
    at = group * _GROUP
    return columns[at], columns[at + 1], columns[at + 2], columns[at + 3], columns[at + 4], columns[at + 5]


@inline
def _scores(inputs: Table, row: int, outputs: Table, six: Six, copy: Table, copy_row: int) -> Vector:
    """An input's products with six targets. The input is copied on the way."""
    s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
    for lane in range(0, inputs.shape[1], LANES):
        x = load(inputs, row + lane)
        store(copy, copy_row + lane, x)
        s0 += x * load(outputs, six[0] + lane)
        s1 += x * load(outputs, six[1] + lane)
        s2 += x * load(outputs, six[2] + lane)
        s3 += x * load(outputs, six[3] + lane)
        s4 += x * load(outputs, six[4] + lane)
        s5 += x * load(outputs, six[5] + lane)
    return fold_halves(fold(fold(s0, s1), fold(s2, s3)), fold(fold(s4, s5), splat(0)))


@inline
def _to_steps(scores: Table, count: int, group: int, signs: Vector, rate: float) -> float:
    """Replace each score by -rate times the loss's slope there, and return the loss."""
    loss = splat(0)
    for index in range(group * count, (group + 1) * count):
        sigmoid, losses = logistic(load(scores, index * LANES) * signs)
        store(scores, index * LANES, sigmoid * (signs * splat(-rate)))
        loss += losses
    return total(loss * absolute(signs))  # type: ignore[no-any-return]


@inline
def logistic(error: Vector) -> tuple[Vector, Vector]:
    """Its sigmoid, and -log sigmoid(-error)."""
    size = absolute(error)
    small = _exp_of_minus(size)
    sigmoid = splat(0.5) + copysign(splat(1) / (splat(1) + small) - splat(0.5), error)
    return sigmoid, (error + size) * splat(0.5) + _log1p(small)


@inline
def _exp_of_minus(x: Vector) -> Vector:
    """For x >= 0, within 1e-5: a short series for exp(-x/32), squared five times."""
    y = minimum(x, splat(20)) * splat(-1 / 32)
    square = y * y
    y = (splat(1) + y) + square * ((splat(1 / 2) + y * splat(1 / 6)) + square * splat(1 / 24))
    for _ in range(5):
        y = y * y
    return y


@inline
def _log1p(x: Vector) -> Vector:
    """For x in [0, 1], within 1e-5: the series of 2 artanh(x / (2 + x))."""
    z = x / (splat(2) + x)
    q = z * z
    return z * (splat(2) + q * (splat(2 / 3) + q * (splat(2 / 5) + q * (splat(2 / 7) + q * splat(2 / 9)))))


@inline
def _descend(
    inputs: Table,
    rows: Offsets,
    count: int,
    before: Table,
    outputs: Table,
    columns: Offsets,
    group: int,
    steps: Table,
    ahead: Ahead,
) -> None:
    """x += sum of step * y over the six targets, and y += sum of step * x over the inputs, in one pass."""
    width = inputs.shape[1]
    t0, t1, t2, t3, t4, t5 = _six(columns, group)
    for lane in range(0, width, LANES):
        _fetch(inputs, outputs, ahead, group, lane)
        y0, y1, y2 = load(outputs, t0 + lane), load(outputs, t1 + lane), load(outputs, t2 + lane)
        y3, y4, y5 = load(outputs, t3 + lane), load(outputs, t4 + lane), load(outputs, t5 + lane)
        d0 = d1 = d2 = d3 = d4 = d5 = splat(0)
        for index in range(count):
            at = (group * count + index) * LANES
            x, moved = load(before, index * width + lane), load(inputs, rows[index] + lane)
            d0, moved = _exchange(spread(steps, at), x, y0, d0, moved)
            d1, moved = _exchange(spread(steps, at + 1), x, y1, d1, moved)
            d2, moved = _exchange(spread(steps, at + 2), x, y2, d2, moved)
            d3, moved = _exchange(spread(steps, at + 3), x, y3, d3, moved)
            d4, moved = _exchange(spread(steps, at + 4), x, y4, d4, moved)
            d5, moved = _exchange(spread(steps, at + 5), x, y5, d5, moved)
            store(inputs, rows[index] + lane, moved)
        _add(outputs, t0 + lane, d0)
        _add(outputs, t1 + lane, d1)
        _add(outputs, t2 + lane, d2)
        _add(outputs, t3 + lane, d3)
        _add(outputs, t4 + lane, d4)
        _add(outputs, t5 + lane, d5)


@inline
def _descend_one(
    inputs: Table,
    before: Table,
    outputs: Table,
    columns: Offsets,
    group: int,
    steps: Table,
    change: Table,
    ahead: Ahead,
) -> None:
    """The same for a single input, whose step is left in `change`."""
    six, at = _six(columns, group), group * LANES
    g0, g1, g2 = spread(steps, at), spread(steps, at + 1), spread(steps, at + 2)
    g3, g4, g5 = spread(steps, at + 3), spread(steps, at + 4), spread(steps, at + 5)
    for lane in range(0, inputs.shape[1], LANES):
        _fetch(inputs, outputs, ahead, group, lane)
        x, moved = load(before, lane), splat(0)
        for step, target in (
            (g0, six[0]),
            (g1, six[1]),
            (g2, six[2]),
            (g3, six[3]),
            (g4, six[4]),
            (g5, six[5]),
        ):
            y = load(outputs, target + lane)
            y, moved = _exchange(step, x, y, y, moved)
            store(outputs, target + lane, y)
        store(change, lane, moved)


@inline
def _fetch(inputs: Table, outputs: Table, ahead: Ahead, group: int, lane: int) -> None:
    """Prefetches go between the arithmetic: in one burst, they would fill the queue and stall the core."""
    if lane % (2 * LANES) == 0:
        prefetch(inputs, ahead[1] + lane)
        for target in _six(ahead[0], group):
            prefetch(outputs, target + lane)


@inline
def _exchange(step: Vector, x: Vector, y: Vector, y_sum: Vector, x_sum: Vector) -> tuple[Vector, Vector]:
    return y_sum + step * x, x_sum + step * y


@inline
def _add(table: Table, offset: int, change: Vector) -> None:
    store(table, offset, load(table, offset) + change)


@inline
def _mean(inputs: Table, rows: Offsets, count: int, out: Table) -> None:
    share = splat(1 / count)
    for lane in range(0, inputs.shape[1], LANES):
        store(out, lane, share * load(inputs, rows[0] + lane))
    for index in range(1, count):
        row = rows[index]
        for lane in range(0, inputs.shape[1], LANES):
            _add(out, lane, share * load(inputs, row + lane))
