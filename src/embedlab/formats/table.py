"""Small files of columns, as scripts, editors and spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.source import Source

_LINES_TO_JUDGE = 2000
_MAX_LINE = 100_000  # characters
_FIELD = re.compile(r"[^ \t]+")
_QUOTED = re.compile(r'"([^"]|"")*"')
# No blank lies just inside a quote: in `" " O`, two columns each hold a quotation mark.
_QUOTED_OR_FIELD = re.compile(r'"(?![ \t])(?:[^"]|"")*(?<![ \t])"(?![^ \t])|[^ \t]+')
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)

Splitter = Callable[[str], list[str]]


class Row(NamedTuple):
    """A line with nothing in it but separators has no cells."""

    line: int
    cells: list[str]
    text: str


def read_table(source: Source, least: int) -> list[Row]:
    """Cut at whichever of tabs, semicolons, spaces, commas and bars gives most lines equally many cells.

    That number must be `least` or more. Quotes are a spreadsheet's only if all of them could be: in a
    treebank, " is a word.
    """
    lines = list(source.lines())
    for number, text in lines:
        if len(text) > _MAX_LINE:
            raise FormatError(
                source, number, f"the line is over {_MAX_LINE:,} characters long, so it is no row"
            )
    if lines and re.fullmatch(r"sep=.", lines[0][1]):  # Excel's hint
        del lines[0]
    texts = [text for _, text in lines if text.strip() and not text.startswith("# ")]
    split = _best_splitter(texts[:_LINES_TO_JUDGE], least, [text for _, text in lines if '"' in text])
    rows = (Row(number, split(text), text) for number, text in lines)
    return [row if any(row.cells) else row._replace(cells=[]) for row in rows]


def usual_width(rows: Sequence[Row]) -> int:
    """In a tie, the one that comes first."""
    widths = Counter(len(row.cells) for row in rows if row.cells)
    return max(widths, key=widths.__getitem__, default=0)


def number(cell: str) -> float | None:
    """A finite one, with a decimal point or a decimal comma."""
    cell = cell.replace("\u2212", "-")
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


def _best_splitter(texts: list[str], least: int, with_quotes: list[str]) -> Splitter:
    def evenness(split: Splitter) -> int:
        rows = [cells for cells in map(split, texts) if any(cells)]
        widths = Counter(len(cells) for cells in rows if sum(map(bool, cells)) >= least)
        return max(widths.values(), default=0) + len(texts) - len(rows) if widths else 0

    blanks = _at_blanks(quoted=_are_a_spreadsheets(with_quotes, _QUOTED_OR_FIELD.findall))
    tabs, semicolons, commas, bars = (_at(separator, with_quotes) for separator in "\t;,|")
    spaced = sum(bool(re.search(r"\S[,|] | \| ", text)) for text in texts) > 0.9 * len(texts)  # as in "a, b"
    choices = [tabs, semicolons, *([commas, bars, blanks] if spaced else [blanks, commas, bars])]
    best = max(choices, key=evenness)
    return best if evenness(best) else blanks


def _are_a_spreadsheets(texts: list[str], fields: Splitter) -> bool:
    return all(_QUOTED.fullmatch(field) for text in texts for field in fields(text) if '"' in field)


def _unquoted(field: str) -> str:
    return field[1:-1].replace('""', '"') if field.startswith('"') else field


def _at_blanks(*, quoted: bool) -> Splitter:
    """Runs of tabs, in which case a cell may hold a space, or else runs of spaces."""

    def split(text: str) -> list[str]:
        text = text.rstrip(" \t")
        if "\t" in text.lstrip(" \t"):
            fields = [field.strip(" ") for field in re.split("\t+", text)]
        else:
            fields = (_QUOTED_OR_FIELD if quoted else _FIELD).findall(text)
        return [_unquoted(field) or field for field in fields] if quoted and '"' in text else fields

    return split


def _at(separator: str, with_quotes: list[str]) -> Splitter:
    fields = re.compile(rf' *("(?!\t)(?:[^"]|"")*") *(?=[{separator}]|$)|([^{separator}]+)')
    quoted = _are_a_spreadsheets(with_quotes, lambda text: ["".join(pair) for pair in fields.findall(text)])

    def split(text: str) -> list[str]:
        if quoted and '"' in text:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        else:
            cells = text.split(separator)
        return [cell.strip(" \t") for cell in cells]

    return split
