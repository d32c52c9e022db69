"""The recommendation in plain words: what dev data chose, how it does on test data, and how to get it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from embedlab.report import answer, verdict, wording
from embedlab.report.verdict import Finding
from embedlab.report.wording import listed
from embedlab.results.grid import Column, Grid, Row, by_task
from embedlab.results.recommendation import Choice, choose, deciding, disadvantaged
from embedlab.results.standings import Standings
from embedlab.results.statistics import LEVEL, Difference
from embedlab.tasks.families import CRF, TEXTS

_TOPIC = "Recommendation"
_MOST_NAMED = 3  # tasks; more are counted


@dataclass(frozen=True)
class Recommendation:
    """The row that dev data chose, or why there is none."""

    row: Row | None
    claim: str  # the sentence that follows the row's name
    doubt: str = ""  # a sentence that must be read with the claim
    scores: str = ""  # a sentence on its test scores
    reasons: Sequence[str] = ()  # more sentences, the weightiest first
    cost: str = ""  # a sentence on the size of its vectors and their time to train
    export: str = ""  # the command that exports the best embedding
    save: str = ""  # the command that saves the row's predictor, if one task chose it

    @property
    def finding(self) -> Finding:
        """All the sentences as one paragraph."""
        sentences = self.claim, self.scores, self.doubt, *self.reasons, self.cost
        return Finding(_TOPIC, self.row.name if self.row else "", " ".join(filter(None, sentences)))

    @property
    def commands(self) -> dict[str, str]:
        """Each command, under the words that introduce it. That of a predictor comes first."""
        is_own = self.row and not self.row.role
        has_seeds = self.row and any(len(cell.runs) > 1 for cell in self.row.cells.values())
        commands = {
            "To save the first of its seeds" if has_seeds else "To save it for use": self.save,
            "To export its vectors" if is_own else "To export the best vectors": self.export,
        }
        return {title: command for title, command in commands.items() if command}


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
    best, embedding = choice.rows[0], choice.embedding
    tasks = _tasks(choice.columns)
    if len(by_task(choice.columns)) > _MOST_NAMED:
        tasks = wording.counted(len(by_task(choice.columns)), "task")
    if best.is_random:
        return _nothing(f"none is above random vectors on the dev data of {tasks}")
    if rivals := disadvantaged(choice.rows):
        return _nothing(
            f"{best.name} comes first on dev texts that its corpus holds, and that {verdict.names(rivals)} "
            "never saw: leave them out of it"
        )

    doubt = export = ""
    if best.role:
        above = "clearly above" if "dev_error" in best.first.details else "above"
        claim = f"is the one to use: no embedding is {above} this baseline on the dev data of {tasks}."
        reasons = list(_for_a_baseline(standings, choice))
        if best.first.embedding == CRF:
            doubt = "A CRF cannot be saved here: tagger.save keeps the tagger of the best embedding."
    else:
        claim = f"is the one to use, by the dev data of {tasks}."
        reasons = list(_for_an_embedding(standings, choice))
        if _is_level_with_random(standings, best):
            where = ", with the paper's tagger," if _only_others_are_strong(grid) else ""
            doubt = f"Yet{where} it is not significantly above random vectors: give more text or test data."
    if embedding:
        reasons += _remarks(grid, choice, embedding)
    if embedding and embedding.export:
        export = shlex.join(["embedlab", "export", *embedding.export, "export=vectors.safetensors"])
    scores, cost = _test_scores(grid, best), verdict.cost(best).strip()
    return Recommendation(best, claim, doubt, scores, reasons, cost, export, _save(choice))


def headlines(standings: Standings) -> list[Finding]:
    """The recommendation and, where there is no dev data, before it the best all-rounder on test data."""
    all_rounder = None if choose(standings.grid) else verdict.all_rounder(standings)
    recommendation = recommend(standings)
    return list(filter(None, [all_rounder, recommendation.finding if recommendation else None]))


def all_findings(standings: Standings) -> list[Finding]:
    """The headlines, and then the finding on each task."""
    return [*headlines(standings), *verdict.by_task(standings)]


def _nothing(reason: str) -> Recommendation:
    return Recommendation(None, f"Nothing is recommended, since {reason}.")


def _candidates(grid: Grid) -> list[Row]:
    return [row for row in grid.rows if row.cells and row.is_candidate]


def _save(choice: Choice) -> str:
    """The command that saves the first row's predictor, or nothing if several tasks chose the row."""
    if len(choice.columns) > 1:
        return ""
    arguments = choice.rows[0].cells[choice.columns[0]].runs[0].result.save
    return shlex.join(["embedlab", "evaluate", *arguments]) if arguments else ""


