"""The recommendation in plain words: what dev data chose, how it does on test data, and how to get it."""

import shlex
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from embedlab.report import verdict, wording
from embedlab.report.verdict import Finding
from embedlab.report.wording import listed
from embedlab.results.grid import Column, Grid, Row
from embedlab.results.recommendation import Choice, choose, deciding, disadvantaged
from embedlab.results.standings import Standings
from embedlab.results.statistics import LEVEL, Difference
from embedlab.tasks.families import TEXTS

_TOPIC = "Recommendation"


class Recommendation(NamedTuple):
    finding: Finding
    command: str = ""  # that exports the recommended embedding


def recommend(standings: Standings) -> Recommendation | None:
    """The recommendation, or why there is none. None without dev data or two embeddings to choose from."""
    grid = standings.grid
    choice = choose(grid)
    if not choice:
        if len(_candidates(grid)) < 2:
            return None
        return _nothing(
            "no task has a dev score. hold_out=true keeps a third of each word benchmark as dev data"
        )
    best = choice.rows[0]
    if best.is_random:
        return _nothing(f"none is above random vectors on the dev data of {_tasks(choice.columns)}")
    if rivals := disadvantaged(choice.rows):
        return _nothing(
            f"{best.name} comes first on dev texts that its corpus holds, and that {verdict.names(rivals)} "
            "never saw: leave them out of it"
        )

    text = _for_a_baseline(standings, choice) if best.role else _for_an_embedding(standings, choice)
    embedding = choice.embedding
    command = ""
    if embedding:
        text += _remarks(grid, choice, embedding)
    if embedding and embedding.export:
        command = shlex.join(["embedlab", "export", *embedding.export, "export=vectors.safetensors"])
    return Recommendation(Finding(_TOPIC, best.name, text), command)


def headlines(standings: Standings) -> tuple[list[Finding], str]:
    """The findings that head a report, and the command that exports the recommended embedding.

    They are the recommendation and, where there is no dev data, before it the best all-rounder on test data.
    """
    all_rounder = None if choose(standings.grid) else verdict.all_rounder(standings)
    findings = [all_rounder] if all_rounder else []
    if recommendation := recommend(standings):
        return [*findings, recommendation.finding], recommendation.command
    return findings, ""


def all_findings(standings: Standings) -> list[Finding]:
    """The headlines, and then the finding on each task."""
    return [*headlines(standings)[0], *verdict.by_task(standings)]


def _nothing(reason: str) -> Recommendation:
    return Recommendation(Finding(_TOPIC, "", f"Nothing is recommended, since {reason}."))


def _candidates(grid: Grid) -> list[Row]:
    return [row for row in grid.rows if row.cells and row.is_candidate]


def _for_a_baseline(standings: Standings, choice: Choice) -> str:
    grid = standings.grid
    best, second = choice.rows[:2]
    above = "clearly above" if "dev_error" in best.first.details else "above"
    tasks = _tasks(choice.columns)
    text = f"is the one to use: no embedding is {above} this baseline on the dev data of {tasks}."
    text += _test_scores(grid, best) + _lead_over_second(standings, best, second) + " It needs no vectors."
    if embedding := choice.embedding:
        among = "the embeddings"
        if disadvantaged([row for row in choice.rows if not row.role]):
            among += " that have not seen the dev texts"
        text += f" Of {among}, dev data chose {embedding.name}.{_test_scores(grid, embedding)}"
        is_on_texts = any(column.family == TEXTS.title for column in choice.columns)
        if is_on_texts and not any(result.settings.get("lexical") for result in grid.results):
            text += " lexical=true would score the two together."
    return text


def _for_an_embedding(standings: Standings, choice: Choice) -> str:
    best = choice.rows[0]
    text = f"is the one to use, by the dev data of {_tasks(choice.columns)}."
    text += _test_scores(standings.grid, best)
    rankings = {column: standings.rankings[column] for column in deciding(list(standings.rankings))}
    lost = {column: ranking for column, ranking in rankings.items() if best in ranking.beaten}
    if len(choice.rows) > 1:
        second = choice.rows[1]
        text += _lead_over_second(standings, best, second)
        if len(_leads(standings, best, second)) == 1:  # then that sentence has told of a loss to the second
            lost = {column: ranking for column, ranking in lost.items() if ranking.rows[0] is not second}
    if _is_level_with_random(standings, best):
        text += " Yet it is not significantly above random vectors: give more text, or more test data."
    for baseline, columns in choice.baselines.items():
        text += f" For {_tasks(columns)} alone, dev data prefers the baseline {baseline.name}."
    if lost:
        gaps = (
            f"{ranking.rows[0].name} on {column.title} by {wording.gap(ranking.behind(best).points)}"
            for column, ranking in lost.items()
        )
        text += f" It significantly trails {listed(gaps)}."
    return text


