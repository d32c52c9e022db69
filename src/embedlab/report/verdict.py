"""What the test scores show, in plain words: which comes first, by how much, and how surely."""

from collections.abc import Mapping
from typing import NamedTuple

from rich.filesize import decimal

from embedlab.report import wording
from embedlab.report.stored import size_of_export
from embedlab.report.wording import listed
from embedlab.results.grid import Column, Grid, Row
from embedlab.results.standings import Ranking, Standings
from embedlab.results.statistics import Difference

_NOTABLE_COVERAGE_GAP = 0.05
_LOW_COVERAGE = 0.5


class Finding(NamedTuple):
    """A sentence or two that begin with a row's name, if `name` is not empty."""

    topic: str
    name: str
    rest: str

    def __str__(self) -> str:
        return f"{self.name} {self.rest}".lstrip()

    @property
    def with_topic(self) -> str:
        return f"{self.topic}: {self}"


def by_task(standings: Standings) -> list[Finding]:
    """A finding for each column of the grid."""
    return [_on_task(standings, column) for column in standings.grid.columns]


def in_brief(standings: Standings, column: Column) -> Finding:
    """The finding on one task in a line: which row is first, and whether it stands alone."""
    if column not in standings.contested or standings.rankings[column].rows[0].is_random:
        return _without_a_first(standings, column)
    ranking = standings.rankings[column]
    best = ranking.rows[0]
    score = wording.points(best.score(column) or 0)
    if ranking.ahead:
        rest = f"comes first ({score}), but trails {_some(ranking.ahead)} on shared items."
    elif ranking.level:
        rest = f"comes first ({score}), level with {_some(ranking.level)}."
    elif ranking.untested:
        rest = f"comes first ({score}), untested against {_some(ranking.untested)}."
    elif ranking.beaten:
        nearest = ranking.beaten[0]
        rest = f"is best ({score}), {wording.gap(ranking.behind(nearest).points)} above {names([nearest])}."
    else:
        rest = f"scores {score}."
    return Finding(column.title, best.name, rest)


def all_rounder(standings: Standings) -> Finding | None:
    """The embedding with the best mean rank on test data. None with fewer than two tasks or embeddings."""
    candidates = [row for row in standings.grid.rows if row.is_candidate]
    if len(standings.tasks) < 2 or len(candidates) < 2:
        return None
    ranks = standings.mean_ranks
    rankings = {column: standings.rankings[column] for column in standings.contested}
    lack = "rank" if any(ranking.unranked for ranking in rankings.values()) else "score"
    rows = [row for row in ranks if row.is_candidate]
    if not rows:
        return Finding(
            "All tasks", "", f"No embedding has a {lack} on every task, so there is no all-rounder."
        )

    best = rows[0]
    absent = [row.name for row in candidates if row not in ranks]
    among = f" among the {len(rows)} with every {lack}" if absent else ""
    text = f"is the best all-rounder{among}, with a mean rank of {ranks[best]:.1f}."
    text += _wins_and_losses(best, rankings) + cost(best)
    if len(rows) > 1:
        text += f" Next is {rows[1].name}, at {ranks[rows[1]]:.1f}."
    if smaller := next((row for row in rows if row.dim < best.dim), None):
        about = f"{ranks[smaller]:.1f}, with {smaller.dim} dimensions"
        text += f" Of the smaller ones, {smaller.name} does best ({about})."
    beats_random = [
        ranking.above(best, row) for ranking in rankings.values() for row in ranking.rows if row.is_random
    ]
    if any(row.is_random and ranks[row] <= ranks[best] for row in ranks):
        text += " Random vectors rank as well, so none of these can be recommended."
    elif beats_random and not any(beats_random):
        text += " On no task is it significantly above random vectors."
    if absent:
        text += f" Left out, for a missing {lack}: {listed(absent)}."
    return Finding("All tasks", best.name, text)


def described(lead: Difference) -> str:
    """A lead with its interval and its corrected p, such as `2.0 (1.1 to 2.9; p = 0.003)`."""
    p = wording.p_value(lead.adjusted or 0)
    relation = f"< {p.removeprefix('<')}" if p.startswith("<") else f"= {p}"
    interval = "{} to {}; ".format(*map(wording.gap, lead.interval)) if lead.interval else ""
    return f"{wording.gap(lead.points)} ({interval}p {relation})"


def names(rows: list[Row]) -> str:
    """The rows' names as in a sentence, where `random` reads as random vectors."""
    return listed("random vectors" if row.name == "random" else row.name for row in rows)


def cost(row: Row) -> str:
    """A sentence on the size of the row's vectors and their time to train, or nothing if it has none."""
    if not row.vectors:
        return ""
    text = f" It has {row.dim} dimensions for {row.vectors[0]['words']:,} words"
    if file_size := size_of_export(row):
        text += f" ({decimal(file_size)} as .safetensors)"
    if row.seconds is None:
        return f"{text}; what its outside vectors cost to train is not known."
    text += f", and took {wording.duration(row.seconds)} to train"
    if row.is_combined:
        text += ", its sources included"
    elif "teacher" in row.vectors[0]:
        text += ", with its teacher"
    return f"{text}."


def _wins_and_losses(row: Row, rankings: Mapping[Column, Ranking]) -> str:
    held = sum(ranking.is_at_the_top(row) for ranking in rankings.values())
    text = f" It is first, or not significantly different from the first, on {held} of {len(rankings)} tasks"
    losses = [
        f"{column.title} by {wording.gap(ranking.behind(row).points)}"
        for column, ranking in rankings.items()
        if row in ranking.beaten
    ]
    return f"{text}, and trails on {listed(losses)}." if losses else f"{text}."


