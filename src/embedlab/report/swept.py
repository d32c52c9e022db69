"""A sweep over a numeric setting: each task's score against it, with a line for each embedding."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import cycle

from embedlab.report.plots import Axis, Line, LinePlot
from embedlab.results.grid import Grid
from embedlab.results.variants import without_setting

_STYLES = "s1", "s2", "s3", "s4", "s5", "s6"  # classes in style.css
_MOST_TICKS = 6

Scores = dict[float, float]
"""A score for each value of the setting."""


def by_setting(grid: Grid) -> list[LinePlot]:
    """A plot for each swept setting and each task on which some embedding has scores at several values."""
    plots = []
    for key in grid.swept:
        for title, by_name in _scores_by_task(grid, key).items():
            if lines := {name: scores for name, scores in by_name.items() if len(scores) > 1}:
                plots.append(_plot(title, key, lines))
    return plots


def _scores_by_task(grid: Grid, key: str) -> dict[str, dict[str, Scores]]:
    """The scores by the task's title and the row's name, both of which leave out the setting `key`."""
    tasks: dict[str, dict[str, Scores]] = defaultdict(lambda: defaultdict(dict))
    for column in grid.columns:
        for row in grid.scored(column):
            value = row.cells[column].runs[0].result.settings.get(key)
            if value is not None:
                title = column._replace(variant=without_setting(column.variant, key, value)).title
                tasks[title][without_setting(row.name, key, value)][value] = row.score(column) or 0
    return tasks


def _plot(title: str, key: str, lines: dict[str, Scores]) -> LinePlot:
    """The plot of one task, on a log scale if the values span a factor of ten."""
    values = sorted({value for scores in lines.values() for value in scores})
    scale = math.log if values[0] > 0 and values[-1] >= 10 * values[0] else float
    labelled = values[:: math.ceil(len(values) / _MOST_TICKS)]
    x = replace(Axis.over(map(scale, values)), labels={scale(value): f"{value:g}" for value in labelled})
    y = Axis.over((score for scores in lines.values() for score in scores.values()), falling=True)
    drawn = [
        Line(name, [(x.at(scale(value)), y.at(scores[value])) for value in sorted(scores)], style)
        for (name, scores), style in zip(lines.items(), cycle(_STYLES), strict=False)
    ]
    return LinePlot(title, key, x, y, drawn)
