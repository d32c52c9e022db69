"""A sweep over a numeric setting: each task's score against it, with a line for each embedding."""

import math
from collections import defaultdict
from itertools import cycle
from typing import NamedTuple

from embedlab.report.plots import Axis
from embedlab.results.grid import Grid, without

_STYLES = "s1", "s2", "s3", "s4", "s5", "s6"


class Series(NamedTuple):
    name: str
    style: str
    points: list[tuple[float, float]]  # in percent of the frame


class Swept(NamedTuple):
    title: str
    setting: str
    x: Axis
    y: Axis
    series: list[Series]


def by_setting(grid: Grid) -> list[Swept]:
    plots = []
    for key in grid.swept:
        tasks: dict[str, dict[str, dict[float, float]]] = defaultdict(lambda: defaultdict(dict))
        for column in grid.columns:
            for row in grid.scored(column):
                if (value := row.cells[column].runs[0].result.settings.get(key)) is not None:
                    title = column._replace(variant=without(column.variant, key, value)).title
                    tasks[title][without(row.name, key, value)][value] = row.score(column) or 0
        for title, lines in tasks.items():
            if lines := {name: scores for name, scores in lines.items() if len(scores) > 1}:
                plots.append(_plot(title, key, lines))
    return plots


def _plot(title: str, key: str, lines: dict[str, dict[float, float]]) -> Swept:
    """Values that span a factor of ten stand on a log scale."""
    values = sorted({value for scores in lines.values() for value in scores})
    scale = math.log if values[0] > 0 and values[-1] >= 10 * values[0] else float
    span = Axis.over(map(scale, values))
    x = Axis(span.start, span.stop, {scale(value): f"{value:g}" for value in values[:: -(-len(values) // 6)]})
    y = Axis.over((score for scores in lines.values() for score in scores.values()), falling=True)
    series = [
        Series(name, style, [(x.at(scale(value)), y.at(scores[value])) for value in sorted(scores)])
        for (name, scores), style in zip(lines.items(), cycle(_STYLES), strict=False)
    ]
    return Swept(title, key, x, y, series)
