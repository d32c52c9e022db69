"""Choosing a row by its dev scores. No test score or test label has a part in the choice."""

from statistics import fmean
from typing import NamedTuple

from embedlab.results.exposure import Exposure
from embedlab.results.grid import Column, Grid, Row, by_task


class Choice(NamedTuple):
    """The order in which dev data puts the rows."""

    rows: list[Row]  # best first, with random vectors and the baselines among them
    columns: list[Column]  # those whose dev data had a say
    baselines: dict[Row, list[Column]]  # each baseline, with where it is no lower on dev than the first row

    @property
    def embedding(self) -> Row | None:
        """The first row that has vectors to export and has not seen the dev texts, or None if random wins."""
        embeddings = [row for row in self.rows if not row.role]
        if rivals := disadvantaged(embeddings):
            return rivals[0]
        return None if embeddings[0].is_random else embeddings[0]


def choose(grid: Grid) -> Choice | None:
    """The rows with the most dev scores, ordered by their mean rank on dev, or None without dev scores.

    The variants of one task count once together. Where the strong tagger has scores, only those count.
    """
    dev = {row: _dev_scores(row) for row in grid.rows}
    widest = max((scores for row, scores in dev.items() if row.is_candidate), key=len, default={})
    columns = deciding([column for column in grid.columns if column in widest])
    if not columns:
        return None
    rows = [row for row in grid.rows if not row.is_teacher and dev[row].keys() >= set(columns)]

    def rank(row: Row, column: Column) -> int:
        return sum(dev[other][column] > dev[row][column] for other in rows)

    def order(row: Row) -> tuple[float, float, bool, bool, int]:
        """A row's sort key. Of equals, a baseline comes first, then random vectors, then the smaller."""
        mean_rank = fmean(fmean(rank(row, column) for column in task) for task in by_task(columns))
        mean_score = fmean(dev[row][column] for column in columns)
        return mean_rank, -mean_score, not row.role, not row.is_random, row.dim

    ordered = sorted(rows, key=order)
    best = ordered[0]
    baselines = {}
    for row in grid.rows:
        if row.is_baseline and row is not best:
            no_lower = [own for own in columns if own in dev[row] and dev[row][own] >= dev[best][own]]
            if no_lower:
                baselines[row] = no_lower
    return Choice(ordered, columns, baselines)


def disadvantaged(rows: list[Row]) -> list[Row]:
    """The rows that never saw the dev texts, if the first row was trained on them. Otherwise none."""
    if rows[0].is_random or not _has_seen_dev(rows[0]):
        return []
    return [row for row in rows if not (row.is_random or _has_seen_dev(row))]


def deciding(columns: list[Column]) -> list[Column]:
    """The columns without those of the paper's tagger on a task that also has the strong one."""
    strong = {(column.task, column.dataset) for column in columns if column.is_strong}
    return [column for column in columns if column.is_strong or (column.task, column.dataset) not in strong]


def _has_seen_dev(row: Row) -> bool:
    exposures = (Exposure.of(run.result) for run in row.runs)
    return any(exposure and exposure.of_dev_matters for exposure in exposures)


def _dev_scores(row: Row) -> dict[Column, float]:
    """The row's mean dev score in each column where all of its runs have one.

    An item that a run leaves out counts as nothing, so that knowing few words is no way to be chosen.
    A baseline is credited with its standard error, if it has one: the best of many rows often leads by luck.
    """
    scores = {}
    for column, cell in row.cells.items():
        details = [run.result.details for run in cell.runs]
        if details and all(own.get("dev_score") is not None for own in details):
            scores[column] = fmean(
                min(own["dev_score"], own["dev_score"] * own.get("dev_share", 1)) for own in details
            )
            scores[column] += fmean(run.result.dev_margin for run in cell.runs)
    return scores
