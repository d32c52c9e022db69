"""Shaded tables: embeddings by task, and the parts of one task by embedding."""

from collections.abc import Callable, Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from embedlab.report import wording
from embedlab.report.plots import standing
from embedlab.results.grid import Column, Row
from embedlab.results.standings import Standings

SHADES = 6
_MOST_LABELS = 60
_WORDS = {
    "known": "with a vector",
    "unknown": "with no vector",
    "seen": "in the training data",
    "unseen": "not in the training data",
}

Parts = Mapping[str, tuple[float | None, int]]  # name -> its score, and how many items it has


class Patch(NamedTuple):
    text: str = ""
    shade: int = 0
    standing: str = ""


class Strip(NamedTuple):
    name: str
    size: str  # how many items it has
    patches: list[Patch]


class Shaded(NamedTuple):
    title: str
    heads: list[str]
    strips: list[Strip]
    left_out: int = 0


def heat_map(standings: Standings) -> Shaded | None:
    rows, by_column = standings.grid.rows, []
    for column in standings.contested:
        ranking = standings.rankings[column]
        first = ranking.rows[0].score(column) or 0
        on_shared_items = {row: first - ranking.behind(row).points for row in ranking.rows}
        patches = _shaded({row: row.score(column) for row in rows}, on_shared_items)
        by_column.append(
            [
                p._replace(standing=standing(ranking, row)) if p.text else p
                for row, p in zip(rows, patches, strict=True)
            ]
        )
    strips = [Strip(row.name, "", list(patches)) for row, *patches in zip(rows, *by_column, strict=True)]
    return Shaded("", [column.title for column in standings.contested], strips) if by_column else None


def by_label(standings: Standings) -> list[Shaded]:
    def parts(details: Mapping[str, Any]) -> Parts:
        labels = sorted(details.get("labels", {}).items(), key=lambda item: -item[1]["gold"])
        return {
            label or "(span)": (counts["f1"], counts["gold"]) for label, counts in labels if counts["gold"]
        }

    return [matrix for matrix in _matrices(standings, parts) if matrix.strips[1:]]


def by_words(standings: Standings) -> list[Shaded]:
    def parts(details: Mapping[str, Any]) -> Parts:
        found = details.get("words", {})
        return {
            name: (found[k]["f1"], found[k]["gold"])
            for k, name in _WORDS.items()
            if found.get(k, {}).get("gold")
        }

    return list(_matrices(standings, parts))


def by_section(standings: Standings) -> list[Shaded]:
    def parts(details: Mapping[str, Any]) -> Parts:
        halves = {f"all {name}": details[name] for name in ("semantic", "syntactic") if name in details}
        return {
            name: (section["score"], section["covered"])
            for name, section in (halves | details.get("sections", {})).items()
        }

    return list(_matrices(standings, parts))


def _matrices(standings: Standings, parts: Callable[[Mapping[str, Any]], Parts]) -> Iterator[Shaded]:
    for column in standings.contested:
        rows = standings.grid.scored(column)
        found = [_mean_parts(row, column, parts) for row in rows]
        names, strips = list(dict.fromkeys(name for named in found for name in named)), []
        for name in names[:_MOST_LABELS]:
            counts = sorted({named[name][1] for named in found if name in named})
            count = "–".join(f"{end:,}" for end in dict.fromkeys([counts[0], counts[-1]]))
            scores = {row: named.get(name, (None,))[0] for row, named in zip(rows, found, strict=True)}
            ranked = {
                row: value for row in standings.rankings[column].rows if (value := scores[row]) is not None
            }
            strips.append(Strip(name, count, _shaded(scores, ranked)))
        if strips:
            yield Shaded(column.title, [row.name for row in rows], strips, len(names) - len(strips))


def _mean_parts(row: Row, column: Column, parts: Callable[[Mapping[str, Any]], Parts]) -> Parts:
    each, means = [parts(run.result.details) for run in row.cells[column].runs], {}
    for name, (_, count) in each[0].items():
        scores = [score for named in each if (score := named.get(name, (None,))[0]) is not None]
        means[name] = fmean(scores) if scores else None, count
    return means


def _shaded(scores: Mapping[Row, float | None], levels: Mapping[Row, float]) -> list[Patch]:
    """From the lowest to the highest level of the trained, since random vectors would make those look alike.

    A row without a level has no rank, and gets no shade.
    """
    trained = [level for row, level in levels.items() if not row.is_random]
    low, high = min(trained, default=0), max(trained, default=0)

    def patch(score: float, level: float | None) -> Patch:
        if level is None:
            return Patch(f"({wording.points(score)})")
        share = (level - low) / (high - low) if high > low else float(level >= high > 0)
        return Patch(wording.points(score), round(min(max(share, 0), 1) * (SHADES - 1)))

    return [Patch() if score is None else patch(score, levels.get(row)) for row, score in scores.items()]
