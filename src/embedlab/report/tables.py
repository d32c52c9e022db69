"""The paper's tables, in a form that each format can write."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import geometric_mean
from typing import Any, NamedTuple

from embedlab.effort import is_left
from embedlab.report import wording
from embedlab.results.grid import Column, Row, without
from embedlab.results.spelling import spelt
from embedlab.results.standings import Standings

MARKS = (
    "A combination is in bold where it scores above every embedding inside it, and underlined where all "
    "those gains are significant."
)
KEY = "± is half the width of the 95% interval. Coverage is the share of the test items in the vocabulary."
_SINGLE, _COMBINED = "Single embeddings", "Combined embeddings"
_OTHERS, _OUTSIDE, SPEED = "For comparison", " †", "texts/s"


class Entry(NamedTuple):
    """`text` is a score, or `failed`, `none` or `-`. The rest are empty where they do not apply."""

    text: str
    margin: str = ""
    spread: str = ""
    coverage: str = ""
    gain: bool = False
    significant: bool = False
    fewer_runs: bool = False


class Line(NamedTuple):
    name: str
    dim: str
    entries: list[Entry]
    values: Sequence[str] = ()  # of the table's `settings`


class Table(NamedTuple):
    title: str
    columns: Sequence[Column]
    groups: dict[str, list[Line]]  # single and combined embeddings
    settings: Sequence[str] = ()  # the numeric ones that part its rows, and for text tasks the speed

    @property
    def lines(self) -> list[Line]:
        return [line for lines in self.groups.values() for line in lines]

    @property
    def heads(self) -> list[str]:
        """Of the columns between the names and the scores."""
        return list(dict.fromkeys([*self.settings, "dim"]))

    def described(self, line: Line) -> list[str]:
        """A line's cells in those columns."""
        values = dict(zip(self.settings, line.values, strict=True))
        return list((values | {"dim": line.dim or values.get("dim", "")}).values())

    @property
    def has_combinations(self) -> bool:
        return _COMBINED in self.groups

    def span(self, place: int, of: str) -> str:
        """The least and the greatest `coverage` or `spread` in a column."""
        texts = {getattr(line.entries[place], of) for line in self.lines} - {""}
        ordered = sorted(texts, key=lambda text: float(text.rstrip("%")))
        return f"{ordered[0].rstrip('%')}–{ordered[-1]}" if ordered[1:] else "".join(ordered)

    @property
    def notes(self) -> list[str]:
        entries = [entry for line in self.lines for entry in line.entries]
        notes = {
            "sd: the standard deviation between seeds.": any(entry.spread for entry in entries),
            "*: a mean of fewer runs.": any(entry.fewer_runs for entry in entries),
            "none: too few test items are covered for a score.": any(e.text == "none" for e in entries),
            "†: uses knowledge from outside the corpus, so the conditions are not equal.": any(
                line.name.endswith(_OUTSIDE) for line in self.lines
            ),
            f"{SPEED}: texts encoded, or indexed, in a second when it was first scored.": SPEED
            in self.settings,
        }
        return [note for note, applies in notes.items() if applies]


def tables(standings: Standings) -> list[Table]:
    """One for each family of tasks."""
    columns = standings.grid.columns
    families = dict.fromkeys(column.family for column in columns)
    return [table(standings, name, [c for c in columns if c.family == name]) for name in families]


def table(standings: Standings, title: str, columns: Sequence[Column]) -> Table:
    rows = [row for row in standings.grid.rows if any(column in row.cells for column in columns)]
    groups: dict[str, list[Line]] = {}
    swept, speeds = _swept(standings), {row: _speed(row, columns) for row in rows}
    marks = any(row.is_entrant and not row.is_outside for row in rows) or any(row.role for row in rows)
    for row in rows:
        name, values = row.name, _values(row, swept)
        for key, value in values.items():
            name = without(name, key, value)
        shown = ["" if value is None else spelt(value) for value in values.values()]
        shown += [wording.speed(speeds[row])] * any(speeds.values())
        name += _OUTSIDE * (marks and row.is_outside)
        line = Line(name, str(row.dim or ""), [_entry(standings, row, column) for column in columns], shown)
        groups.setdefault(_OTHERS if row.role else _COMBINED if row.is_combined else _SINGLE, []).append(line)
    return Table(title, columns, groups, swept + [SPEED] * any(speeds.values()))


