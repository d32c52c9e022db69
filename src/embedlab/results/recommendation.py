"""The embedding that dev data chooses. No test score or test label has a part in that."""

from statistics import fmean
from typing import NamedTuple

from embedlab.results.grid import Column, Grid, Row, by_task
from embedlab.results.result import BASELINE


class Choice(NamedTuple):
    rows: list[Row]  # best first, with random vectors among them
    columns: list[Column]  # those whose dev data had a say
    baselines: dict[Row, list[Column]]  # those that are no lower on dev than the first row, and where


def choose(grid: Grid) -> Choice | None:
    """By mean rank on dev, among the rows with the most dev scores. A task's variants count once together."""
    dev = {
        row: {column: score for column in row.cells if (score := _dev_score(row, column)) is not None}
        for row in grid.rows
    }
    widest = max((scores for row, scores in dev.items() if row.is_entrant), key=len, default={})
    if not (columns := [column for column in grid.columns if column in widest]):
        return None
    rows = [row for row in grid.rows if not row.role and dev[row].keys() >= widest.keys()]

    def rank(row: Row, column: Column) -> int:
        return sum(dev[other][column] > dev[row][column] for other in rows)

    def order(row: Row) -> tuple[float, float, bool, int]:
        ranks = fmean(fmean(rank(row, column) for column in task) for task in by_task(columns))
        return ranks, -fmean(dev[row][column] for column in columns), not row.is_random, row.dim

    rows.sort(key=order)
    ahead = {
        row: [column for column in columns if column in dev[row] and dev[row][column] >= dev[rows[0]][column]]
        for row in grid.rows
        if row.role == BASELINE
    }
    return Choice(rows, columns, {row: where for row, where in ahead.items() if where})


def _dev_score(row: Row, column: Column) -> float | None:
    """An item that it leaves out counts as nothing, so that knowing few words is no way to be chosen."""
    details = [run.result.details for run in row.cells[column].runs]
    if not details or any(found.get("dev_score") is None for found in details):
        return None
    return fmean(min(found["dev_score"], found["dev_score"] * found.get("dev_share", 1)) for found in details)
