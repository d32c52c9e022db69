"""The bootstrap, which shows the variance of the test items, not that of training. Its seed is fixed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from embedlab.tasks.outcomes import Floats, Mask, Outcomes

Interval = tuple[float, float]

_RESAMPLES = 1000
_AT_A_TIME = 50


class Estimate(NamedTuple):
    """A score, and its value on each resample. Estimates on the same items can be added and subtracted."""

    score: float
    resampled: Floats
    overcounted: Floats  # see Outcomes.overcounted

    @property
    def variance(self) -> float:
        """The variance of the score, or NaN if fewer than two resamples have one."""
        known = self.resampled[~np.isnan(self.resampled)]
        once = float(self.overcounted @ self.overcounted)
        return max(float(known.var(ddof=1)) - 2 * once, once) if len(known) > 1 else np.nan

    @property
    def interval(self) -> Interval | None:
        """The 95% percentile interval, narrowed by whatever was counted too often."""
        variance = self.variance
        if np.isnan(variance):
            return None
        ends = np.nanpercentile(self.resampled, [2.5, 97.5])
        spread = np.nanvar(self.resampled, ddof=1)
        if self.overcounted.any() and variance < spread:
            ends = self.score + (ends - self.score) * np.sqrt(variance / spread)
        return float(ends[0]), float(ends[1])


def weighted_sum(estimates: Sequence[Estimate], weights: Sequence[float] | Floats) -> Estimate:
    """The estimate of a weighted sum of scores on the same items, such as a mean or a difference."""
    score, *arrays = (np.dot(weights, np.array(column)) for column in zip(*estimates, strict=True))
    return Estimate(float(score), *arrays)


def resample(runs: Sequence[Outcomes], chosen: Mask) -> list[Estimate]:
    """An estimate for each run, on the chosen items.

    The draws depend on those items alone, so the estimates of separate calls are paired too.
    """
    units = runs[0].units(chosen)
    scorers = [run.scorer(chosen) for run in runs]
    random = np.random.default_rng(0)
    offsets = units * np.arange(_AT_A_TIME)[:, None]  # so that one bincount counts each resample apart
    with np.errstate(invalid="ignore", divide="ignore"):
        values = [[scorer(np.ones((1, units)))] for scorer in scorers]
        for _ in range(_RESAMPLES // _AT_A_TIME):
            draws = random.integers(units, size=(_AT_A_TIME, units)) + offsets
            times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
            for drawn, scorer in zip(values, scorers, strict=True):
                drawn.append(scorer(times))
    return [
        Estimate(float(drawn[0][0]), np.concatenate(drawn[1:]), run.overcounted(chosen))
        for drawn, run in zip(values, runs, strict=True)
    ]


def estimate(outcomes: Outcomes, chosen: Mask | None = None) -> Estimate:
    """The score and its resamples, on the chosen items or else on all that are covered."""
    return resample([outcomes], outcomes.covered if chosen is None else chosen)[0]


def of_accuracy(outcomes: Outcomes) -> Interval:
    """The interval of items that are right or wrong. Wilson's counts a group of repeats as one trial."""
    trials = outcomes.units(outcomes.covered)
    return at_least_wilson(estimate(outcomes).interval, trials * float(outcomes.values().mean()), trials)


def of_counts(outcomes: Outcomes) -> Interval:
    """The interval of tagged sentences, or Wilson's if every resample agrees."""
    interval = estimate(outcomes).interval
    if interval and interval[0] < interval[1]:
        return interval
    correct, gold, predicted = outcomes.values().sum(axis=0).tolist()
    distinct = outcomes.units(outcomes.covered) / len(outcomes.covered)
    trials = max((gold + predicted) // 2, 1)
    counted = max(round(distinct * trials), 1)
    return at_least_wilson(interval, counted * (correct / trials), counted)


def at_least_wilson(interval: Interval | None, hits: float, trials: int) -> Interval:
    """The interval of a percentage, widened to Wilson's for that many hits in that many trials.

    With no hits, or no misses, every resample agrees, and the bootstrap alone would claim certainty.
    """
    square = float(scipy.special.ndtri(0.975)) ** 2
    reach = (square * (hits * (trials - hits) / trials + square / 4)) ** 0.5
    low = 100 * (hits + square / 2 - reach) / (trials + square) if hits else 0.0
    high = 100 * (hits + square / 2 + reach) / (trials + square) if hits < trials else 100.0
    return (min(low, interval[0]), max(high, interval[1])) if interval else (low, high)
