"""The tables as Markdown, LaTeX and CSV. In each, whatever came from a user's files stays text."""

import csv
import html
import io
import re
from collections.abc import Callable, Iterable, Sequence

from embedlab.inference.errors import visible
from embedlab.report.tables import KEY, MARKS, Entry, Record, Table
from embedlab.report.wording import METRICS

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"},
        **{"[": "{[}", "]": "{]}", "*": "{*}"},  # which a row's end before them would take as its own
        **{"-": "-{}", '"': r"\texttt{\char34}", "±": r"$\pm$", "–": "--"},
    }
)


def markdown(tables: Sequence[Table], before: Sequence[str], after: Sequence[str]) -> str:
    """With a list of sentences `before` the tables, and notes `after` them."""
    parts = ["\n".join(f"- {_markdown(line)}" for line in before)] if before else []
    for table in tables:
        heads = [
            _markdown(f"{column.title}, {METRICS.get(column.metric, column.metric)}".rstrip(", "))
            for column in table.columns
        ]
        heads = [*map(_markdown, table.heads), *heads]
        rows = [["embedding", *heads], [":--", *["--:"] * len(heads)]]
        for group, lines in table.groups.items():
            rows += [[f"*{group}*", *[""] * len(heads)]] * (len(table.groups) > 1)
            for line in lines:
                cells = _cells(table, line.entries, _markdown, "**{}**", "<ins>{}</ins>")
                rows.append([_markdown(line.name), *table.described(line), *cells])
        spans = (table.span(place, "coverage") for place in range(len(table.columns)))
        rows.append(["coverage", *[""] * len(table.heads), *spans])
        parts += [f"## {table.title}", "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    return "\n\n".join([*parts, *map(_markdown, [*_notes(tables), *after])]) + "\n"


def latex(tables: Sequence[Table], after: Sequence[str]) -> str:
    lines = [r"% Needs \usepackage{booktabs}, and XeLaTeX or LuaLaTeX for names in other scripts than Latin."]
    for table in tables:
        columns, gaps = table.columns, [""] * len(table.heads)

        def row(*cells: str) -> str:
            return " & ".join(cells) + r" \\"

        caption = " ".join([f"{table.title}.", *_notes([table]), *after])
        lines += ["", r"\begin{table}", r"\centering\small", rf"\caption{{{_latex(caption)}}}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(gaps) + len(columns))}}}", r"\toprule"]
        lines.append(row("", *gaps, *(_latex(column.task) for column in columns)))
        lines.append(
            row("", *gaps, *(_latex(f"{column.dataset} {column.variant}".rstrip()) for column in columns))
        )
        heads = ("Dim." if head == "dim" else _latex(head) for head in table.heads)
        lines.append(row("Embedding", *heads, *(_latex(METRICS.get(c.metric, c.metric)) for c in columns)))
        for group in table.groups.values():
            lines.append(r"\midrule")
            for line in group:
                entries = [entry._replace(spread="") for entry in line.entries]
                cells = _cells(table, entries, _latex, r"\textbf{{{}}}", r"\underline{{{}}}")
                lines.append(row(_latex(line.name), *table.described(line), *cells))
        lines.append(r"\midrule")
        for label, key in ("Coverage", "coverage"), ("sd", "spread"):
            if any(spans := [_latex(table.span(place, key)) for place in range(len(columns))]):
                lines.append(row(label, *gaps, *spans))
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def spreadsheet(records: Iterable[Record]) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""

    def cell(value: object) -> object:
        if isinstance(value, str):
            return "'" * bool(re.match(r"\s*[=+\-@＝＋－＠]|'", value)) + visible(value)  # noqa: RUF001
        return (
            str(value).lower()
            if isinstance(value, bool)
            else f"{value:.6g}"
            if isinstance(value, float)
            else value
        )

    rows, text = list(records), io.StringIO()
    csv.writer(text).writerows([*rows[:1], *(map(cell, row.values()) for row in rows)])
    return text.getvalue()


def _cells(
    table: Table, entries: Sequence[Entry], escape: Callable[[str], str], bold: str, underlined: str
) -> list[str]:
    """Coverage stands in a cell where it varies down the column."""
    cells = []
    for place, entry in enumerate(entries):
        text = escape(entry.text)
        text = bold.format(text) if entry.gain else text
        text = underlined.format(text) if entry.significant else text
        extras = [f"sd {entry.spread}"] * bool(entry.spread)
        extras += [entry.coverage] * (bool(entry.coverage) and "–" in table.span(place, "coverage"))
        rest = f" ± {entry.margin}" * bool(entry.margin) + "*" * entry.fewer_runs
        cells.append(text + escape(rest + f" ({', '.join(extras)})" * bool(extras)))
    return cells


def _notes(tables: Sequence[Table]) -> list[str]:
    notes = [KEY] * bool(tables) + [MARKS] * any(table.has_combinations for table in tables)
    return list(dict.fromkeys(notes + [note for table in tables for note in table.notes]))


def _markdown(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$]|^[#+-](?!\d)|(?<=\w):(?=\S)", r"\\\g<0>", visible(text))
    return html.escape(re.sub(r"^(\d+)([.)]) ", r"\1\\\2 ", text), quote=False)


def _latex(text: str) -> str:
    return re.sub(r"-\{\}(?!-)", "-", visible(text).translate(_LATEX))
