"""Means over seeds, paired tests and Holm's correction.

A score's variance has two parts. That of the test items comes from the bootstrap. That of training comes from
the spread between seeds, less what the bootstrap has counted already: seeds that differ item by item also
differ a little in their totals. The sum is read against Student's t, with Satterthwaite's degrees of freedom.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from embedlab.results.runs import Run
from embedlab.tasks.intervals import Estimate, Interval, resample, weighted_sum
from embedlab.tasks.outcomes import Mask, Outcomes

LEVEL = 0.05

Replicates = Sequence[Sequence[Run]]
"""Groups of runs that are independent of each other."""


class Summary(NamedTuple):
    score: float
    interval: Interval | None
    spread: float | None  # the standard deviation between replicates

    @property
    def margin(self) -> float | None:
        return (self.interval[1] - self.interval[0]) / 2 if self.interval else None


class Difference(NamedTuple):
    """The first's score less the second's. It is always on items that both cover."""

    points: float
    interval: Interval | None = None
    p: float | None = None
    items: int = 0  # that both cover
    adjusted: float | None = None  # p, after Holm's correction

    @property
    def significant(self) -> bool:
        return self.adjusted is not None and self.adjusted < LEVEL

    def reversed(self) -> "Difference":
        interval = self.interval and (-self.interval[1], -self.interval[0])
        return self._replace(points=-self.points, interval=interval)


class _Variance(NamedTuple):
    variance: float
    mean_square: float  # the estimate that it follows from, which has these degrees of freedom
    freedom: float


def summarise(replicates: Replicates) -> Summary:
    means = [float(np.mean([run.result.score or 0 for run in group])) for group in replicates]
    score, results = float(np.mean(means)), [run.result for group in replicates for run in group]
    spread = float(np.std(means, ddof=1)) if len(means) > 1 else None
    if not all(result.ci95 for result in results):
        return Summary(score, None, spread)
    low, high = np.mean([result.ci95 or [] for result in results], axis=0).tolist()
    if high - low < 1e-9 and not spread:  # a perfect correlation, which every resample repeats
        return Summary(score, None, spread)
    if spread is None:
        return Summary(score, (low, high), None)

    between = spread**2 / len(means)
    parts = [
        _Variance(((high - low) / 2 / scipy.special.ndtri(0.975)) ** 2, 0, 1),
        _Variance(between, between, len(means) - 1),
    ]
    if (chosen := _shared(replicates)) is not None:
        mean, training = Sampler().mean(replicates, chosen)
        if mean.variance > 0:  # else every resample agrees, and the runs' own intervals say more
            parts = [_of_items(mean, replicates, chosen), training]
    error, freedom = _combined(parts)
    reach = float(scipy.special.stdtrit(freedom, 0.975)) * error
    return Summary(score, (max(score - reach, _lowest(replicates)), min(score + reach, 100.0)), spread)


class Sampler:
    """Remembers its resamples, since a cell is compared with many others on the same items."""

    def __init__(self) -> None:
        self._means: dict[tuple[Run, bytes], tuple[Estimate, _Variance]] = {}

    def mean(self, replicates: Replicates, chosen: Mask) -> tuple[Estimate, _Variance]:
        key = replicates[0][0], chosen.tobytes()
        if key not in self._means:
            each = iter(resample(_outcomes(replicates), chosen))
            groups = [_mean([next(each) for _ in group]) for group in replicates]
            mean, count, training = _mean(groups), len(groups), _Variance(0, 0, 1)
            if count > 1:
                between = float(np.var([group.score for group in groups], ddof=1)) / count
                counted = sum(weighted_sum([group, mean], [1, -1]).variance for group in groups)
                left = between - counted / (count - 1) / count
                training = _Variance(left, between, count - 1) if left > 0 else training
            self._means[key] = mean, training
        return self._means[key]

    def compare(self, first: Replicates, second: Replicates) -> Difference | None:
        """On the items that all their runs cover. None if those give no difference, or are not known."""
        both = [*first, *second]
        if (chosen := _shared(both)) is None:
            return _of_whole_scores(first, second)
        (one, its_variance), (other, their_variance) = self.mean(first, chosen), self.mean(second, chosen)
        gap = weighted_sum([one, other], [1, -1])
        if np.isnan(gap.score) or np.isnan(gap.variance):
            return _of_whole_scores(first, second)
        error, freedom = _combined([_of_items(gap, both, chosen), its_variance, their_variance])
        reach = float(scipy.special.stdtrit(freedom, 0.975)) * error
        if error > 1e-9:
            p, widest = 2 * float(scipy.special.stdtr(freedom, -abs(gap.score) / error)), 100 - _lowest(both)
            interval = max(gap.score - reach, -widest), min(gap.score + reach, widest)
        else:  # every resample agrees, which is no measure of how sure it is
            p, interval = float(abs(gap.score) < 1e-9), None
        # If they differ on n independent items, even a clean sweep of those has the chance 2 / 2^n.
        outcomes = _outcomes(both)
        values = np.stack([outcome.values() for outcome in outcomes])
        differing = outcomes[0].independent(chosen & (values != values[0]).any(axis=(0, 2)))
        return Difference(gap.score, interval, min(max(p, 2.0 ** (1 - differing)), 1.0), int(chosen.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in adjusted]


def scored_share(replicates: Replicates) -> float:
    """Of the test items, in the run with the fewest. Tagging and text tasks leave none out."""
    results = [run.result for group in replicates for run in group]
    return min(
        1.0 if {"tagger", "pooling"} & result.details.keys() else result.coverage for result in results
    )


def _of_whole_scores(first: Replicates, second: Replicates) -> Difference | None:
    whole = scored_share([*first, *second]) == 1
    return Difference(summarise(first).score - summarise(second).score) if whole else None


def _lowest(replicates: Replicates) -> float:
    return -100.0 if replicates[0][0].result.metric == "spearman" else 0.0


def _outcomes(replicates: Replicates) -> list[Outcomes]:
    return [run.outcomes for group in replicates for run in group if run.outcomes]


def _shared(replicates: Replicates) -> Mask | None:
    """None if some run has no outcomes, or too few items are left to resample."""
    outcomes = _outcomes(replicates)
    if len(outcomes) < sum(map(len, replicates)) or len({len(outcome.covered) for outcome in outcomes}) > 1:
        return None
    chosen: Mask = np.logical_and.reduce([outcome.covered for outcome in outcomes])
    return chosen if chosen.sum() > 2 else None


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    return weighted_sum(estimates, np.full(len(estimates), 1 / len(estimates)))


def _of_items(estimate: Estimate, replicates: Replicates, chosen: Mask) -> _Variance:
    """The bootstrap's variance is that of a sample about its own mean, and so short by 1 in `units`."""
    units = max(_outcomes(replicates)[0].units(chosen), 2)
    variance = estimate.variance * units / (units - 1)
    return _Variance(variance, variance, units - 1)


def _combined(parts: Sequence[_Variance]) -> tuple[float, float]:
    """The standard error, and its degrees of freedom."""
    variance = sum(part.variance for part in parts)
    doubt = sum(part.mean_square**2 / part.freedom for part in parts)
    return variance**0.5, max(variance**2 / doubt, 1.0) if doubt else 1e9