def _speed(row: Row, columns: Sequence[Column]) -> float | None:
    speeds = [speed for c in columns if c in row.cells and (speed := row.cells[c].texts_per_second)]
    return geometric_mean(speeds) if speeds else None


def _swept(standings: Standings) -> list[str]:
    grid = standings.grid
    return [key for key in grid.swept if any(f" {key}=" in row.name for row in grid.rows)]


def _values(row: Row, keys: Sequence[str]) -> dict[str, Any]:
    values = {key: row.runs[0].result.settings.get(key) for key in keys}
    return {key: None if is_left(value) else value for key, value in values.items()}


def _entry(standings: Standings, row: Row, column: Column) -> Entry:
    if (cell := row.cells.get(column)) is None:
        return Entry("-")
    coverage = "" if cell.coverage is None else wording.share(cell.coverage)
    if (summary := cell.summary) is None:
        return Entry("none" if cell.runs else "failed", coverage=coverage)
    most = max(other.cells[column].tries for other in standings.grid.scored(column))
    gain = standings.gain(row, column)
    return Entry(
        wording.points(summary.score),
        "" if summary.margin is None else f"{summary.margin:.1f}",
        "" if summary.spread is None else f"{summary.spread:.1f}",
        coverage,
        gain=bool(gain and gain.difference.points > 1e-9),
        significant=bool(gain and gain.significant),
        fewer_runs=cell.tries < most or bool(cell.failures),
    )


Record = dict[str, str | float | bool | None]


def leaderboard(standings: Standings) -> Iterator[Record]:
    """A record for each cell, with numbers as numbers."""
    swept = [key for key in _swept(standings) if key != "dim"]
    for column in standings.grid.columns:
        ranking = standings.rankings.get(column)
        for row in standings.grid.rows:
            if (cell := row.cells.get(column)) is None:
                continue
            summary, gain, result = cell.summary, standings.gain(row, column), row.runs[0].result
            low, high = (summary and summary.interval) or (None, None)
            place = ranking.rows.index(row) + 1 if ranking and row in ranking.rows else None
            tested = ranking and place and row not in ranking.untested
            yield {
                **{"name": row.name, "embedding": result.embedding, "combination": result.combination},
                **{"task": column.task, "dataset": column.dataset, "variant": column.variant},
                **{"metric": column.metric, "score": summary.score if summary else None},
                **{"ci95_low": low, "ci95_high": high, "sd": summary.spread if summary else None},
                **{
                    "runs": len(cell.runs),
                    "failed": cell.failures,
                    "coverage": cell.coverage,
                    "place": place,
                },
                "below_best": row in ranking.beaten if ranking and tested else None,
                "gain": gain.difference.points if gain else None,
                "gain_significant": gain.significant if gain else None,
                "dim": row.vectors[0].get("dim") if row.vectors else None,
                "train_seconds": row.seconds,
                **_values(row, swept),
                "outside_knowledge": row.is_outside,
                "texts_per_second": cell.texts_per_second,
            }


def comparisons(standings: Standings) -> Iterator[Record]:
    """A record for each pair on each task, the higher placed first. Without a rank, it has no numbers."""
    for column, ranking in standings.rankings.items():
        for first, second in combinations([*ranking.rows, *ranking.unranked], 2):
            points, interval, p, items, adjusted = ranking.differences.get(
                (first, second), (None, None, None, None, None)
            )
            low, high = interval or (None, None)
            yield {
                **{"task": column.task, "dataset": column.dataset, "variant": column.variant},
                **{"first": first.name, "second": second.name, "difference": points},
                **{"ci95_low": low, "ci95_high": high, "items": items, "p": p, "p_holm": adjusted},
            }
