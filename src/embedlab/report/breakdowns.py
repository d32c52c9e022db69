"""Shaded tables: the parts of one task, by embedding."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from embedlab.report import wording
from embedlab.results.grid import Row
from embedlab.results.standings import Standings

_SHADES = 6  # s0 to s5 in style.css
_MOST_LABELS = 60
_WORDS = {
    "known": "with a vector",
    "unknown": "with no vector",
    "seen": "in the training data",
    "unseen": "not in the training data",
}

Details = Mapping[str, Any]


class Part(NamedTuple):
    """The score on a part of a task's items, such as those with one label."""

    score: float | None
    size: int  # how many items it has


class ShadedCell(NamedTuple):
    text: str = ""
    shade: int = 0


class ShadedLine(NamedTuple):
    name: str
    size: str  # how many items it has
    cells: list[ShadedCell]


class ShadedTable(NamedTuple):
    title: str
    heads: list[str]
    lines: list[ShadedLine]
    left_out: int = 0  # how many more lines there are


def by_label(standings: Standings) -> list[ShadedTable]:
    """For each task with several labels, a table of F1 by label, the most frequent first."""

    def parts(details: Details) -> dict[str, Part]:
        labels = sorted(details.get("labels", {}).items(), key=lambda item: -item[1]["gold"])
        return {label or "(span)": Part(own["f1"], own["gold"]) for label, own in labels if own["gold"]}

    return [table for table in _tables(standings, parts) if len(table.lines) > 1]


def by_words(standings: Standings) -> list[ShadedTable]:
    """For each tagging task, a table of the score on known and on unknown words."""

    def parts(details: Details) -> dict[str, Part]:
        kinds = {name: details.get("words", {}).get(key, {}) for key, name in _WORDS.items()}
        return {name: Part(own["f1"], own["gold"]) for name, own in kinds.items() if own.get("gold")}

    return list(_tables(standings, parts))


def by_section(standings: Standings) -> list[ShadedTable]:
    """For each analogy task, a table of the score on each section of its questions."""

    def parts(details: Details) -> dict[str, Part]:
        halves = {f"all {name}": details[name] for name in ("semantic", "syntactic") if name in details}
        sections = halves | details.get("sections", {})
        return {name: Part(own["score"], own["covered"]) for name, own in sections.items()}

    return list(_tables(standings, parts))


def _tables(standings: Standings, parts_of: Callable[[Details], dict[str, Part]]) -> Iterator[ShadedTable]:
    """A table for each task whose results have parts, with a line for each part and a column for each row."""
    for column in standings.contested:
        rows = standings.grid.scored(column)
        parts = {
            row: _means([parts_of(run.result.details) for run in row.cells[column].runs]) for row in rows
        }
        names = list(dict.fromkeys(name for own in parts.values() for name in own))
        ranked = standings.rankings[column].rows
        lines = [_line(name, parts, ranked) for name in names[:_MOST_LABELS]]
        if lines:
            yield ShadedTable(column.title, [row.name for row in rows], lines, len(names) - len(lines))


def _line(name: str, parts: Mapping[Row, Mapping[str, Part]], ranked: Sequence[Row]) -> ShadedLine:
    sizes = {own[name].size for own in parts.values() if name in own}
    size = f"{min(sizes):,}–{max(sizes):,}" if len(sizes) > 1 else f"{min(sizes):,}"
    scores = {row: own[name].score if name in own else None for row, own in parts.items()}
    levels = {row: score for row, score in scores.items() if row in ranked and score is not None}
    return ShadedLine(name, size, _shaded(scores, levels))


def _means(runs: Sequence[Mapping[str, Part]]) -> dict[str, Part]:
    """The first run's parts, each with its mean score over the runs that have one."""
    means = {}
    for name, part in runs[0].items():
        scores = [parts[name].score for parts in runs if name in parts]
        known = [score for score in scores if score is not None]
        means[name] = Part(fmean(known) if known else None, part.size)
    return means


def _shaded(scores: Mapping[Row, float | None], levels: Mapping[Row, float]) -> list[ShadedCell]:
    """A cell for each score, shaded by the row's level. A row without a level has no rank, and no shade.

    The shades span the levels of the trained rows, since random vectors would make those look alike.
    """
    trained = [level for row, level in levels.items() if not row.is_random]
    low, high = min(trained, default=0), max(trained, default=0)

    def cell(score: float | None, level: float | None) -> ShadedCell:
        if score is None:
            return ShadedCell()
        if level is None:
            return ShadedCell(f"({wording.points(score)})")
        share = (level - low) / (high - low) if high > low else float(level >= high > 0)
        return ShadedCell(wording.points(score), round(min(max(share, 0), 1) * (_SHADES - 1)))

    return [cell(score, levels.get(row)) for row, score in scores.items()]
