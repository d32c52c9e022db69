"""SplitMix64, for kernels: a hash, and over a counter that advances by STEP, a stream of random bits."""

import numpy as np

from embedlab.native.jit import inline

STEP = np.uint64(0x9E3779B97F4A7C15)

_HALF = np.uint64(32)


@inline
def mix(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inline
def below(bits: np.uint64, limit: int) -> int:
    """The high half of `bits` as a number in [0, limit)."""
    return np.int64(((bits >> _HALF) * np.uint64(limit)) >> _HALF)  # type: ignore[return-value]
