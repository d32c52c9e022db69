"""Where the marks of each plot go, in percent of its frame, so that the page can give it any width."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from embedlab.report import wording
from embedlab.results.grid import Column, Grid, Row
from embedlab.results.standings import Ranking, Standings
from embedlab.system.runtime import Point

_MOST_POINTS = 120  # of a curve
_ROUND_TIMES = (
    0.1,
    0.3,
    1,
    3,
    10,
    30,
    120,
    300,
    600,
    1800,
    3600,
    10_800,
    36_000,
    108_000,
    360_000,
)  # seconds
_MOST_TIME_TICKS = 3

XY = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """A linear scale from `start` to `stop`, with a label at some values."""

    start: float
    stop: float
    labels: Mapping[float, str]

    @classmethod
    def over(cls, values: Iterable[float], *, falling: bool = False) -> "Axis":
        """An axis for these values, with a few round ticks and some room at each end."""
        values = list(values)
        low, high = min(values), max(values)
        room = 0.05 * (high - low) or max(0.05 * abs(high), 0.5)
        low, high = low - room, high + room
        power = 10.0 ** math.floor(math.log10((high - low) / 4))
        step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 5)
        ticks = (step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1))
        labels = {tick: f"{tick:.6g}" for tick in ticks}
        return cls(high, low, labels) if falling else cls(low, high, labels)

    def at(self, value: float) -> float:
        """Where the value lies, in percent of the axis."""
        return round(100 * (value - self.start) / (self.stop - self.start), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.at(value), label) for value, label in self.labels.items()]


class Bar(NamedTuple):
    """One row's score and interval on one task."""

    name: str
    standing: str  # best, ahead, level, beaten, untested or unranked
    score: str
    p: str  # against the best
    places: tuple[float, float, float] | None  # low, score and high; None off the scale, or without a rank


class Intervals(NamedTuple):
    column: Column
    axis: Axis
    bars: list[Bar]


def intervals(column: Column, ranking: Ranking) -> Intervals:
    """The plot of each row's interval on one task.

    Random vectors are left off the scale where they would squeeze all the rest into one corner.
    """
    spans = {}
    for row in ranking.rows:
        summary = row.cells[column].summary
        assert summary
        low, high = summary.interval or (summary.score, summary.score)
        spans[row] = low, summary.score, high
    trained = [value for row, span in spans.items() if not row.is_random for value in span]
    lowest = 1.5 * min(trained) - 0.5 * max(trained) if len(trained) > 3 else -math.inf
    shown = {row: span for row, span in spans.items() if not row.is_random or span[2] >= lowest}
    axis = Axis.over(value for span in shown.values() for value in span)

    bars = []
    for row in *ranking.rows, *ranking.unranked:
        places = None
        if row in shown:
            low, score, high = shown[row]
            places = axis.at(low), axis.at(score), axis.at(high)
        p = ranking.behind(row).adjusted
        p_text = "" if p is None else wording.p_value(p)
        bars.append(
            Bar(row.name, standing(ranking, row), wording.points(row.score(column) or 0), p_text, places)
        )
    return Intervals(column, axis, bars)


def standing(ranking: Ranking, row: Row) -> str:
    """The class in style.css that says how the row stands to the first."""
    if row is ranking.rows[0]:
        return "best"
    classes = {
        "ahead": ranking.ahead,
        "level": ranking.level,
        "beaten": ranking.beaten,
        "unranked": ranking.unranked,
    }
    return next((name for name, rows in classes.items() if row in rows), "untested")


class Dot(NamedTuple):
    """One row in the plot of quality against time."""

    name: str
    x: float
    y: float
    combined: bool
    on_frontier: bool  # whether nothing that costs less ranks as well
    side: tuple[int, int]  # the direction in which its number stands


class Scatter(NamedTuple):
    x: Axis
    y: Axis
    dots: list[Dot]


