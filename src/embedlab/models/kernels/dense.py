"""What lies between the matrix products of a step of CSLM or the tagger."""

import numpy as np
from numpy.typing import NDArray

from embedlab.models.kernels.tables import Table
from embedlab.native.jit import borrowing, inline, kernel

Places = NDArray[np.int64]
Floats = NDArray[np.float32]

_ONE, _ZERO = np.float32(1), np.float32(0)


@kernel
def distinct(ids: Places, seen: Places) -> tuple[Places, Places]:
    """The ids without repeats, and each one's place among those. `seen` has -1 for every id, and keeps it."""
    found, places, count = np.empty(len(ids), np.int64), np.empty(len(ids), np.int64), 0
    for index in range(len(ids)):
        if seen[ids[index]] < 0:
            found[count], seen[ids[index]] = ids[index], count
            count += 1
        places[index] = seen[ids[index]]
    for index in range(count):
        seen[found[index]] = -1
    return found[:count], places


@borrowing
def gather(out: Table, column: int, rows: Table, places: Places, adds: bool) -> None:
    """out[:, column:...] = rows[places], or +="""
    for index in range(len(places)):
        into, row = out[index, column:], rows[places[index]]
        for lane in range(len(row)):
            into[lane] = row[lane] + into[lane] if adds else row[lane]


@borrowing
def scatter(out: Table, places: Places, rows: Table, column: int) -> None:
    """Each row of `out` becomes the sum of the rows[:, column:...] with that place, which `distinct` gave."""
    begun = 0
    for index in range(len(places)):
        into, row, adds = out[places[index]], rows[index, column:], places[index] < begun
        for lane in range(len(into)):
            into[lane] = row[lane] + into[lane] if adds else row[lane]
        begun += not adds


@borrowing
def activate(values: Table, bias: Floats, is_tanh: bool) -> None:
    """Add the bias, and take tanh, or else relu. A NaN stays one."""
    for index in range(len(values)):
        row = values[index]
        for lane in range(len(row) if is_tanh else 0):
            row[lane] = _tanh(row[lane] + bias[lane])
        for lane in range(0 if is_tanh else len(row)):
            value = row[lane] + bias[lane]
            row[lane] = _ZERO if value < 0 else value


@borrowing
def before_activation(slopes: Table, values: Table, is_tanh: bool) -> None:
    """The slopes go back through the activation that gave the values."""
    for index in range(len(slopes)):
        slope, value = slopes[index], values[index]
        for lane in range(len(slope)):
            slope[lane] *= _ONE - value[lane] * value[lane] if is_tanh else np.float32(value[lane] > 0)


@inline
def _tanh(x: np.float32) -> np.float32:
    """Within 3e-7: Lambert's continued fraction for a half of x, then the formula for a double angle."""
    x = np.float32(9) if x > 9 else np.float32(-9) if x < -9 else x
    half = x * np.float32(0.5)
    q = half * half
    above = (
        ((np.float32(55) * q + np.float32(25740)) * q + np.float32(2837835)) * q + np.float32(91891800)
    ) * q
    below = (((q + np.float32(1485)) * q + np.float32(315315)) * q + np.float32(18918900)) * q + np.float32(
        310134825
    )
    t = half * (above + np.float32(654729075)) / (below * q + np.float32(654729075))
    return (t + t) / (_ONE + t * t)
