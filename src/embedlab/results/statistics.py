"""Means over seeds, paired tests and Holm's correction.

A score's variance has two parts. That of the test items comes from the bootstrap. That of training comes from
the spread between seeds, less what the bootstrap has counted already: seeds that differ item by item also
differ a little in their totals. The sum is read against Student's t, with Satterthwaite's degrees of freedom.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import scipy

from embedlab.results.result import Result
from embedlab.results.runs import Run
from embedlab.tasks.intervals import Estimate, Interval, resample, weighted_sum
from embedlab.tasks.outcomes import Mask, Outcomes

LEVEL = 0.05  # of significance
TIE = 1e-9  # points; a smaller difference or error is rounding

Replicates = Sequence[Sequence[Run]]
"""Groups of runs that are independent of each other."""


class Summary(NamedTuple):
    """The mean score of a cell's runs, with its 95% interval."""

    score: float
    interval: Interval | None
    spread: float | None  # the standard deviation between replicates

    @property
    def margin(self) -> float | None:
        """Half the width of the interval."""
        return (self.interval[1] - self.interval[0]) / 2 if self.interval else None


class Difference(NamedTuple):
    """One row's score less another's, on the items that both cover."""

    points: float
    interval: Interval | None = None
    p: float | None = None
    items: int = 0  # that both cover
    adjusted: float | None = None  # p, after Holm's correction

    @property
    def significant(self) -> bool:
        return self.adjusted is not None and self.adjusted < LEVEL

    @property
    def is_win(self) -> bool:
        """Whether the one row is significantly above the other."""
        return self.significant and self.points > 0

    def reversed(self) -> "Difference":
        """The other row's score less the one's."""
        interval = (-self.interval[1], -self.interval[0]) if self.interval else None
        return self._replace(points=-self.points, interval=interval)


class _Variance(NamedTuple):
    """One part of a score's variance, with what Satterthwaite's formula needs to know of it."""

    variance: float
    mean_square: float = 0  # the estimate that the variance follows from
    freedom: float = 1  # the degrees of freedom of that estimate


def summarise(replicates: Replicates) -> Summary:
    """The mean over replicates, with an interval that counts both the test items and the seeds."""
    means = [float(np.mean([run.result.score or 0 for run in group])) for group in replicates]
    score = float(np.mean(means))
    spread = float(np.std(means, ddof=1)) if len(means) > 1 else None
    results = [run.result for group in replicates for run in group]
    if not all(result.ci95 for result in results):
        return Summary(score, None, spread)
    low, high = np.mean([result.ci95 or [] for result in results], axis=0).tolist()
    if high - low < TIE and not spread:  # a perfect correlation, which every resample repeats
        return Summary(score, None, spread)
    if spread is None:
        return Summary(score, (low, high), None)

    between = spread**2 / len(means)
    parts = [
        _Variance(((high - low) / 2 / scipy.special.ndtri(0.975)) ** 2),
        _Variance(between, between, len(means) - 1),
    ]
    chosen = _shared_items(replicates)
    if chosen is not None:
        mean, training = Sampler().mean(replicates, chosen)
        if mean.variance > 0:  # else every resample agrees, and the runs' own intervals say more
            parts = [_item_variance(mean, replicates, chosen), training]
    error, freedom = _standard_error(parts)
    margin = _margin(error, freedom)
    return Summary(
        score, (max(score - margin, _lowest_score(replicates)), min(score + margin, 100.0)), spread
    )


