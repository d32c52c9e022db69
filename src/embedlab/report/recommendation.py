"""The recommendation in plain words: what dev data chose, how it does on test data, and how to get it."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from embedlab.report import verdict, wording
from embedlab.report.verdict import Finding
from embedlab.report.wording import listed
from embedlab.results.grid import Column, Grid, Row
from embedlab.results.recommendation import Choice, choose, unfair_to
from embedlab.results.standings import Standings
from embedlab.results.statistics import LEVEL, Difference

_TOPIC = "Recommendation"


class Recommendation(NamedTuple):
    finding: Finding
    command: str = ""  # that exports it


def recommend(standings: Standings) -> Recommendation | None:
    """None if there is nothing to say: no dev data, and no two embeddings to choose from."""
    return _recommend(standings, choose(standings.grid))


def headlines(standings: Standings) -> tuple[list[Finding], str]:
    """The recommendation and its command. Without dev data, the best all-rounder on test data goes first."""
    found = _recommend(standings, choice := choose(standings.grid))
    on_test = None if choice else verdict.all_rounder(standings)
    return list(filter(None, [on_test, found and found.finding])), found.command if found else ""


def _recommend(standings: Standings, choice: Choice | None) -> Recommendation | None:
    grid = standings.grid
    if not choice:
        if len([row for row in grid.rows if row.cells and row.is_entrant]) < 2:
            return None
        why = "no task has a dev score. hold_out=true keeps a third of each word benchmark as dev data"
        return Recommendation(Finding(_TOPIC, "", f"Nothing is recommended, since {why}."))
    best, tasks = choice.rows[0], _tasks(choice.columns)
    if best.is_random:
        why = f"none is above random vectors on the dev data of {tasks}"
        return Recommendation(Finding(_TOPIC, "", f"Nothing is recommended, since {why}."))
    if rivals := unfair_to(choice.rows):
        why = f"{best.name} comes first on dev texts that its corpus holds"
        why += f", and that {verdict.names(rivals)} never saw"
        return Recommendation(
            Finding(_TOPIC, "", f"Nothing is recommended, since {why}: leave them out of it.")
        )
    text = _for_a_baseline(standings, choice) if best.role else _for_an_embedding(standings, choice)
    if not (embedding := choice.embedding):
        return Recommendation(Finding(_TOPIC, best.name, text))
    if silent := [c for c in grid.columns if embedding.score(c) is not None and c not in choice.columns]:
        text += f" {_tasks(silent)} did not count, for lack of dev data: see hold_out."
    if absent := [row.name for row in grid.rows if row.cells and row.is_entrant and row not in choice.rows]:
        text += f" Left out, for a missing dev score: {listed(absent)}."
    if embedding is best:
        text += verdict.cost(best)
    if embedding.runs[0].result.settings.get("lexical"):
        text += " An export holds the vectors alone, without the baseline's part."
    command = shlex.join(["embedlab", "export", *embedding.export, "export=vectors.safetensors"])
    return Recommendation(Finding(_TOPIC, best.name, text), command if embedding.export else "")


def _for_a_baseline(standings: Standings, choice: Choice) -> str:
    grid, (best, second, *_) = standings.grid, choice.rows
    text = (
        f"is the one to use: no embedding is above this baseline on the dev data of {_tasks(choice.columns)}."
    )
    text += _scores(grid, best) + _lead(standings, best, second) + " It needs no vectors."
    if embedding := choice.embedding:
        is_narrowed = unfair_to([row for row in choice.rows if not row.role])
        among = "the embeddings that have not seen the dev texts" if is_narrowed else "the embeddings"
        text += f" Of {among}, dev data chose {embedding.name}.{_scores(grid, embedding)}"
        if not any(run.result.settings.get("lexical") for row in grid.rows for run in row.runs):
            text += " lexical=true would score the two together."
    return text


def _for_an_embedding(standings: Standings, choice: Choice) -> str:
    best, *others = choice.rows
    text = f"is the one to use, by the dev data of {_tasks(choice.columns)}.{_scores(standings.grid, best)}"
    text += "".join(_lead(standings, best, second) for second in others[:1])
    text += _level_with_random(standings, best)
    for baseline, where in choice.baselines.items():
        text += f" For {_tasks(where)} alone, dev data prefers the baseline {baseline.name}."
    lost = {column: ranking for column, ranking in standings.rankings.items() if best in ranking.beaten}
    if others and len(_leads(standings, best, others[0])) == 1:  # then that pair has had its sentence
        lost = {column: ranking for column, ranking in lost.items() if ranking.rows[0] is not others[0]}
    if lost:
        gaps = (
            f"{r.rows[0].name} on {c.title} by {wording.gap(r.behind(best).points)}" for c, r in lost.items()
        )
        text += f" It significantly trails {listed(gaps)}."
    return text


def _tasks(columns: Sequence[Column]) -> str:
    return listed(dict.fromkeys(column.task for column in columns))


def _scores(grid: Grid, row: Row) -> str:
    scores = [f"{wording.points(s)} on {c.title}" for c in grid.columns if (s := row.score(c)) is not None]
    return f" On test data it scores {listed(scores)}." if scores else ""


def _level_with_random(standings: Standings, best: Row) -> str:
    baselines = (row for row in standings.grid.rows if row.is_random)
    leads = [lead for row in baselines for lead in _leads(standings, best, row).values()]
    if not leads or any(lead.significant and lead.points > 0 for lead in leads):
        return ""
    return " Yet it is not significantly above random vectors: give more text, or more test data."


def _leads(standings: Standings, best: Row, other: Row) -> dict[Column, Difference]:
    """The very tests that the verdict and the tables have, so that no pair is judged in two ways."""
    return {
        column: lead
        for column, ranking in standings.rankings.items()
        if (lead := ranking.differences.get((best, other))) and lead.p is not None
    }


def _lead(standings: Standings, best: Row, second: Row) -> str:
    leads = _leads(standings, best, second)
    against = f"{verdict.names([second])}, second on dev,"
    if not leads:
        return f" It could not be tested against {against[:-1]}."
    won = [column.title for column, lead in leads.items() if lead.significant and lead.points > 0]
    if len(leads) > 1:
        return f" Its lead over {against} is significant on {listed(won) if won else 'no task'}."
    (lead,) = leads.values()
    how = f"leads {against} by {verdict.by(lead)}"
    if lead.points < 0:
        how = f"trails {against} by {verdict.by(lead.reversed())}"
    if not lead.points:
        return f" It ties with {against[:-1]}."
    if lead.significant:
        return f" It {how}, which is significant."
    would_be_alone = lead.p is not None and lead.p < LEVEL  # and so its interval may leave out zero
    return f" It {how}, which is not significant{' among so many comparisons' if would_be_alone else ''}."
