"""The paper's tables, in a form that each format can write."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby
from statistics import geometric_mean
from typing import Any, NamedTuple

from embedlab.effort import is_left
from embedlab.report import wording
from embedlab.results.grid import Column, Row
from embedlab.results.spelling import spelt
from embedlab.results.standings import Standings
from embedlab.results.statistics import TIE
from embedlab.results.variants import without_setting

MARKS = (
    "A combination is in bold where it scores above every embedding inside it, and underlined where all "
    "those gains are significant."
)
KEY = "± is half the width of the 95% interval. Coverage is the share of the test items in the vocabulary."
_OUTSIDE = " †"  # after the name of a row with knowledge from outside the corpus
_SPEED = "texts/s"
_COMBINED = "Combined embeddings"

Record = dict[str, str | float | bool | None]
"""A line of a CSV file."""


class TableCell(NamedTuple):
    """A cell as text. `text` is a score, `failed`, `none` or `-`; the rest are empty unless they apply."""

    text: str
    margin: str = ""
    spread: str = ""
    coverage: str = ""
    gain: bool = False  # whether it is a combination that is above all its sources
    significant: bool = False  # whether all those gains are significant
    fewer_runs: bool = False  # than other cells of its column


class Line(NamedTuple):
    """A row as text, with an entry for each of the table's columns."""

    name: str
    dim: str
    entries: list[TableCell]
    values: Sequence[str] = ()  # of the table's `settings`


class Table(NamedTuple):
    """The scores of all rows on some tasks, as text."""

    title: str
    columns: Sequence[Column]
    groups: dict[
        str, list[Line]
    ]  # under a heading for single embeddings, for combined ones, and for the rest
    settings: Sequence[str] = ()  # the numeric ones that tell its rows apart, and for text tasks the speed

    @property
    def lines(self) -> list[Line]:
        return [line for lines in self.groups.values() for line in lines]

    @property
    def entries(self) -> list[TableCell]:
        return [entry for line in self.lines for entry in line.entries]

    @property
    def heads(self) -> list[str]:
        """The heads of the columns between the names and the scores."""
        return list(dict.fromkeys([*self.settings, "dim"]))

    def described(self, line: Line) -> list[str]:
        """The line's cells under `heads`."""
        values = dict(zip(self.settings, line.values, strict=True))
        return list((values | {"dim": line.dim or values.get("dim", "")}).values())

    @property
    def has_combinations(self) -> bool:
        return _COMBINED in self.groups

    def coverage_range(self, place: int) -> str:
        """The least and the greatest coverage in the column at that place, such as `80–100%`."""
        return _range(line.entries[place].coverage for line in self.lines)

    def spread_range(self, place: int) -> str:
        """The least and the greatest standard deviation in the column at that place."""
        return _range(line.entries[place].spread for line in self.lines)

    def coverage_varies(self, place: int) -> bool:
        return "–" in self.coverage_range(place)

    @property
    def notes(self) -> list[str]:
        """An explanation of each mark that the table uses."""
        notes = []
        if any(entry.spread for entry in self.entries):
            notes.append("sd: the standard deviation between seeds.")
        if any(entry.fewer_runs for entry in self.entries):
            notes.append("*: a mean of fewer runs.")
        if any(entry.text == "none" for entry in self.entries):
            notes.append("none: too few test items are covered for a score.")
        if any(line.name.endswith(_OUTSIDE) for line in self.lines):
            notes.append("†: uses knowledge from outside the corpus, so the conditions are not equal.")
        if _SPEED in self.settings:
            notes.append(f"{_SPEED}: texts encoded, or indexed, in a second when it was first scored.")
        return notes


def tables(standings: Standings) -> list[Table]:
    """A table for each family of tasks."""
    by_family = groupby(standings.grid.columns, key=lambda column: column.family)
    return [table(standings, family, list(columns)) for family, columns in by_family]


def table(standings: Standings, title: str, columns: Sequence[Column]) -> Table:
    """The table of those columns, with each row that has a cell in any of them."""
    rows = [row for row in standings.grid.rows if any(column in row.cells for column in columns)]
    swept = _swept(standings)
    speeds = {row: _speed(row, columns) for row in rows}
    shows_speed = any(speeds.values())
    # Where every embedding has outside knowledge, marking it would tell none from another.
    marks_outside = any(row.role or (row.is_candidate and not row.has_outside_knowledge) for row in rows)

    groups: dict[str, list[Line]] = {}
    for row in rows:
        name, shown = row.name, []
        for key, value in _values(row, swept).items():
            name = without_setting(name, key, value)
            shown.append("" if value is None else spelt(value))
        if shows_speed:
            shown.append(wording.speed(speeds[row]))
        if marks_outside and row.has_outside_knowledge:
            name += _OUTSIDE
        entries = [_entry(standings, row, column) for column in columns]
        groups.setdefault(_heading(row), []).append(Line(name, str(row.dim or ""), entries, shown))
    return Table(title, columns, groups, [*swept, _SPEED] if shows_speed else swept)


