"""The row that dev data chooses. No test score or test label has a part in that."""

from statistics import fmean
from typing import NamedTuple

from embedlab.results.exposure import Exposure
from embedlab.results.grid import Column, Grid, Row, by_task
from embedlab.results.result import BASELINE, CEILING


class Choice(NamedTuple):
    rows: list[Row]  # best first, with random vectors and the baselines among them
    columns: list[Column]  # those whose dev data had a say
    baselines: dict[Row, list[Column]]  # others that are no lower on dev than the first row, and where

    @property
    def embedding(self) -> Row | None:
        """The first row that has vectors to export. None if those are random."""
        embeddings = [row for row in self.rows if not row.role]
        if unfair := unfair_to(embeddings):
            return unfair[0]
        return None if embeddings[0].is_random else embeddings[0]


def choose(grid: Grid) -> Choice | None:
    """By mean rank on dev, among the rows with the most dev scores. A task's variants count once together."""
    dev = {
        row: {column: score for column in row.cells if (score := _dev_score(row, column)) is not None}
        for row in grid.rows
    }
    widest = max((scores for row, scores in dev.items() if row.is_entrant), key=len, default={})
    if not (columns := [column for column in grid.columns if column in widest]):
        return None
    rows = [row for row in grid.rows if row.role != CEILING and dev[row].keys() >= widest.keys()]

    def rank(row: Row, column: Column) -> int:
        return sum(dev[other][column] > dev[row][column] for other in rows)

    def order(row: Row) -> tuple[float, float, bool, bool, int]:
        """Of equals, a baseline comes first, then random vectors, and then the smaller."""
        ranks = fmean(fmean(rank(row, column) for column in task) for task in by_task(columns))
        return ranks, -fmean(dev[row][column] for column in columns), not row.role, not row.is_random, row.dim

    rows = sorted(rows, key=order)
    ahead = {
        row: [column for column in columns if column in dev[row] and dev[row][column] >= dev[rows[0]][column]]
        for row in grid.rows
        if row.role == BASELINE and row is not rows[0]
    }
    return Choice(rows, columns, {row: where for row, where in ahead.items() if where})


def unfair_to(rows: list[Row]) -> list[Row]:
    """If the first row was trained on the dev texts, the rivals that were not, and cannot be compared."""
    if rows[0].is_random or not _has_seen_dev(rows[0]):
        return []
    return [row for row in rows if not (row.is_random or _has_seen_dev(row))]


def _has_seen_dev(row: Row) -> bool:
    exposures = (Exposure.of(run.result) for run in row.runs)
    return any(exposure and exposure.of_dev_matters for exposure in exposures)


def _dev_score(row: Row, column: Column) -> float | None:
    """An item that it leaves out counts as nothing, so that knowing few words is no way to be chosen."""
    details = [run.result.details for run in row.cells[column].runs]
    if not details or any(found.get("dev_score") is None for found in details):
        return None
    return fmean(min(found["dev_score"], found["dev_score"] * found.get("dev_share", 1)) for found in details)
