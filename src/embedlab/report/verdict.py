"""What the test scores show, in plain words: which comes first, by how much, and how surely."""

from typing import NamedTuple

from rich.filesize import decimal

from embedlab.report import wording
from embedlab.report.stored import size_of_export
from embedlab.report.wording import listed
from embedlab.results.grid import Column, Grid, Row
from embedlab.results.result import CEILING
from embedlab.results.standings import Ranking, Standings
from embedlab.results.statistics import Difference


class Finding(NamedTuple):
    """A sentence or two that begin with a row's name, if `name` is not empty."""

    topic: str
    name: str
    rest: str

    def __str__(self) -> str:
        return f"{self.name} {self.rest}".lstrip()


def by_task(standings: Standings) -> list[Finding]:
    findings = []
    for column in standings.grid.columns:
        ranking = standings.rankings.get(column)
        unranked = [row for row in ranking.unranked if not row.is_random] if ranking else []
        if ranking and column in standings.contested:
            finding = _on_task(column, ranking)
        else:
            finding = Finding(column.title, "", f"No embedding has a {'rank' if unranked else 'score'}.")
        if ranking and unranked:
            shown = listed(
                f"{row.name} (covers {wording.share(row.cells[column].coverage or 0)})" for row in unranked
            )
            why = "too few shared items" + " or no evidence file" * ranking.lacks_evidence
            finding = finding._replace(rest=f"{finding.rest} Not ranked, for {why}: {shown}.")
        if ranking and column in standings.contested:
            finding = finding._replace(rest=finding.rest + _references(standings.grid, column, ranking))
        findings.append(finding)
    return findings


def all_rounder(standings: Standings) -> Finding | None:
    """None with fewer than two tasks, or two embeddings, to choose by."""
    columns, ranks = standings.contested, standings.mean_ranks
    entrants = [row for row in standings.grid.rows if row.is_entrant]
    if len(standings.tasks) < 2 or len(entrants) < 2:
        return None
    topic, rows = "All tasks", [row for row in ranks if row.is_entrant]
    lack = "rank" if any(standings.rankings[column].unranked for column in columns) else "score"
    if not rows:
        return Finding(topic, "", f"No embedding has a {lack} on every task, so there is no all-rounder.")
    best, rankings = rows[0], {column: standings.rankings[column] for column in columns}
    lost = {
        column: ranking.behind(best).points for column, ranking in rankings.items() if best in ranking.beaten
    }
    held = sum(best in (ranking.rows[0], *ranking.ahead, *ranking.level) for ranking in rankings.values())
    absent = [row.name for row in entrants if row not in ranks]
    among = f" among the {len(rows)} with every {lack}" * bool(absent)
    text = (
        f"is the best all-rounder{among}, with a mean rank of {ranks[best]:.1f}. It is first, or "
        f"not significantly different from the first, on {held} of {len(columns)} tasks"
    )
    text += (
        f", and trails on {listed(f'{c.title} by {wording.gap(g)}' for c, g in lost.items())}."
        if lost
        else "."
    )
    text += cost(best)
    if rows[1:]:
        text += f" Next is {rows[1].name}, at {ranks[rows[1]]:.1f}."
    if smaller := next((row for row in rows if row.dim < best.dim), None):
        about = f"{ranks[smaller]:.1f}, with {smaller.dim} dimensions"
        text += f" Of the smaller ones, {smaller.name} does best ({about})."
    baselines = [(ranking, row) for ranking in rankings.values() for row in ranking.rows if row.is_random]
    if any(row.is_random and ranks[row] <= ranks[best] for row in ranks):
        text += " Random vectors rank as well, so none of these can be recommended."
    elif baselines and not any(ranking.above(best, baseline) for ranking, baseline in baselines):
        text += " On no task is it significantly above random vectors."
    if absent:
        text += f" Left out, for a missing {lack}: {listed(absent)}."
    return Finding(topic, best.name, text)


