"""Where the marks of each plot go, in percent of its frame, so that the page can give it any width."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from embedlab.report import wording
from embedlab.results.grid import Column, Grid, Row
from embedlab.results.standings import Ranking, Standings
from embedlab.system.runtime import Point

_MOST_POINTS = 120  # of a curve


@dataclass(frozen=True)
class Axis:
    start: float
    stop: float
    marks: Mapping[float, str]

    @classmethod
    def over(cls, values: Iterable[float], *, falling: bool = False) -> "Axis":
        """With a few round ticks, and some room at each end."""
        low, high = min(values := list(values)), max(values)
        room = 0.05 * (high - low) or max(0.05 * abs(high), 0.5)
        low, high = low - room, high + room
        power = 10.0 ** math.floor(math.log10((high - low) / 4))
        step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 5)
        ticks = (step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1))
        return cls(*((high, low) if falling else (low, high)), {tick: f"{tick:.6g}" for tick in ticks})

    def at(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.stop - self.start), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.at(value), label) for value, label in self.marks.items()]


class Bar(NamedTuple):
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
    """Random vectors are left off the scale where they would squeeze all the rest into one corner."""
    spans = {}
    for row in ranking.rows:
        summary = row.cells[column].summary
        assert summary
        low, high = summary.interval or (summary.score, summary.score)
        spans[row] = low, summary.score, high
    trained = [value for row, span in spans.items() if not row.is_random for value in span]
    lowest = 1.5 * min(trained) - 0.5 * max(trained) if len(trained) > 3 else -math.inf
    shown = {row: span for row, span in spans.items() if not row.is_random or span[2] >= lowest}
    axis, bars = Axis.over(value for span in shown.values() for value in span), []
    for row, (low, score, high) in spans.items():
        p = ranking.behind(row).adjusted
        places = (axis.at(low), axis.at(score), axis.at(high)) if row in shown else None
        bars.append(
            Bar(
                row.name,
                standing(ranking, row),
                wording.points(score),
                "" if p is None else wording.p_value(p),
                places,
            )
        )
    for row in ranking.unranked:
        bars.append(Bar(row.name, "unranked", wording.points(row.score(column) or 0), "", None))
    return Intervals(column, axis, bars)


def standing(ranking: Ranking, row: Row) -> str:
    if row is ranking.rows[0]:
        return "best"
    classes = {"ahead": ranking.ahead, "level": ranking.level, "beaten": ranking.beaten}
    classes["unranked"] = ranking.unranked
    return next((name for name, rows in classes.items() if row in rows), "untested")


class Dot(NamedTuple):
    name: str
    x: float
    y: float
    combined: bool
    on_frontier: bool  # nothing that costs less ranks as well
    side: tuple[int, int]  # where its number stands


class Scatter(NamedTuple):
    x: Axis
    y: Axis
    dots: list[Dot]


def quality_by_time(standings: Standings) -> Scatter | None:
    """Mean rank against the log of the time."""
    ranks = {row: rank for row, rank in standings.mean_ranks.items() if row.seconds and not row.is_random}
    if len(ranks) < 2:
        return None
    logs = {row: math.log10(row.seconds or 1) for row in ranks}
    span, y = Axis.over([min(logs.values()) - 0.1, max(logs.values()) + 0.1]), Axis.over(ranks.values())
    seconds = (0.1, 0.3, 1, 3, 10, 30, 120, 300, 600, 1800, 3600, 10_800, 36_000, 108_000, 360_000)
    inside = [time for time in seconds if span.start <= math.log10(time) <= span.stop]
    inside = (
        inside[:: -(-len(inside) // 3)]
        if inside[1:]
        else [10 ** min(logs.values()), 10 ** max(logs.values())]
    )
    x = Axis(
        span.start,
        span.stop,
        {math.log10(time): wording.duration(time).replace(".0 ", " ") for time in inside},
    )

    def unbeaten(row: Row) -> bool:
        return not any(logs[other] < logs[row] and ranks[other] <= ranks[row] for other in ranks)

    places = [(x.at(logs[row]), y.at(ranks[row])) for row in ranks]
    dots = zip(ranks, places, _free_sides(places), strict=True)
    return Scatter(x, y, [Dot(row.name, *at, row.is_combined, unbeaten(row), side) for row, at, side in dots])


def _free_sides(places: Sequence[tuple[float, float]]) -> Iterator[tuple[int, int]]:
    """For each in turn, the side that is farthest from the other marks and from the numbers so far."""
    taken = list(places)
    for x, y in places:
        spots = {(dx, dy): (x + 4 * dx, y + 4 * dy) for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))}
        room = {
            side: round(min(math.dist(spot, other) for other in taken), 1) for side, spot in spots.items()
        }
        yield (side := max(room, key=room.__getitem__))
        taken.append(spots[side])


class Line(NamedTuple):
    name: str
    points: str  # as SVG lists them
    style: str  # main, random or other


class Curves(NamedTuple):
    title: str
    x: Axis
    y: Axis
    lines: list[Line]


def training_curves(grid: Grid) -> list[Curves]:
    """A plot for each row, since no two objectives share a scale. Each seed is a line."""
    plots = []
    for row in grid.rows:
        runs = {run.result.provenance.get("digest"): run for run in row.runs if not run.failed}.values()
        curves = [points for run in runs for name, points in run.curves.items() if name != "tagger"]
        plots.append(_plot(row.name, [(row.name, _losses([points]), "main") for points in curves]))
    return list(filter(None, plots))


def tagger_curves(standings: Standings) -> list[Curves]:
    """A plot for each task, with a line for each row: the mean of its seeds."""
    plots = []
    for column, ranking in standings.rankings.items():
        lines = []
        for row in ranking.rows[::-1]:
            curves = [run.curves["tagger"] for run in row.cells[column].runs if "tagger" in run.curves]
            style = "main" if row is ranking.rows[0] else "random" if row.is_random else "other"
            lines.append((row.name, _losses(curves), style))
        plots.append(_plot(column.title, lines))
    return list(filter(None, plots))


def _losses(curves: Sequence[Sequence[Point]]) -> list[tuple[float, float]]:
    each = ([(point["epoch"], point["loss"]) for point in curve if "loss" in point] for curve in curves)
    means = [(same[0][0], fmean(loss for _, loss in same)) for same in zip(*each, strict=False)]
    kept = np.unique(np.linspace(0, len(means) - 1, min(len(means), _MOST_POINTS)).round())
    return [means[int(place)] for place in kept]


def _plot(title: str, lines: Sequence[tuple[str, list[tuple[float, float]], str]]) -> Curves | None:
    if not (every := [point for _, points, _ in lines for point in points if points[1:]]):
        return None
    x, y = (
        Axis.over([0, *(epoch for epoch, _ in every)]),
        Axis.over((loss for _, loss in every), falling=True),
    )
    drawn = [
        Line(name, " ".join(f"{x.at(epoch)},{y.at(loss)}" for epoch, loss in points), style)
        for name, points, style in lines
        if points
    ]
    return Curves(title, x, y, drawn)
