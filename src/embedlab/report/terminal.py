"""Results as text, within 80 columns: one table for tagging and one for word tasks, then the verdict."""

import sys
import textwrap
from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from embedlab.inference.errors import visible
from embedlab.report import caveats, leakage, texts, verdict, wording
from embedlab.report.recommendation import headlines
from embedlab.report.tables import KEY, Entry, Table, table
from embedlab.report.terms import terms
from embedlab.results.result import Result
from embedlab.results.spelling import name_of
from embedlab.results.standings import Standings

_COLUMNS_A_TABLE = 5
_SHARING = dict.fromkeys(["Analogy", "Similarity"], "Word tasks")
_MARKS = "+: a combination above every embedding inside it. ++: significantly so."


def one_line(result: Result) -> str:
    tagger_seed = result.details.get("tagger", {}).get("seed", result.seed)
    seeds = f"seed {result.seed}" + f", tagger's seed {tagger_seed}" * (tagger_seed != result.seed)
    line = f"{name_of(result)} on {result.task} ({result.dataset}), {seeds}: "
    if result.score is None:
        return visible(line + f"no score, since {result.details['reason']}")
    leaked = ", with test sentences that are also in train or dev" * leakage.affects_score(result)
    return visible(line + f"{result.metric} {_measured(vars(result))}{leaked}")


def print_result(result: Result) -> None:
    print(one_line(result))
    parts = {name: result.details[name] for name in ("semantic", "syntactic") if name in result.details}
    for name, part in {**parts, **result.details.get("sections", {})}.items():
        print(f"  {visible(name):28} {'no known question' if part['score'] is None else _measured(part)}")
    for name, value in texts.measures(result.details).items():
        print(visible(f"  {name:16} {value}"))
    for note in caveats.of_the_data([result]):
        print(visible(note))


def print_standings(standings: Standings) -> None:
    stream = getattr(sys.stdout, "unescaped", sys.stdout)  # for bold and underlining
    console = Console(file=stream, highlight=False, markup=False, emoji=False)
    notes = [KEY]
    for term in terms(standings.grid):
        print(_wrapped(term, ""))
    titles = {column: _SHARING.get(column.family, column.family) for column in standings.grid.columns}
    for title in dict.fromkeys(titles.values()):
        columns = [column for column in titles if titles[column] == title]
        parts = -(-len(columns) // _COLUMNS_A_TABLE)
        for part in range(parts):
            family = table(
                standings, title, columns[part * len(columns) // parts : (part + 1) * len(columns) // parts]
            )
            console.print()
            console.print(_drawn(family))
            notes += family.notes + [_MARKS] * any(
                entry.gain for line in family.lines for entry in line.entries
            )
    console.print()
    for note in dict.fromkeys(notes + caveats.of_the_seeds(standings.grid) + caveats.warnings(standings)):
        print(_wrapped(note, ""))
    print("\nVerdict")
    findings, command = headlines(standings)
    for finding in [*verdict.by_task(standings), *findings]:
        print(_wrapped(f"{finding.topic}: {finding}", "    "))
    print(f"To export it:\n  {visible(command)}\n" if command else "")


def _wrapped(text: str, indent: str) -> str:
    return textwrap.fill(visible(text), 80, subsequent_indent=indent, break_on_hyphens=False)


def _drawn(family: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE, show_edge=False, show_footer=True, padding=0, pad_edge=False)
    spreads = any(entry.spread for line in family.lines for entry in line.entries)
    drawn.add_column(Text(f"{family.title}\n\n"), "coverage" + "\nsd" * spreads, overflow="fold")
    for key in family.settings:
        drawn.add_column(Text(f"{visible(key.rpartition('.')[2])}\n\n"), justify="right")
    for place, column in enumerate(family.columns):
        header = filter(None, (column.task, column.dataset, column.variant, column.metric))
        footer = family.span(place, "coverage") + f"\n{family.span(place, 'spread')}" * spreads
        width = max(len(_cell(line.entries[place])) for line in family.lines)
        options: dict[str, Any] = {
            "justify": "right",
            "overflow": "fold",
            "min_width": width,
            "max_width": 22,
        }
        drawn.add_column(Text("\n".join(map(visible, header))), footer, **options)
    for line in family.lines:
        drawn.add_row(Text(visible(line.name)), *line.values, *map(_cell, line.entries))
    return drawn


def _cell(entry: Entry) -> Text:
    """The marks stand before the number, which keeps a column's digits in line."""
    marks = "+" * (entry.gain + entry.significant)
    style = "bold underline" if entry.significant else "bold" if entry.gain else ""
    return Text.assemble(
        " ", marks, (entry.text, style), f"±{entry.margin}" * bool(entry.margin), "*" * entry.fewer_runs
    )


def _measured(values: Mapping[str, Any]) -> str:
    interval = " [{:.1f}, {:.1f}]".format(*values["ci95"]) if values["ci95"] else ""
    return f"{values['score']:.1f}{interval}, coverage {wording.share(values['coverage'])}"
