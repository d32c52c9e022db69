"""The recommended row as a few labelled figures, which head the page and end the terminal's output."""

from statistics import fmean
from typing import NamedTuple

from rich.filesize import decimal

from embedlab.report import verdict, wording
from embedlab.report.stored import size_of_export
from embedlab.results.grid import Column, Row
from embedlab.results.recommendation import deciding
from embedlab.results.standings import Ranking, Standings

_MOST_SCORES = 3  # that are shown one by one


class Figure(NamedTuple):
    label: str
    value: str
    remark: str = ""


def scores(standings: Standings, row: Row) -> list[Figure]:
    """The row's test score on each task, beside that of what one would use without it. Many are summed up."""
    columns = deciding([column for column in standings.grid.columns if row.score(column) is not None])
    if len(columns) > _MOST_SCORES:
        return summed_up(standings, row)
    return [
        Figure(
            f"{wording.metric(column.metric)} on {column.title}",
            wording.points(row.score(column) or 0),
            _remark(standings, row, column),
        )
        for column in columns
    ]


def summed_up(standings: Standings, row: Row) -> list[Figure]:
    """On how many tasks the row is at the top, and on how many it beats what one would use without it."""
    rankings = [standings.rankings[column] for column in deciding(standings.contested)]
    held = sum(ranking.is_at_the_top(row) for ranking in rankings)
    figures = [Figure("at the top", f"{held} of {len(rankings)}", "tasks: first, or level with the first")]
    if rivals := [(ranking, rival) for ranking in rankings if (rival := _rival(ranking, row))]:
        won = sum(ranking.above(row, rival) for ranking, rival in rivals)
        names = verdict.names(list(dict.fromkeys(rival for _, rival in rivals)))
        figures.append(Figure(f"above {names}", f"{won} of {len(rivals)}", "tasks, significantly"))
    return figures


def costs(row: Row) -> list[Figure]:
    """The size of the row's predictor if it has just one, or else of its vectors, and their time to train."""
    figures = []
    cells = (row.cells[column] for column in deciding(list(row.cells)))
    details = [cell.runs[0].result.details for cell in cells if cell.runs]
    shape = f"{row.dim} dimensions for {row.vectors[0]['words']:,} words" if row.vectors else "no vectors"
    if len(details) == 1 and "file_bytes" in details[0]:
        remark = f"saved in {details[0]['file_precision']}, with {shape}"
        figures.append(Figure("size", decimal(details[0]["file_bytes"]), remark))
    elif row.vectors and (size := size_of_export(row)):
        figures.append(Figure("size", decimal(size), f"as .safetensors, with {shape}"))
    if row.seconds is not None:
        remark = "for the vectors and their sources" if row.is_combined else "for the vectors"
        figures.append(Figure("training", wording.duration(row.seconds), remark))
    return figures


def _remark(standings: Standings, row: Row, column: Column) -> str:
    parts = [_beside_rival(standings, row, column)]
    if (runs := len(row.cells[column].runs)) > 1:
        parts.append(f"it is a mean of {runs} seeds")
    if macro := macro_f1(row, column):
        parts.append(f"its macro-F1 is {macro}")
    return "; ".join(filter(None, parts))


def _rival(ranking: Ranking, row: Row) -> Row | None:
    """The task's baseline, or else random vectors. The rival of a baseline is the best embedding."""
    others = [other for other in ranking.rows if other is not row]
    if row.role:
        return next((other for other in others if other.is_candidate), None)
    baselines = [other for other in others if other.is_baseline]
    return next(iter(baselines + [other for other in others if other.is_random]), None)


def _beside_rival(standings: Standings, row: Row, column: Column) -> str:
    ranking = standings.rankings[column]
    other = _rival(ranking, row)
    if not other:
        return ""
    rival = f"{verdict.names([other])} ({wording.points(other.score(column) or 0)})"
    lead = ranking.differences.get((row, other))
    if not lead or lead.p is None:
        return f"not tested against {rival}"
    if not lead.significant:
        return f"not significantly different from {rival}"
    return f"significantly {'above' if lead.points > 0 else 'below'} {rival}"


def macro_f1(row: Row, column: Column) -> str:
    """The row's macro-F1 as text, or nothing unless the task's classes are unbalanced."""
    details = [run.result.details for run in row.cells[column].runs]
    if not details[0].get("is_unbalanced"):
        return ""
    return wording.points(fmean(own["macro_f1"] for own in details))