def _remarks(grid: Grid, choice: Choice, embedding: Row) -> str:
    """Sentences on what had no part in the choice, and on what the chosen embedding costs."""
    text = ""
    scored = [column for column in grid.columns if embedding.score(column) is not None]
    counted = {(column.task, column.dataset) for column in choice.columns}
    if uncounted := [column for column in scored if (column.task, column.dataset) not in counted]:
        text += f" {_tasks(uncounted)} did not count, for lack of dev data: see hold_out."
    strong = {column for column in choice.columns if column.is_strong}
    contenders = [row for row in _candidates(grid) if row.cells.keys() >= strong]
    if len(contenders) < len(_candidates(grid)):
        text += f" Only {verdict.names(contenders)} got the strong tagger, whose scores decide."
    if absent := [row.name for row in contenders if row not in choice.rows]:
        text += f" Left out, for a missing dev score: {listed(absent)}."
    if embedding is choice.rows[0]:
        text += verdict.cost(embedding)
    if embedding.first.settings.get("lexical"):
        text += (
            " An export holds the vectors alone: classifier.save and index.save keep the baseline's part too."
        )
    return text


def _tasks(columns: Sequence[Column]) -> str:
    return listed(dict.fromkeys(column.task for column in columns))


def _test_scores(grid: Grid, row: Row) -> str:
    scored = deciding([column for column in grid.columns if row.score(column) is not None])
    shown = [_test_score(row, column) for column in scored]
    return f" On test data it scores {listed(shown)}." if shown else ""


def _test_score(row: Row, column: Column) -> str:
    """The row's score on the task, and among unbalanced classes its macro-F1 too."""
    text = f"{wording.points(row.score(column) or 0)} on {column.title}"
    details = [run.result.details for run in row.cells[column].runs]
    if details[0].get("is_unbalanced"):
        text += f", with a macro-F1 of {wording.points(fmean(own['macro_f1'] for own in details))}"
    return text


def _is_level_with_random(standings: Standings, best: Row) -> bool:
    """Whether the row was tested against random vectors, and is significantly above them on no task."""
    random_rows = (row for row in standings.grid.rows if row.is_random)
    leads = [lead for row in random_rows for lead in _leads(standings, best, row).values()]
    return bool(leads) and not any(lead.is_win for lead in leads)


def _leads(standings: Standings, best: Row, other: Row) -> dict[Column, Difference]:
    """One row's tested leads over another: the tables' own tests, so that no pair is judged in two ways."""
    leads = {column: ranking.differences.get((best, other)) for column, ranking in standings.rankings.items()}
    tested = {column: lead for column, lead in leads.items() if lead and lead.p is not None}
    return {column: tested[column] for column in deciding(list(tested))}


def _lead_over_second(standings: Standings, best: Row, second: Row) -> str:
    """A sentence on how the first row on dev does against the second on test data."""
    leads = _leads(standings, best, second)
    rival = f"{verdict.names([second])}, second on dev"
    if not leads:
        return f" It could not be tested against {rival}."
    if len(leads) > 1:
        won = [column.title for column, lead in leads.items() if lead.is_win]
        return f" Its lead over {rival}, is significant on {listed(won) if won else 'no task'}."

    (lead,) = leads.values()
    if not lead.points:
        return f" It ties with {rival}."
    if lead.points > 0:
        how = f"leads {rival}, by {verdict.described(lead)}"
    else:
        how = f"trails {rival}, by {verdict.described(lead.reversed())}"
    if lead.significant:
        return f" It {how}, which is significant."
    if lead.p is not None and lead.p < LEVEL:  # so its interval, which has no correction, may leave out zero
        return f" It {how}, which is not significant among so many comparisons."
    return f" It {how}, which is not significant."
