"""The picture of every row against every task."""

from typing import NamedTuple

from embedlab.report import wording
from embedlab.report.plots import standing
from embedlab.report.recommendation import recommend
from embedlab.report.terms import meaning
from embedlab.results.grid import Column, Row
from embedlab.results.standings import Standings

_SHORTEST = 6  # percent of a cell, for the bar of a row that is last


class Mark(NamedTuple):
    """One row's score on one task."""

    text: str = ""
    standing: str = ""  # to the first row, as `plots.standing` names it
    length: float = 0  # of its bar, in percent


class Line(NamedTuple):
    name: str
    meaning: str
    is_recommended: bool
    marks: list[Mark]


class Overview(NamedTuple):
    columns: list[Column]
    lines: list[Line]


def overview(standings: Standings) -> Overview | None:
    """The rows from the best down, by their mean place on the tasks that they have a rank on."""
    if not standings.contested:
        return None
    recommendation = recommend(standings)
    best = recommendation.row if recommendation else None
    columns = [_marks(standings, column) for column in standings.contested]
    rows = sorted(standings.grid.rows, key=lambda row: _place(standings, row))
    lines = [Line(row.name, meaning(row), row is best, [marks[row] for marks in columns]) for row in rows]
    return Overview(standings.contested, lines)


def _place(standings: Standings, row: Row) -> float:
    """The row's mean place, from 0 for the first to 1 for the last. The strong tagger's few are left out."""
    columns = [column for column in standings.contested if not column.is_strong] or standings.contested
    ranked = [rows for column in columns if row in (rows := standings.rankings[column].rows)]
    return sum(rows.index(row) / len(rows) for rows in ranked) / len(ranked) if ranked else 1


def _marks(standings: Standings, column: Column) -> dict[Row, Mark]:
    """Each row's mark. A bar goes by the gap to the first on shared items, and the last has the shortest."""
    ranking = standings.rankings[column]
    gaps = {row: max(ranking.behind(row).points, 0) for row in ranking.rows}
    widest = max(gaps.values()) or 1
    marks = dict.fromkeys(standings.grid.rows, Mark())
    for row in standings.grid.scored(column):
        score = wording.points(row.score(column) or 0)
        if row in gaps:
            length = round(100 - (100 - _SHORTEST) * gaps[row] / widest, 1)
            marks[row] = Mark(score, standing(ranking, row), length)
        else:
            marks[row] = Mark(f"({score})", "unranked")
    return marks