def _on_task(column: Column, ranking: Ranking) -> Finding:
    best, level = ranking.rows[0], [row for row in ranking.level if not row.is_random]
    score = wording.points(best.score(column) or 0)
    if best.is_random:
        ranked = "ranked " * bool(ranking.unranked)
        return Finding(column.title, "", f"No {ranked}embedding scores above random vectors ({score}).")
    if ranking.level[3:] and len(ranking.level) == len(ranking.rows) - 1:
        text = f"comes first ({score}), but none of the other {len(ranking.level)} is significantly below it."
    elif ranking.level:
        text = f"comes first ({score}), but {names([*level, *(r for r in ranking.level if r.is_random)])}"
        is_plural = ranking.level[1:] or ranking.level[0].is_random
        text += f" {'are' if is_plural else 'is'} not significantly different from it."
    elif ranking.untested or ranking.ahead:
        text = f"comes first ({score})."
    else:
        text = (
            f"is best ({score})." if any(not row.is_random for row in ranking.beaten) else f"scores {score}."
        )
    for row in ranking.ahead:
        lead = ranking.behind(row).reversed()
        text += f" Yet on the items that both cover, {names([row])} leads it by {by(lead)}."
    for row in ranking.beaten[:1]:
        text += f" It leads {names([row])} by {by(ranking.behind(row))}."
    if ranking.untested:
        text += f" It could not be tested against {names(ranking.untested)}."
    coverage = best.cells[column].coverage or 0
    most = max(row.cells[column].coverage or 0 for row in ranking.rows)
    if coverage < max(most - 0.05, 0.5):
        others = f", where another covers {wording.share(most)}" * (coverage < most - 0.05)
        text += f" Its vocabulary covers only {wording.share(coverage)} of the items{others}."
    return Finding(column.title, best.name, text)


def _references(grid: Grid, column: Column, ranking: Ranking) -> str:
    """How the first embedding stands to a text task's baseline, and to its teacher."""
    if not (first := next((row for row in ranking.rows if row.is_entrant), None)):
        return ""
    text = ""
    for row in (row for row in grid.scored(column) if row.role):
        score, lead = wording.points(row.score(column) or 0), ranking.differences.get((row, first))
        if row.role == CEILING:
            ours, theirs = (wording.speed(side.cells[column].texts_per_second) for side in (first, row))
            text += f" The ceiling, {row.name}, scores {score} at {theirs} texts a second, against {ours}."
        elif lead and lead.points >= 0:
            surely = "significantly" if lead.significant else "though not significantly"
            text += (
                f" The baseline {row.name} {'wins' if lead.points else 'ties'}: no embedding scores above it."
            )
            if lead.points and not _is_judged(ranking, row, first):
                text += f" It leads {first.name} by {wording.gap(lead.points)}, {surely}."
        elif lead and not _is_judged(ranking, first, row):
            surely = "significantly" if lead.significant else "not significantly"
            text += f" {first.name} is {surely} above the baseline {row.name} ({score})."
    return text


def _is_judged(ranking: Ranking, one: Row, other: Row) -> bool:
    """Whether `_on_task` has said how surely the one is above the other."""
    return one is ranking.rows[0] and other in (*ranking.level, *ranking.beaten[:1])


def by(lead: Difference) -> str:
    p = wording.p_value(lead.adjusted or 0)
    interval = "{} to {}; ".format(*map(wording.gap, lead.interval)) if lead.interval else ""
    return f"{wording.gap(lead.points)} ({interval}p {p.replace('<', '< ') if '<' in p else f'= {p}'})"


def names(rows: list[Row]) -> str:
    return listed("random vectors" if row.name == "random" else row.name for row in rows)


def cost(row: Row) -> str:
    if not row.vectors:
        return ""
    dim, words = row.dim, row.vectors[0]["words"]
    size = f" It has {dim} dimensions for {words:,} words"
    if file_size := size_of_export(row):
        size += f" ({decimal(file_size)} as .safetensors)"
    if row.seconds is None:
        return f"{size}; what its outside vectors cost to train is not known."
    included = (
        ", its sources included" if row.is_combined else ", with its teacher" * ("teacher" in row.vectors[0])
    )
    return f"{size}, and took {wording.duration(row.seconds)} to train{included}."
