"""The recommendation in plain words: what dev data chose, how it does on test data, and how to get it."""

import shlex
from typing import NamedTuple

from embedlab.report import verdict, wording
from embedlab.report.verdict import Finding
from embedlab.report.wording import listed
from embedlab.results.grid import Row
from embedlab.results.recommendation import choose
from embedlab.results.standings import Standings

_TOPIC = "Recommendation"


class Recommendation(NamedTuple):
    finding: Finding
    command: str = ""  # that exports it


def recommend(standings: Standings) -> Recommendation | None:
    """None if there is nothing to say: no dev data, and no two embeddings to choose from."""
    grid = standings.grid
    if not (choice := choose(grid)):
        if len([row for row in grid.rows if row.cells and not row.is_random]) < 2:
            return None
        why = "no task has a dev score. hold_out=true keeps a third of each word benchmark to choose by"
        return Recommendation(Finding(_TOPIC, "", f"Nothing is recommended, since {why}."))
    (best, *others), tasks = choice.rows, listed(dict.fromkeys(column.task for column in choice.columns))
    if best.is_random:
        why = f"none is above random vectors on the dev data of {tasks}"
        return Recommendation(Finding(_TOPIC, "", f"Nothing is recommended, since {why}."))
    text = f"is the one to use, by the dev data of {tasks}."
    scores = {column: score for column in grid.columns if (score := best.score(column)) is not None}
    if scores:
        shown = listed(f"{wording.points(score)} on {column.title}" for column, score in scores.items())
        text += f" On test data it scores {shown}."
    text += "".join(_lead(standings, best, second) for second in others[:1])
    rankings = standings.rankings.items()
    if lost := [(column, ranking) for column, ranking in rankings if best in ranking.beaten]:
        gaps = (f"{r.rows[0].name} on {c.title} by {wording.gap(r.behind(best).points)}" for c, r in lost)
        text += f" It significantly trails {listed(gaps)}."
    if silent := [column.task for column in scores if column not in choice.columns]:
        text += f" {listed(dict.fromkeys(silent))} had no say, for lack of dev data: see hold_out."
    if absent := [
        row.name for row in grid.rows if row.cells and row not in choice.rows and not row.is_random
    ]:
        text += f" Left out, for a missing dev score: {listed(absent)}."
    arguments = best.runs[0].result.export
    command = shlex.join(["embedlab", "export", *arguments, "export=vectors.safetensors"])
    return Recommendation(Finding(_TOPIC, best.name, text + verdict.cost(best)), command * bool(arguments))


def headlines(standings: Standings) -> tuple[list[Finding], str]:
    """The recommendation and its command. Without dev data, the best all-rounder on test data goes first."""
    found = recommend(standings)
    on_test = None if choose(standings.grid) else verdict.all_rounder(standings)
    return list(filter(None, [on_test, found and found.finding])), found.command if found else ""


def _lead(standings: Standings, best: Row, second: Row) -> str:
    leads = {
        column: lead._replace(adjusted=lead.p)  # dev data chose the pair, so there is no other to allow for
        for column, ranking in standings.rankings.items()
        if (lead := ranking.differences.get((best, second))) and lead.p is not None
    }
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
    return f" It {how}, which is {'' if lead.significant else 'not '}significant."
