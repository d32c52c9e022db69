"""The tables as Markdown, LaTeX and CSV. In each, whatever came from a user's files stays text."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Sequence

from embedlab.formats.spreadsheet import FORMULA
from embedlab.inference.errors import visible
from embedlab.report import wording
from embedlab.report.tables import KEY, MARKS, Record, Table, TableCell

_LATEX_ESCAPES = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "–": "--",
    "-": "-{}",
    # The end of the row before would take these three as its own arguments.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_LATEX = str.maketrans(_LATEX_ESCAPES)


def markdown(tables: Sequence[Table], before: Sequence[str], after: Sequence[str]) -> str:
    """The text of tables.md, with a list of sentences `before` the tables, and notes `after` them."""
    paragraphs = ["\n".join(f"- {_markdown(line)}" for line in before)] if before else []
    for table in tables:
        paragraphs += [f"## {table.title}", _markdown_table(table)]
    paragraphs += map(_markdown, [*_notes(tables), *after])
    return "\n\n".join(paragraphs) + "\n"


def latex(tables: Sequence[Table], after: Sequence[str]) -> str:
    """The text of tables.tex. Each table's caption ends with the notes in `after`."""
    lines = [r"% Needs \usepackage{booktabs}, and XeLaTeX or LuaLaTeX for names in other scripts than Latin."]
    for table in tables:
        caption = " ".join([f"{table.title}.", *_notes([table]), *after])
        lines += ["", r"\begin{table}", r"\centering\small", rf"\caption{{{_latex(caption)}}}"]
        lines += [*_tabular(table), r"\end{table}"]
    return "\n".join(lines) + "\n"


def spreadsheet(records: Iterable[Record]) -> str:
    """The records as CSV, under a header of their keys."""
    rows = list(records)
    text = io.StringIO()
    writer = csv.writer(text)
    if rows:
        writer.writerow(rows[0].keys())
    writer.writerows(map(_csv_cell, row.values()) for row in rows)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    """A value for CSV. Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    if isinstance(value, str):
        return f"'{visible(value)}" if FORMULA.match(value) or value.startswith("'") else visible(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6g}"
    return value


def _markdown_table(table: Table) -> str:
    titles = [f"{column.title}, {wording.metric(column.metric)}".rstrip(", ") for column in table.columns]
    heads = [_markdown(head) for head in (*table.heads, *titles)]
    rows = [["embedding", *heads], [":--", *["--:"] * len(heads)]]
    for group, lines in table.groups.items():
        if len(table.groups) > 1:
            rows.append([f"*{group}*", *[""] * len(heads)])
        for line in lines:
            cells = _cells(table, line.entries, _markdown, "**{}**", "<ins>{}</ins>")
            rows.append([_markdown(line.name), *table.described(line), *cells])
    coverages = map(table.coverage_range, range(len(table.columns)))
    rows.append(["coverage", *[""] * len(table.heads), *coverages])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _tabular(table: Table) -> list[str]:
    """The lines of a table's `tabular` environment."""

    def row(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    columns = table.columns
    blanks = [""] * len(table.heads)
    heads = ["Dim." if head == "dim" else _latex(head) for head in table.heads]
    lines = [
        rf"\begin{{tabular}}{{l{'r' * (len(heads) + len(columns))}}}",
        r"\toprule",
        row("", *blanks, *(_latex(column.task) for column in columns)),
        row("", *blanks, *(_latex(f"{column.dataset} {column.variant}".rstrip()) for column in columns)),
        row("Embedding", *heads, *(_latex(wording.metric(column.metric)) for column in columns)),
    ]
    for group in table.groups.values():
        lines.append(r"\midrule")
        for line in group:
            entries = [entry._replace(spread="") for entry in line.entries]
            cells = _cells(table, entries, _latex, r"\textbf{{{}}}", r"\underline{{{}}}")
            lines.append(row(_latex(line.name), *table.described(line), *cells))
    lines.append(r"\midrule")
    for label, range_of in ("Coverage", table.coverage_range), ("sd", table.spread_range):
        ranges = [_latex(range_of(place)) for place in range(len(columns))]
        if any(ranges):
            lines.append(row(label, *blanks, *ranges))
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _cells(
    table: Table, entries: Sequence[TableCell], escape: Callable[[str], str], bold: str, underlined: str
) -> list[str]:
    """A line's scores in a format's markup. A cell shows its coverage where that varies down the column."""
    cells = []
    for place, entry in enumerate(entries):
        score = escape(entry.text)
        if entry.gain:
            score = bold.format(score)
        if entry.significant:
            score = underlined.format(score)
        rest = f" ± {entry.margin}" if entry.margin else ""
        if entry.fewer_runs:
            rest += "*"
        extras = [f"sd {entry.spread}"] if entry.spread else []
        if entry.coverage and table.coverage_varies(place):
            extras.append(entry.coverage)
        if extras:
            rest += f" ({', '.join(extras)})"
        cells.append(score + escape(rest))
    return cells


def _notes(tables: Sequence[Table]) -> list[str]:
    notes = [KEY] if tables else []
    if any(table.has_combinations for table in tables):
        notes.append(MARKS)
    return list(dict.fromkeys(notes + [note for table in tables for note in table.notes]))


def _markdown(text: str) -> str:
    """The text with whatever Markdown would read as markup escaped."""
    text = re.sub(r"[\\`*_\[\]|~$]|^[#+-](?!\d)|(?<=\w):(?=\S)", r"\\\g<0>", visible(text))
    return html.escape(re.sub(r"^(\d+)([.)]) ", r"\1\\\2 ", text), quote=False)


def _latex(text: str) -> str:
    """The text escaped for LaTeX. Hyphens are parted only where two would make a dash."""
    return re.sub(r"-\{\}(?!-)", "-", visible(text).translate(_LATEX))