def _some(rows: list[Row]) -> str:
    """The name of one row, or the number of several. A baseline, or else random vectors, is still named."""
    if len(rows) == 1:
        return names(rows)
    notable = [row for row in rows if row.is_baseline] or [row for row in rows if row.is_random]
    return f"{names(notable[:1])} and {len(rows) - 1} more" if notable else f"{len(rows)} others"


def _without_a_first(standings: Standings, column: Column) -> Finding:
    """The finding on a task on which no embedding has a score, or a rank, or beats random vectors."""
    ranking = standings.rankings.get(column)
    if not ranking or column not in standings.contested:
        has_scores = ranking and _unranked(column, ranking)
        return Finding(column.title, "", f"No embedding has a {'rank' if has_scores else 'score'}.")
    subject = "No ranked embedding" if ranking.unranked else "No embedding"
    score = wording.points(ranking.rows[0].score(column) or 0)
    return Finding(column.title, "", f"{subject} scores above random vectors ({score}).")


def _on_task(standings: Standings, column: Column) -> Finding:
    ranking = standings.rankings.get(column)
    remarks = _unranked(column, ranking) if ranking else ""
    if ranking and column in standings.contested:
        best = ranking.rows[0]
        remarks += _against_references(standings.grid, column, ranking)
        if not best.is_random:
            text = _first_place(ranking, wording.points(best.score(column) or 0)) + _leads(ranking)
            return Finding(column.title, best.name, text + _low_coverage(column, ranking) + remarks)
    finding = _without_a_first(standings, column)
    return finding._replace(rest=finding.rest + remarks)


def _first_place(ranking: Ranking, score: str) -> str:
    """The sentence that follows the first row's name, and says how surely it is the best."""
    level = sorted(ranking.level, key=lambda row: row.is_random)
    if len(level) > 3 and len(level) == len(ranking.rows) - 1:
        return f"comes first ({score}), but none of the other {len(level)} is significantly below it."
    if level:
        verb = "are" if len(level) > 1 or level[0].is_random else "is"
        return f"comes first ({score}), but {names(level)} {verb} not significantly different from it."
    if ranking.untested or ranking.ahead:
        return f"comes first ({score})."
    if any(not row.is_random for row in ranking.beaten):
        return f"is best ({score})."
    return f"scores {score}."


def _leads(ranking: Ranking) -> str:
    """Sentences on the rows that lead the first, on the best that it beats, and on the untested."""
    text = ""
    for row in ranking.ahead:
        lead = ranking.behind(row).reversed()
        text += f" Yet on the items that both cover, {names([row])} leads it by {described(lead)}."
    if ranking.beaten:
        nearest = ranking.beaten[0]
        text += f" It leads {names([nearest])} by {described(ranking.behind(nearest))}."
    if ranking.untested:
        text += f" It could not be tested against {names(ranking.untested)}."
    return text


def _low_coverage(column: Column, ranking: Ranking) -> str:
    """A sentence on the first row's coverage, if that is low or well below another row's."""
    coverages = [row.cells[column].coverage or 0 for row in ranking.rows]
    own, most = coverages[0], max(coverages)
    text = f" Its vocabulary covers only {wording.share(own)} of the items"
    if own < most - _NOTABLE_COVERAGE_GAP:
        return f"{text}, where another covers {wording.share(most)}."
    return f"{text}." if own < _LOW_COVERAGE else ""


def _unranked(column: Column, ranking: Ranking) -> str:
    """A sentence on the rows that have a score but no rank, if there are any besides random vectors."""
    shown = [
        f"{row.name} (covers {wording.share(row.cells[column].coverage or 0)})"
        for row in ranking.unranked
        if not row.is_random
    ]
    if not shown:
        return ""
    reason = "too few shared items or no evidence file" if ranking.lacks_evidence else "too few shared items"
    return f" Not ranked, for {reason}: {listed(shown)}."


def _against_references(grid: Grid, column: Column, ranking: Ranking) -> str:
    """Sentences on how the first embedding compares with a text task's baseline, and with its teacher."""
    first = next((row for row in ranking.rows if row.is_candidate), None)
    if not first:
        return ""
    text = ""
    for row in grid.scored(column):
        score = wording.points(row.score(column) or 0)
        if row.is_teacher:
            ours, theirs = (wording.speed(side.cells[column].texts_per_second) for side in (first, row))
            text += f" The teacher itself scores {score} at {theirs} texts a second, against {ours}."
        elif row.is_baseline:
            text += _against_baseline(ranking, first, row, score)
    return text


def _against_baseline(ranking: Ranking, first: Row, baseline: Row, score: str) -> str:
    lead = ranking.differences.get((baseline, first))
    if not lead:
        return ""
    if lead.points < 0:
        if _is_already_said(ranking, first, baseline):
            return ""
        surely = "significantly" if lead.significant else "not significantly"
        return f" {first.name} is {surely} above the baseline {baseline.name} ({score})."
    text = f" The baseline {baseline.name} {'wins' if lead.points else 'ties'}: no embedding scores above it."
    if lead.points and not _is_already_said(ranking, baseline, first):
        surely = "significantly" if lead.significant else "though not significantly"
        text += f" It leads {first.name} by {wording.gap(lead.points)}, {surely}."
    return text


def _is_already_said(ranking: Ranking, one: Row, other: Row) -> bool:
    """Whether `_first_place` or `_leads` has said how surely the one row is above the other."""
    return one is ranking.rows[0] and other in (*ranking.level, *ranking.beaten[:1])
