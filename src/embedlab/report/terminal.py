"""Results as text, within 80 columns: one table for tagging and one for word tasks, as in the paper."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from embedlab.experiment.results import Result
from embedlab.report.grid import Cell, Column, arrange, name_of

_TINY = 5_000_000  # tokens
_COLUMNS_A_TABLE = 5


def one_line(result: Result) -> str:
    line = f"{name_of(result)} on {result.task} ({result.dataset}), seed {result.seed}: "
    if result.score is None:
        return line + f"no score, since {result.details['reason']}"
    return line + f"{result.metric} {_measured(vars(result))}"


def print_result(result: Result) -> None:
    print(one_line(result))
    parts = {name: result.details[name] for name in ("semantic", "syntactic") if name in result.details}
    for name, part in {**parts, **result.details.get("sections", {})}.items():
        print(f"  {name:28} {'no known question' if part['score'] is None else _measured(part)}")
    for note in _caveats([result]):
        print(note)


def print_tables(results: Sequence[Result], floors: Sequence[Result] = ()) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    notes = ["± is half the width of the 95% interval. Coverage is the share of the test items with vectors."]
    for title, tagging in ("Tagging", True), ("Word tasks", False):
        rows = arrange([result for result in (*floors, *results) if ("tagger" in result.details) == tagging])
        cells = [cell for row in rows.values() for cell in row.values()]
        runs = max((len(cell.results) for cell in cells), default=0)
        columns = [
            c for c in dict.fromkeys(map(Column.of, results)) if any(c in row for row in rows.values())
        ]
        for start in range(0, len(columns), _COLUMNS_A_TABLE):
            console.print()
            console.print(_table(title, rows, columns[start : start + _COLUMNS_A_TABLE], runs))
        if runs > 1:
            notes.append(f"Each cell is a mean of {runs} runs with other seeds; ± leaves out their spread.")
        if any(0 < len(cell.results) < runs for cell in cells):
            notes.append("*: a mean of fewer runs.")
        if _trails_random(rows):
            notes.append("Some score below random vectors: a small corpus needs more epochs, or more text.")
        if any(cell.results and cell.score is None for cell in cells):
            notes.append("none: too few test items are covered for a score.")
    console.print()
    for note in dict.fromkeys(notes + _caveats(results)):
        console.print(note)


def _trails_random(rows: Mapping[str, Mapping[Column, Cell]]) -> bool:
    floors = {
        column: (cell.score or 0) - (cell.margin or 0) for column, cell in rows.get("random", {}).items()
    }
    cells = (
        (cell, floors[column]) for row in rows.values() for column, cell in row.items() if column in floors
    )
    return any(cell.score is not None and cell.score + (cell.margin or 0) < floor for cell, floor in cells)


def _table(
    title: str, rows: Mapping[str, Mapping[Column, Cell]], columns: Sequence[Column], runs: int
) -> Table:
    table = Table(box=box.SIMPLE, show_edge=False, show_footer=True, padding=(0, 0, 0, 1), pad_edge=False)
    table.add_column(Text(f"{title}\n\n"), "coverage", overflow="fold")
    for column in columns:
        shares = [result.coverage for row in rows.values() if column in row for result in row[column].results]
        span = dict.fromkeys(f"{100 * share:.0f}" for share in ((min(shares), max(shares)) if shares else ()))
        header = Text(f"{column.task}\n{column.dataset}\n{column.metric}")
        table.add_column(
            header, "–".join(span) + "%" * bool(span), justify="right", overflow="fold", max_width=16
        )
    for name, row in rows.items():
        table.add_row(Text(name), *(_cell(row.get(column), runs) for column in columns))
    return table


def _cell(cell: Cell | None, runs: int) -> str:
    if cell is None:
        return "-"
    if cell.score is None:
        return "none" if cell.results else "failed"
    margin = "" if cell.margin is None else f"±{cell.margin:.1f}"
    return f"{cell.score:.1f}{margin}{'*' if len(cell.results) < runs else ''}"


def _measured(values: Mapping[str, Any]) -> str:
    interval = " [{:.1f}, {:.1f}]".format(*values["ci95"]) if values["ci95"] else ""
    return f"{values['score']:.1f}{interval}, coverage {values['coverage']:.0%}"


def _caveats(results: Sequence[Result]) -> list[str]:
    notes = []
    corpora = {(c["name"], c["size"]) for result in results if (c := result.provenance.get("corpus"))}
    if any(result.model_labelled for result in results) or any(name == "sample" for name, _ in corpora):
        notes.append("The sample's tags and parses are model-labelled.")
    for name, size in sorted(corpora):
        if size < _TINY:
            notes.append(f"The corpus ({name}, {size:,} tokens) is tiny: a larger one may rank differently.")
    return notes
