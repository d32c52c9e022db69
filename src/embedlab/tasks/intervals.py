"""95% intervals. They show the luck of the test items, not that of training. The seed is fixed."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

Interval = tuple[float, float]

_RESAMPLES = 1000
_AT_A_TIME = 50


def bootstrap(items: int, statistic: Callable[[NDArray[np.int64]], NDArray[np.float64]]) -> Interval | None:
    """The percentile interval. `statistic` takes rows of item numbers and gives a value, or NaN, for each."""
    random = np.random.default_rng(0)
    draws = (random.integers(items, size=(_AT_A_TIME, items)) for _ in range(_RESAMPLES // _AT_A_TIME))
    with np.errstate(invalid="ignore", divide="ignore"):
        values = np.concatenate([statistic(draw) for draw in draws])
    if np.isnan(values).all():
        return None
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


def at_least_wilson(interval: Interval | None, hits: int, trials: int) -> Interval:
    """Widen the interval of a percentage to Wilson's.

    With no hits, or no misses, every resample agrees, and the bootstrap alone would claim certainty.
    """
    wilson = binomtest(hits, trials).proportion_ci(method="wilson")
    low, high = 100 * float(wilson.low), 100 * float(wilson.high)
    return (min(low, interval[0]), max(high, interval[1])) if interval else (low, high)
