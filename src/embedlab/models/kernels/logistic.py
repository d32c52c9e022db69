"""The sigmoid and its loss, on eight scores at once."""

from embedlab.native.jit import inline
from embedlab.native.simd import Vector, absolute, copysign, minimum, splat


@inline
def logistic(error: Vector) -> tuple[Vector, Vector]:
    """Return sigmoid(error), and the loss -log sigmoid(-error)."""
    size = absolute(error)
    small = _exp_of_minus(size)
    sigmoid = splat(0.5) + copysign(splat(1) / (splat(1) + small) - splat(0.5), error)
    return sigmoid, (error + size) * splat(0.5) + _log1p(small)


@inline
def _exp_of_minus(x: Vector) -> Vector:
    """exp(-x) for x >= 0, within 1e-5: a short series for exp(-x/32), squared five times."""
    y = minimum(x, splat(20)) * splat(-1 / 32)
    square = y * y
    y = (splat(1) + y) + square * ((splat(1 / 2) + y * splat(1 / 6)) + square * splat(1 / 24))
    for _ in range(5):
        y = y * y
    return y


@inline
def _log1p(x: Vector) -> Vector:
    """log(1 + x) for x in [0, 1], within 1e-5: the series of 2 artanh(x / (2 + x))."""
    z = x / (splat(2) + x)
    q = z * z
    return z * (splat(2) + q * (splat(2 / 3) + q * (splat(2 / 5) + q * (splat(2 / 7) + q * splat(2 / 9)))))