def _for_a_baseline(standings: Standings, choice: Choice) -> Iterator[str]:
    grid = standings.grid
    yield _lead_over_second(standings, *choice.rows[:2])
    yield "It needs no vectors."
    if embedding := choice.embedding:
        among = "the embeddings"
        if disadvantaged([row for row in choice.rows if not row.role]):
            among += " that have not seen the dev texts"
        yield f"Of {among}, dev data chose {embedding.name}. {_test_scores(grid, embedding)}".strip()
        is_on_texts = any(column.family == TEXTS.title for column in choice.columns)
        if is_on_texts and not any(result.is_lexical for result in grid.results):
            yield "lexical=true would score the two together."


def _for_an_embedding(standings: Standings, choice: Choice) -> Iterator[str]:
    best = choice.rows[0]
    rankings = {column: standings.rankings[column] for column in deciding(list(standings.rankings))}
    lost = {column: ranking for column, ranking in rankings.items() if best in ranking.beaten}
    if len(choice.rows) > 1:
        second = choice.rows[1]
        yield _lead_over_second(standings, best, second)
        if len(_leads(standings, best, second)) == 1:  # then that sentence has told of a loss to the second
            lost = {column: ranking for column, ranking in lost.items() if ranking.rows[0] is not second}
    for baseline, columns in choice.baselines.items():
        yield f"For {_tasks(columns)} alone, dev data prefers the baseline {baseline.name}."
    if lost:
        gaps = (
            f"{ranking.rows[0].name} on {column.title} by {wording.gap(ranking.behind(best).points)}"
            for column, ranking in lost.items()
        )
        yield f"It significantly trails {listed(gaps)}."


def _remarks(grid: Grid, choice: Choice, embedding: Row) -> Iterator[str]:
    """Sentences on what had no part in the choice, and on what an export of the chosen embedding lacks."""
    scored = [column for column in grid.columns if embedding.score(column) is not None]
    counted = {(column.task, column.dataset) for column in choice.columns}
    if uncounted := [column for column in scored if (column.task, column.dataset) not in counted]:
        yield f"{_tasks(uncounted)} did not count, for lack of dev data: see hold_out."
    strong = {column for column in choice.columns if column.is_strong}
    contenders = [row for row in _candidates(grid) if row.cells.keys() >= strong]
    if len(contenders) < len(_candidates(grid)):
        yield f"Only {verdict.names(contenders)} got the strong tagger, whose scores decide."
    if absent := [row.name for row in contenders if row not in choice.rows]:
        yield f"Left out, for a missing dev score: {listed(absent)}."
    if embedding.first.is_lexical:
        yield "An export holds the vectors alone: classifier.save and index.save keep the baseline too."


def _tasks(columns: Sequence[Column]) -> str:
    return listed(dict.fromkeys(column.task for column in columns))


def _test_scores(grid: Grid, row: Row) -> str:
    scored = deciding([column for column in grid.columns if row.score(column) is not None])
    shown = []
    for column in scored:
        score = f"{wording.points(row.score(column) or 0)} on {column.title}"
        macro = answer.macro_f1(row, column)
        shown.append(f"{score}, with a macro-F1 of {macro}" if macro else score)
    return f"On test data it scores {listed(shown)}." if shown else ""


def _is_level_with_random(standings: Standings, best: Row) -> bool:
    """Whether the row was tested against random vectors, and is significantly above them on no task."""
    random_rows = (row for row in standings.grid.rows if row.is_random)
    leads = [lead for row in random_rows for lead in _leads(standings, best, row).values()]
    return bool(leads) and not any(lead.is_win for lead in leads)


def _only_others_are_strong(grid: Grid) -> bool:
    """Whether the strong tagger has scored some rows, but not random vectors."""
    rows = [row for column in grid.columns if column.is_strong for row in grid.scored(column)]
    return bool(rows) and not any(row.is_random for row in rows)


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
        return f"It could not be tested against {rival}."
    if len(leads) > 1:
        won = [column.title for column, lead in leads.items() if lead.is_win]
        return f"Its lead over {rival}, is significant on {listed(won) if won else 'no task'}."

    (lead,) = leads.values()
    if not lead.points:
        return f"It ties with {rival}."
    if lead.points > 0:
        how = f"leads {rival}, by {verdict.described(lead)}"
    else:
        how = f"trails {rival}, by {verdict.described(lead.reversed())}"
    if lead.significant:
        return f"It {how}, which is significant."
    if lead.p is not None and lead.p < LEVEL:  # so its interval, which has no correction, may leave out zero
        return f"It {how}, which is not significant among so many comparisons."
    return f"It {how}, which is not significant."
