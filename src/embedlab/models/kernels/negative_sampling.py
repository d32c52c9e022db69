"""The update that skip-gram, CBOW and the dependency model share.

An example is a row of `sources` (ids in the input table, filled up with -1) and a row of `targets` (ids in the
output table: the positive, then negatives, with -1 for none). Its loss is the sum, over each input x and each
target y, of -log sigmoid(x.y) for the positive and -log sigmoid(-x.y) for a negative. Its rows take one step
down the gradient of that loss, and then the next example starts.

Targets are taken six at a time, which with their six steps is what fits in the registers of AVX2.
"""

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import Ids
from embedlab.jit import inline, kernel
from embedlab.models.kernels.simd import (
    LANES,
    Vector,
    absolute,
    copysign,
    fold,
    fold_halves,
    load,
    minimum,
    splat,
    store,
    total,
)
from embedlab.models.kernels.tables import Table, prefetch_row

_GROUP = 6
Offsets = NDArray[np.int64]


@kernel
def update(
    inputs: Table, outputs: Table, sources: Ids, targets: Ids, rate: float, average: bool
) -> tuple[float, int]:
    """Train on the examples in turn. Returns their summed loss and the number of predictions made.

    With `average` (CBOW), an example's one input is the mean of its sources, and each source takes the whole
    of that input's step.
    """
    width = inputs.shape[1]
    groups = (targets.shape[1] + _GROUP - 1) // _GROUP
    rows = np.empty(sources.shape[1], np.int64)
    columns = np.empty(groups * _GROUP, np.int64)
    signs = np.empty(groups * LANES, np.float32)  # -1 for the positive, 1 for a negative, 0 for none
    steps = np.empty(groups * sources.shape[1] * LANES, np.float32)
    means, mean_rows = np.empty((2, width), np.float32), np.empty(1, np.int64)
    mean_rows[0] = 0
    for lane in range(len(signs)):
        signs[lane] = 0

    loss, predictions = 0.0, 0
    for example in range(len(sources)):
        if example + 1 < len(sources):
            _prefetch_example(inputs, outputs, sources, targets, example + 1)
        count = 0
        for column in range(sources.shape[1]):
            rows[column] = sources[example, column] * width
            count += sources[example, column] >= 0
        for column in range(len(columns)):
            target = targets[example, column] if column < targets.shape[1] else -1
            # An empty slot points at the positive's row, and adds zero to it.
            columns[column] = (target if target >= 0 else targets[example, 0]) * width
            signs[column // _GROUP * LANES + column % _GROUP] = target >= 0
        signs[0] = -1

        if average:
            _mean(inputs, rows, count, means)
        table, places, size = (means, mean_rows, 1) if average else (inputs, rows, count)
        for group in range(groups):
            _scores(table, places, size, outputs, columns, group, steps)
            loss += _to_steps(steps, size, group, load(signs, group * LANES), rate)
        for group in range(groups):
            _descend(table, places, size, outputs, columns, group, steps)
        if average:
            _spread(inputs, rows, count, means)
        predictions += size
    return loss, predictions


@inline
def _prefetch_example(inputs: Table, outputs: Table, sources: Ids, targets: Ids, example: int) -> None:
    for column in range(targets.shape[1]):
        prefetch_row(outputs, max(targets[example, column], 0))
    for column in range(sources.shape[1]):
        if sources[example, column] < 0:
            break
        prefetch_row(inputs, sources[example, column])


@inline
def _six(columns: Offsets, group: int) -> tuple[int, int, int, int, int, int]:
    at = group * _GROUP
    return columns[at], columns[at + 1], columns[at + 2], columns[at + 3], columns[at + 4], columns[at + 5]


@inline
def _scores(
    inputs: Table, rows: Offsets, count: int, outputs: Table, columns: Offsets, group: int, out: Table
) -> None:
    """One vector of `out` for each input: its products with the six targets."""
    t0, t1, t2, t3, t4, t5 = _six(columns, group)
    for index in range(count):
        row = rows[index]
        s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
        for lane in range(0, inputs.shape[1], LANES):
            x = load(inputs, row + lane)
            s0 += x * load(outputs, t0 + lane)
            s1 += x * load(outputs, t1 + lane)
            s2 += x * load(outputs, t2 + lane)
            s3 += x * load(outputs, t3 + lane)
            s4 += x * load(outputs, t4 + lane)
            s5 += x * load(outputs, t5 + lane)
        sums = fold_halves(fold(fold(s0, s1), fold(s2, s3)), fold(fold(s4, s5), splat(0)))
        store(out, (group * count + index) * LANES, sums)


@inline
def _to_steps(scores: Table, count: int, group: int, signs: Vector, rate: float) -> float:
    """Replace each score by -rate times the loss's slope there, and return the loss."""
    loss = splat(0)
    for index in range(group * count, (group + 1) * count):
        error = load(scores, index * LANES) * signs
        size = absolute(error)
        small = _exp_of_minus(size)
        sigmoid = splat(0.5) + copysign(splat(1) / (splat(1) + small) - splat(0.5), error)
        store(scores, index * LANES, sigmoid * (signs * splat(-rate)))
        loss += (error + size) * splat(0.5) + _log1p(small)
    return total(loss * absolute(signs))  # type: ignore[no-any-return]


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
    inputs: Table, rows: Offsets, count: int, outputs: Table, columns: Offsets, group: int, steps: Table
) -> None:
    """x += sum of step * y over the six targets, and y += sum of step * x over the inputs, in one pass."""
    t0, t1, t2, t3, t4, t5 = _six(columns, group)
    for lane in range(0, inputs.shape[1], LANES):
        y0, y1, y2 = load(outputs, t0 + lane), load(outputs, t1 + lane), load(outputs, t2 + lane)
        y3, y4, y5 = load(outputs, t3 + lane), load(outputs, t4 + lane), load(outputs, t5 + lane)
        d0 = d1 = d2 = d3 = d4 = d5 = splat(0)
        for index in range(count):
            at = np.uint64((group * count + index) * LANES)
            x = moved = load(inputs, rows[index] + lane)
            d0, moved = _exchange(steps[at], x, y0, d0, moved)
            d1, moved = _exchange(steps[at + np.uint64(1)], x, y1, d1, moved)
            d2, moved = _exchange(steps[at + np.uint64(2)], x, y2, d2, moved)
            d3, moved = _exchange(steps[at + np.uint64(3)], x, y3, d3, moved)
            d4, moved = _exchange(steps[at + np.uint64(4)], x, y4, d4, moved)
            d5, moved = _exchange(steps[at + np.uint64(5)], x, y5, d5, moved)
            store(inputs, rows[index] + lane, moved)
        _add(outputs, t0 + lane, d0)
        _add(outputs, t1 + lane, d1)
        _add(outputs, t2 + lane, d2)
        _add(outputs, t3 + lane, d3)
        _add(outputs, t4 + lane, d4)
        _add(outputs, t5 + lane, d5)


@inline
def _exchange(step: float, x: Vector, y: Vector, y_change: Vector, x_moved: Vector) -> tuple[Vector, Vector]:
    return y_change + splat(step) * x, x_moved + splat(step) * y


@inline
def _add(table: Table, offset: int, change: Vector) -> None:
    store(table, offset, load(table, offset) + change)


@inline
def _mean(inputs: Table, rows: Offsets, count: int, means: Table) -> None:
    """Into both rows of `means`: the first is trained, and the second remembers where it began."""
    width = inputs.shape[1]
    for lane in range(0, width, LANES):
        mean = splat(0)
        for index in range(count):
            mean += load(inputs, rows[index] + lane)
        mean = mean * splat(1 / count)
        store(means, lane, mean)
        store(means, width + lane, mean)


@inline
def _spread(inputs: Table, rows: Offsets, count: int, means: Table) -> None:
    width = inputs.shape[1]
    for lane in range(0, width, LANES):
        change = load(means, lane) - load(means, width + lane)
        for index in range(count):
            _add(inputs, rows[index] + lane, change)
