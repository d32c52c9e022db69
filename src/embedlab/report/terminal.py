"""Results as text, within 80 columns: the tables, then the verdict, and the recommendation last."""

import math
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from embedlab.inference.errors import visible
from embedlab.report import answer, caveats, leakage, texts, verdict, wording
from embedlab.report.recommendation import headlines, recommend
from embedlab.report.tables import KEY, Table, TableCell, table
from embedlab.report.terms import meaning
from embedlab.results.grid import Grid, Row
from embedlab.results.recommendation import deciding
from embedlab.results.result import Result
from embedlab.results.runs import Run
from embedlab.results.spelling import name_of
from embedlab.results.standings import Standings
from embedlab.tasks.families import family_titled

_WIDTH = 80  # characters
_MOST_LINES = 4  # of the recommendation, before its command
_MOST_COLUMNS = 5  # of scores in one table
_MARKS = "+: a combination above every embedding inside it. ++: significantly so."


def one_line(result: Result) -> str:
    """A line that says what was scored on which task, and how it did."""
    seeds = f"seed {result.seed}"
    tagger_seed = result.details.get("tagger", {}).get("seed", result.seed)
    if tagger_seed != result.seed:
        seeds += f", tagger's seed {tagger_seed}"
    if result.score is None:
        outcome = f"no score, since {result.details['reason']}"
    else:
        outcome = f"{result.metric} {_measured(vars(result))}"
    if leakage.affects_score(result):
        outcome += ", with test sentences that are also in train or dev"
    return visible(f"{name_of(result)} on {result.task} ({result.dataset}), {seeds}: {outcome}")


def beside_baseline(run: Run, baseline: Run) -> str:
    """A line with a baseline's score, and with how far and how surely the run is above or below it."""
    line = f"Without vectors, {one_line(baseline.result)}"
    grid = Grid.of([run, baseline])
    ranking = Standings(grid).rankings.get(grid.columns[0])
    if not ranking or len(ranking.rows) < 2:
        return line
    first, second = ranking.rows
    lead = ranking.behind(second)
    surely = "significant" if lead.significant else "not significant"
    return visible(f"{line}. {first.name} leads by {verdict.described(lead)}, which is {surely}.")


def print_result(result: Result) -> None:
    """Print one result, with its parts and any caveats about its data."""
    print(one_line(result))
    parts = {name: result.details[name] for name in ("semantic", "syntactic") if name in result.details}
    for name, part in {**parts, **result.details.get("sections", {})}.items():
        print(f"  {visible(name):28} {'no known question' if part['score'] is None else _measured(part)}")
    for name, value in texts.measures(result.details).items():
        print(visible(f"  {name:16} {value}"))
    for note in caveats.of_the_data([result]):
        print(visible(note))


def print_standings(standings: Standings) -> None:
    """Print the tables, their notes, and a line of verdict on each task."""
    stream = getattr(sys.stdout, "unescaped", sys.stdout)  # for bold and underlining
    console = Console(file=stream, highlight=False, markup=False, emoji=False)
    notes = [KEY]
    for scores in _tables(standings):
        console.print()
        console.print(_drawn(scores))
        notes += scores.notes
        if any(entry.gain for entry in scores.entries):
            notes.append(_MARKS)
    console.print()
    for note in dict.fromkeys(notes + caveats.of_the_seeds(standings.grid) + caveats.warnings(standings)):
        print(_wrapped(note))
    findings = [verdict.in_brief(standings, column) for column in standings.grid.columns]
    has_level = any(ranking.level for ranking in standings.rankings.values())
    print("\nVerdict, on test data" + (" (level: not significantly different)" if has_level else ""))
    for finding in findings:
        print(_wrapped(finding.with_topic, indent="    "))
    print()


def print_recommendation(standings: Standings, *, with_command: bool = True) -> None:
    """Print the recommendation in at most five lines, of which the command that gives it is the last."""
    found = recommend(standings)
    if not (found and found.row):
        for finding in headlines(standings):
            print(_wrapped(finding.with_topic, indent="  "))
        return
    costs = [f"{label.capitalize()}: {value}." for label, value, _ in answer.costs(found.row)]
    text = f"Recommendation: {found.row.name} {found.claim} {found.doubt}".strip()
    for sentence in filter(None, [_in_sum(standings, found.row), *costs, meaning(found.row)]):
        if _wrapped(f"{text} {sentence}", indent="  ").count("\n") >= _MOST_LINES:
            break
        text += f" {sentence}"
    print(_wrapped(text, indent="  "))
    if with_command and found.commands:
        title, command = next(iter(found.commands.items()))
        print(visible(f"  {title}: {command}"))


def _in_sum(standings: Standings, row: Row) -> str:
    """A sentence on the row's test score beside the baseline's, or on its places over several tasks."""
    if len(deciding(standings.contested)) > 1:
        held = answer.summed_up(standings, row)[0].value
        return f"On test data it is first, or level with the first, on {held} tasks."
    figures = answer.scores(standings, row)
    parts = [f"Test {label}: {value}{', ' if remark else ''}{remark}." for label, value, remark in figures]
    return " ".join(parts)


def _tables(standings: Standings) -> Iterator[Table]:
    """A table for each family, or for those that share one. One that is too wide is cut into even parts."""
    by_title = defaultdict(list)
    for column in standings.grid.columns:
        by_title[family_titled(column.family).shared_title or column.family].append(column)
    for title, columns in by_title.items():
        parts = math.ceil(len(columns) / _MOST_COLUMNS)
        for start, stop in pairwise(part * len(columns) // parts for part in range(parts + 1)):
            yield table(standings, title, columns[start:stop])


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(visible(text), _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def _drawn(scores: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE, show_edge=False, show_footer=True, padding=0, pad_edge=False)
    has_spreads = any(entry.spread for entry in scores.entries)
    drawn.add_column(
        Text(f"{scores.title}\n\n"), "coverage\nsd" if has_spreads else "coverage", overflow="fold"
    )
    for key in scores.settings:
        drawn.add_column(Text(f"{visible(key.rpartition('.')[2])}\n\n"), justify="right")
    for place, column in enumerate(scores.columns):
        header = filter(None, (column.task, column.dataset, column.variant, column.metric))
        footer = scores.coverage_range(place)
        if has_spreads:
            footer += f"\n{scores.spread_range(place)}"
        drawn.add_column(
            Text("\n".join(map(visible, header))),
            footer,
            justify="right",
            overflow="fold",
            min_width=max(len(_cell(line.entries[place])) for line in scores.lines),
            max_width=22,
        )
    for line in scores.lines:
        drawn.add_row(Text(visible(line.name)), *line.values, *map(_cell, line.entries))
    return drawn


def _cell(entry: TableCell) -> Text:
    """An entry as styled text. Its marks stand before the number, which keeps a column's digits in line."""
    if entry.significant:
        cell = Text.assemble(" ++", (entry.text, "bold underline"))
    elif entry.gain:
        cell = Text.assemble(" +", (entry.text, "bold"))
    else:
        cell = Text(f" {entry.text}")
    if entry.margin:
        cell.append(f"±{entry.margin}")
    if entry.fewer_runs:
        cell.append("*")
    return cell


def _measured(values: Mapping[str, Any]) -> str:
    """The `score`, `ci95` and `coverage` of a result, or of a part of one, as text."""
    interval = " [{:.1f}, {:.1f}]".format(*values["ci95"]) if values["ci95"] else ""
    return f"{values['score']:.1f}{interval}, coverage {wording.share(values['coverage'])}"