def leaderboard(standings: Standings) -> Iterator[Record]:
    """The lines of tables.csv: a record for each cell, with numbers as numbers."""
    swept = [key for key in _swept(standings) if key != "dim"]
    for column in standings.grid.columns:
        for row in standings.grid.rows:
            if column in row.cells:
                yield _record(standings, row, column, swept)


def comparisons(standings: Standings) -> Iterator[Record]:
    """The lines of comparisons.csv: a record for each pair on each task, with the higher placed row first.

    A pair in which a row has no rank has no numbers.
    """
    for column, ranking in standings.rankings.items():
        for first, second in combinations([*ranking.rows, *ranking.unranked], 2):
            difference = ranking.differences.get((first, second))
            low, high = difference.interval if difference and difference.interval else (None, None)
            yield {
                "task": column.task,
                "dataset": column.dataset,
                "variant": column.variant,
                "first": first.name,
                "second": second.name,
                "difference": difference.points if difference else None,
                "ci95_low": low,
                "ci95_high": high,
                "items": difference.items if difference else None,
                "p": difference.p if difference else None,
                "p_holm": difference.adjusted if difference else None,
            }


def _record(standings: Standings, row: Row, column: Column, swept: Sequence[str]) -> Record:
    cell = row.cells[column]
    summary = cell.summary
    low, high = summary.interval if summary and summary.interval else (None, None)
    gain = standings.gain(row, column)
    ranking = standings.rankings.get(column)
    place = below_best = None
    if ranking and row in ranking.rows:
        place = ranking.rows.index(row) + 1
        below_best = None if row in ranking.untested else row in ranking.beaten
    return {
        "name": row.name,
        "embedding": row.first.embedding,
        "combination": row.first.combination,
        "task": column.task,
        "dataset": column.dataset,
        "variant": column.variant,
        "metric": column.metric,
        "score": summary.score if summary else None,
        "ci95_low": low,
        "ci95_high": high,
        "sd": summary.spread if summary else None,
        "runs": len(cell.runs),
        "failed": cell.failures,
        "coverage": cell.coverage,
        "place": place,
        "below_best": below_best,
        "gain": gain.difference.points if gain else None,
        "gain_significant": gain.significant if gain else None,
        "dim": row.dim or None,
        "train_seconds": row.seconds,
        **_values(row, swept),
        "outside_knowledge": row.has_outside_knowledge,
        "texts_per_second": cell.texts_per_second,
    }


def _entry(standings: Standings, row: Row, column: Column) -> TableCell:
    cell = row.cells.get(column)
    if cell is None:
        return TableCell("-")
    coverage = "" if cell.coverage is None else wording.share(cell.coverage)
    summary = cell.summary
    if summary is None:
        return TableCell("none" if cell.runs else "failed", coverage=coverage)
    most_tries = max(other.cells[column].tries for other in standings.grid.scored(column))
    gain = standings.gain(row, column)
    return TableCell(
        wording.points(summary.score),
        "" if summary.margin is None else f"{summary.margin:.1f}",
        "" if summary.spread is None else f"{summary.spread:.1f}",
        coverage,
        gain=bool(gain and gain.difference.points > TIE),
        significant=bool(gain and gain.significant),
        fewer_runs=cell.tries < most_tries or bool(cell.failures),
    )


def _heading(row: Row) -> str:
    if row.role:
        return "For comparison"
    return _COMBINED if row.is_combined else "Single embeddings"


def _range(numbers: Iterable[str]) -> str:
    ordered = sorted(set(numbers) - {""}, key=lambda text: float(text.rstrip("%")))
    if len(ordered) < 2:
        return "".join(ordered)
    return f"{ordered[0].rstrip('%')}–{ordered[-1]}"


def _speed(row: Row, columns: Sequence[Column]) -> float | None:
    speeds = [row.cells[column].texts_per_second for column in columns if column in row.cells]
    return geometric_mean(filter(None, speeds)) if any(speeds) else None


def _swept(standings: Standings) -> list[str]:
    """The keys of the numeric settings that tell rows apart."""
    grid = standings.grid
    return [key for key in grid.swept if any(f" {key}=" in row.name for row in grid.rows)]


def _values(row: Row, keys: Sequence[str]) -> dict[str, Any]:
    """The row's value of each setting, or None where it has none, or failed before `effort` gave it one."""
    values = {key: row.first.settings.get(key) for key in keys}
    return {key: None if is_left(value) else value for key, value in values.items()}
