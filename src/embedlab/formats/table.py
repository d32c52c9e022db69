"""Small files of columns, as scripts, editors and spreadsheets save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from embedlab.errors import EmbedlabError, FormatError, suggest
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


def chosen_column(
    source: Source, what: str, column: int | str | None, names: list[str], width: int
) -> int | None:
    """The index for the setting task.WHAT_column, given the header's `names` in lower case."""
    if isinstance(column, str):
        if column.lower() not in names[:width]:
            advice = suggest(column.lower(), filter(None, names)) if names else "give its number."
            raise EmbedlabError(f"No header of {source} names task.{what}_column={column}: {advice}")
        return names.index(column.lower())
    if column and abs(column) > width:
        raise EmbedlabError(f"task.{what}_column={column}, but {source} has {width} columns.")
    return None if column is None else (column - (column > 0)) % width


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

    # With tabs or spaces, a spreadsheet quotes all text, or else only what holds a blank or a quote.
    # A line such as ": family" heads a section, and says nothing of that.
    needed = (
        re.search(r'""|\s', field[1:-1]) for text in with_quotes for field in _QUOTED_OR_FIELD.findall(text)
    )
    habitual = sum('"' in text or text[0] == ":" for text in texts) > 0.9 * len(texts) or any(needed)
    blanks = _at_blanks(quoted=habitual and _are_a_spreadsheets(with_quotes, _QUOTED_OR_FIELD.findall))
    semicolons, commas, bars = (_at(separator, _is_quoted(separator, with_quotes)) for separator in ";,|")
    at_tabs = _at("\t", habitual and _is_quoted("\t", with_quotes))

    def tabs(text: str) -> list[str]:
        return at_tabs(text) if "\t" in text else blanks(text)

    # In a tie, "a, b" has its comma for a separator, but "dogs N;PL" and "a,b NN" have their space.
    spaced = sum(bool(re.search(r"\S[;,|] | \| ", text)) for text in texts) > 0.9 * len(texts)
    choices = [semicolons, commas, bars]
    choices.insert(3 if spaced else int(least > 2), blanks)
    choices[:0] = [tabs] * any("\t" in text for text in texts)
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


def _is_quoted(separator: str, with_quotes: list[str]) -> bool:
    fields = re.compile(rf' *("(?!\t)(?:[^"]|"")*") *(?=[{separator}]|$)|([^{separator}]+)')
    return _are_a_spreadsheets(with_quotes, lambda text: ["".join(pair) for pair in fields.findall(text)])


def _at(separator: str, quoted: bool) -> Splitter:
    def split(text: str) -> list[str]:
        if quoted and '"' in text:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        else:
            cells = text.split(separator)
        return [cell.strip(" \t") for cell in cells]

    return split