class Sampler:
    """Paired tests that share their resamples, since a cell is compared with many on the same items."""

    def __init__(self) -> None:
        self._means: dict[tuple[Run, bytes], tuple[Estimate, _Variance]] = {}

    def mean(self, replicates: Replicates, chosen: Mask) -> tuple[Estimate, _Variance]:
        """The mean estimate of the replicates on the chosen items, and the variance of their training."""
        key = replicates[0][0], chosen.tobytes()
        if key not in self._means:
            of_runs = iter(resample(_outcomes(replicates), chosen))
            of_groups = [_mean(list(islice(of_runs, len(group)))) for group in replicates]
            mean = _mean(of_groups)
            self._means[key] = mean, _training_variance(of_groups, mean)
        return self._means[key]

    def compare(self, first: Replicates, second: Replicates) -> Difference | None:
        """The first's score less the second's, tested on the items that all of their runs cover.

        Where that cannot be done, two scores on all items still give an untested difference, and others None.
        """
        both = [*first, *second]
        chosen = _shared_items(both)
        if chosen is None:
            return _untested_difference(first, second)
        first_mean, first_training = self.mean(first, chosen)
        second_mean, second_training = self.mean(second, chosen)
        gap = weighted_sum([first_mean, second_mean], [1, -1])
        if np.isnan(gap.score) or np.isnan(gap.variance):
            return _untested_difference(first, second)

        error, freedom = _standard_error([_item_variance(gap, both, chosen), first_training, second_training])
        if error > TIE:
            p = 2 * float(scipy.special.stdtr(freedom, -abs(gap.score) / error))
            margin = _margin(error, freedom)
            widest = 100 - _lowest_score(both)
            interval = max(gap.score - margin, -widest), min(gap.score + margin, widest)
        else:  # every resample agrees, which is no measure of how sure the difference is
            p = 1.0 if abs(gap.score) < TIE else 0.0
            interval = None
        p = min(max(p, _least_p(_outcomes(both), chosen)), 1.0)
        return Difference(gap.score, interval, p, int(chosen.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values after Holm's correction for multiple comparisons, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in adjusted]


def scored_share(replicates: Replicates) -> float:
    """The share of the test items that were scored, in the run with the fewest."""
    return min(_scored_share(run.result) for group in replicates for run in group)


def _scored_share(result: Result) -> float:
    """The coverage of a result, or 1 for a tagger or for pooled texts, which leave no item out."""
    return 1.0 if {"tagger", "pooling"} & result.details.keys() else result.coverage


def _untested_difference(first: Replicates, second: Replicates) -> Difference | None:
    if scored_share([*first, *second]) != 1:
        return None
    return Difference(summarise(first).score - summarise(second).score)


def _least_p(outcomes: Sequence[Outcomes], chosen: Mask) -> float:
    """The sign test's bound: of runs that differ on n independent items, one wins all with chance 2 / 2^n."""
    values = np.stack([own.values() for own in outcomes])
    differing = chosen & (values != values[0]).any(axis=(0, 2))
    return 2.0 ** (1 - outcomes[0].independent(differing))


def _lowest_score(replicates: Replicates) -> float:
    return -100.0 if replicates[0][0].result.metric == "spearman" else 0.0


def _outcomes(replicates: Replicates) -> list[Outcomes]:
    return [run.outcomes for group in replicates for run in group if run.outcomes]


def _shared_items(replicates: Replicates) -> Mask | None:
    """The items that every run covers, or None if a run has no outcomes or too few are left to resample."""
    outcomes = _outcomes(replicates)
    if len(outcomes) < sum(map(len, replicates)) or len({len(outcome.covered) for outcome in outcomes}) > 1:
        return None
    chosen: Mask = np.logical_and.reduce([outcome.covered for outcome in outcomes])
    return chosen if chosen.sum() > 2 else None


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    return weighted_sum(estimates, np.full(len(estimates), 1 / len(estimates)))


def _item_variance(estimate: Estimate, replicates: Replicates, chosen: Mask) -> _Variance:
    """The variance that comes from the test items: the bootstrap's, with Bessel's correction."""
    units = max(_outcomes(replicates)[0].units(chosen), 2)
    variance = estimate.variance * units / (units - 1)
    return _Variance(variance, variance, units - 1)


def _training_variance(groups: Sequence[Estimate], mean: Estimate) -> _Variance:
    """The variance of the mean between seeds, less the part of it that the bootstrap has counted."""
    count = len(groups)
    if count == 1:
        return _Variance(0)
    between = float(np.var([group.score for group in groups], ddof=1)) / count
    counted = sum(weighted_sum([group, mean], [1, -1]).variance for group in groups)
    left = between - counted / (count - 1) / count
    return _Variance(left, between, count - 1) if left > 0 else _Variance(0)


def _standard_error(parts: Sequence[_Variance]) -> tuple[float, float]:
    """The standard error that the parts give together, and Satterthwaite's degrees of freedom for it."""
    variance = sum(part.variance for part in parts)
    denominator = sum(part.mean_square**2 / part.freedom for part in parts)
    freedom = max(variance**2 / denominator, 1.0) if denominator else 1e9
    return variance**0.5, freedom


def _margin(error: float, freedom: float) -> float:
    """Half the width of the 95% interval, by Student's t."""
    return float(scipy.special.stdtrit(freedom, 0.975)) * error