def quality_by_time(standings: Standings) -> Scatter | None:
    """The plot of mean rank against the log of the training time, or None with fewer than two rows."""
    ranks = {row: rank for row, rank in standings.mean_ranks.items() if row.seconds and not row.is_random}
    if len(ranks) < 2:
        return None
    logs = {row: math.log10(row.seconds or 1) for row in ranks}
    x = _time_axis(min(logs.values()), max(logs.values()))
    y = Axis.over(ranks.values())
    places = [(x.at(logs[row]), y.at(ranks[row])) for row in ranks]
    dots = []
    for row, place, side in zip(ranks, places, _free_sides(places), strict=True):
        is_outdone = any(logs[other] < logs[row] and ranks[other] <= ranks[row] for other in ranks)
        dots.append(Dot(row.name, *place, row.is_combined, not is_outdone, side))
    return Scatter(x, y, dots)


def _time_axis(least: float, most: float) -> Axis:
    """An axis for logs of seconds. It is labelled at round times, or at the two given if it has too few."""
    axis = Axis.over([least - 0.1, most + 0.1])
    times = [time for time in _ROUND_TIMES if axis.start <= math.log10(time) <= axis.stop]
    if len(times) < 2:
        times = [10**least, 10**most]
    labelled = times[:: math.ceil(len(times) / _MOST_TIME_TICKS)]
    return replace(
        axis, labels={math.log10(time): wording.duration(time).replace(".0 ", " ") for time in labelled}
    )


def _free_sides(places: Sequence[XY]) -> Iterator[tuple[int, int]]:
    """For each dot in turn, the side that is farthest from the other dots and from the numbers so far."""
    taken = list(places)
    for x, y in places:
        spots = {(dx, dy): (x + 4 * dx, y + 4 * dy) for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))}
        room = {
            side: round(min(math.dist(spot, other) for other in taken), 1) for side, spot in spots.items()
        }
        side = max(room, key=room.__getitem__)
        taken.append(spots[side])
        yield side


class Line(NamedTuple):
    name: str
    points: list[XY]
    style: str  # a class in style.css


class LinePlot(NamedTuple):
    title: str
    x_title: str
    x: Axis
    y: Axis
    lines: list[Line]


def training_curves(grid: Grid) -> list[LinePlot]:
    """A plot for each row, since no two objectives share a scale. Each seed is a line."""
    plots = []
    for row in grid.rows:
        runs = {run.result.provenance.get("digest"): run for run in row.runs if not run.failed}.values()
        curves = [points for run in runs for name, points in run.curves.items() if name != "tagger"]
        plots.append(_loss_plot(row.name, [Line(row.name, _losses([points]), "main") for points in curves]))
    return list(filter(None, plots))


def tagger_curves(standings: Standings) -> list[LinePlot]:
    """A plot for each task, with a line for each row: the mean of its seeds."""
    plots = []
    for column, ranking in standings.rankings.items():
        lines = []
        for row in ranking.rows[::-1]:
            curves = [run.curves["tagger"] for run in row.cells[column].runs if "tagger" in run.curves]
            lines.append(Line(row.name, _losses(curves), _curve_style(ranking, row)))
        plots.append(_loss_plot(column.title, lines))
    return list(filter(None, plots))


def _curve_style(ranking: Ranking, row: Row) -> str:
    if row is ranking.rows[0]:
        return "main"
    return "random" if row.is_random else "other"


def _losses(curves: Sequence[Sequence[Point]]) -> list[XY]:
    """The epoch and the curves' mean loss, at no more points than a plot needs."""
    each = ([(point["epoch"], point["loss"]) for point in curve if "loss" in point] for curve in curves)
    means = [(same[0][0], fmean(loss for _, loss in same)) for same in zip(*each, strict=False)]
    kept = np.unique(np.linspace(0, len(means) - 1, min(len(means), _MOST_POINTS)).round())
    return [means[int(place)] for place in kept]


def _loss_plot(title: str, lines: Sequence[Line]) -> LinePlot | None:
    """The plot of lines whose points are epochs and losses, or None unless one has two points."""
    points = [point for line in lines if len(line.points) > 1 for point in line.points]
    if not points:
        return None
    x = Axis.over([0, *(epoch for epoch, _ in points)])
    y = Axis.over((loss for _, loss in points), falling=True)
    drawn = [
        line._replace(points=[(x.at(epoch), y.at(loss)) for epoch, loss in line.points])
        for line in lines
        if line.points
    ]
    return LinePlot(title, "epoch", x, y, drawn)
