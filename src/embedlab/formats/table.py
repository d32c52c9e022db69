"""Files of columns, as scripts, editors and spreadsheets save them.

`csv` does the splitting. What is ours is choosing the separator, and whether a quotation mark quotes a cell
or is a word, as it is in a treebank.
"""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from embedlab.errors import EmbedlabError, FormatError, suggest
from embedlab.formats.source import MAX_RECORD, MAX_ROW, InputFile, OnRead

MOST_HEADINGS = 5  # rows above the data
BLANKS = " "
"""As a separator: runs of tabs, in which case a cell may hold a space, or else runs of spaces."""

_LINES_TO_JUDGE = 2000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)

Lines = Iterable[tuple[int, str]]


class Row(NamedTuple):
    """A line with nothing in it but separators has no cells."""

    line: int
    cells: list[str]
    text: str


class Dialect(NamedTuple):
    separator: str
    quoted: bool
    longest: int = MAX_ROW  # characters in a row

    def rows(self, source: object, lines: Lines) -> Iterator[Row]:
        """A quoted cell may hold line ends. Its row has the number of its first line."""
        for row in self.records(lines):
            if len(row.text) > self.longest:
                cause = f"the row is over {self.longest:,} characters long, the limit; is a quote left open?"
                raise FormatError(source, row.line, cause)
            if "\n" in row.text and self.has_stray_quote(row.text):
                raise FormatError(source, row.line, "a quotation mark opens a cell that does not end")
            yield row

    def cells(self, line: str) -> list[str]:
        return next(self.records([(0, line)])).cells

    def records(self, lines: Lines) -> Iterator[Row]:
        if self.separator == BLANKS:
            yield from (Row(number, self._at_blanks(line), line) for number, line in lines)
            return
        taken: list[str] = []
        size = last = 0

        def feed() -> Iterator[str]:
            nonlocal size, last
            for last, line in lines:  # noqa: B007
                taken.append(line)
                size += len(line) + 1
                yield line + "\n"
                if size > self.longest + 1:  # the row is still open
                    return

        for cells in self._reader(feed(), self.separator):
            text = "\n".join(taken)
            cells = [cell.strip(" \t") for cell in cells]
            if self.separator == "\t" and len(cells) == 1 and self.longest == MAX_ROW:
                cells = self._at_blanks(text)  # a line that was typed into a file of tabs
            yield Row(last + 1 - len(taken), cells if any(cells) else [], text)
            taken.clear()
            size = 0

    def _at_blanks(self, line: str) -> list[str]:
        line = line.strip(" \t")
        separator = "\t" if "\t" in line else " "
        if self.quoted and '"' in line:
            return [cell for raw in next(self._reader([line], separator)) if (cell := raw.strip(" "))]
        return [cell for raw in line.split(separator) if (cell := raw.strip(" "))]

    def _reader(self, lines: Iterable[str], separator: str) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD + 2))
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)  # type: ignore[arg-type]

    def has_stray_quote(self, text: str) -> bool:
        return '"' in self._quoted_cell().sub("", text)

    def _quoted_cell(self) -> re.Pattern[str]:
        gap = "[ \t]" if self.separator == BLANKS else re.escape(self.separator)
        return re.compile(rf'(?:^|(?<={gap})) *+"((?:[^"]++|"")*+)"(?= *(?:{gap}|\Z))')


def read_table(
    source: InputFile, least: int, on_read: OnRead = lambda position: None, longest: int = MAX_ROW
) -> Iterator[Row]:
    """Cut at whichever of tabs, semicolons, spaces, commas and bars gives most lines equally many cells.

    That number must be `least` or more.
    """
    first = list(islice(_lines(source, longest), _LINES_TO_JUDGE))
    return read_as(source, *best_dialect(first, least), on_read, longest)


def read_as(source: InputFile, dialect: Dialect, width: int, on_read: OnRead, longest: int) -> Iterator[Row]:
    """With the dialect's separator. Whether cells are quoted is judged on the whole file."""
    dialect = dialect._replace(quoted=True, longest=longest)
    quoted = any('"' in block for block in source.blocks()) and _is_quoted(
        _lines(source, longest), dialect, width
    )
    return dialect._replace(quoted=quoted).rows(source, _lines(source, longest, on_read))


def evenness(lines: Sequence[tuple[int, str]], dialect: Dialect, least: int) -> tuple[int, int]:
    """How many of the lines are in rows of the usual width, and that width."""
    widths: Counter[int] = Counter()
    empty = 0
    for row in dialect.records(lines):
        if not row.cells:
            empty += 1
        elif sum(map(bool, row.cells)) >= least and not row.text.startswith("# "):
            false = "\n" in row.text and _joins_rows(row, dialect, len(row.cells))
            widths[len(row.cells)] += 0 if false else 1 + row.text.count("\n")
    width = max(widths, key=widths.__getitem__, default=0)
    return (widths[width] + empty if widths[width] else 0), width


def usual_width(rows: Iterable[Row]) -> int:
    """In a tie, the one that comes first."""
    widths = Counter(len(row.cells) for row in rows if row.cells)
    return max(widths, key=widths.__getitem__, default=0)


def chosen_column(
    source: InputFile, key: str, column: int | str | None, names: Sequence[str], width: int
) -> int | None:
    """The index for the setting `key`, given the header's `names` in lower case."""
    if isinstance(column, str):
        if column.lower() not in names[:width]:
            advice = suggest(column.lower(), filter(None, names)) if names else "give its number."
            raise EmbedlabError(f"No header of {source} names {key}={column}: {advice}")
        return names.index(column.lower())
    if column and abs(column) > width:
        raise EmbedlabError(f"{key}={column}, but {source} has {width} columns.")
    return None if column is None else (column - (column > 0)) % width


def shown(rows: Iterable[Row]) -> str:
    """The first few, for a message."""
    texts = (row.text for row in rows if row.cells)
    return ", ".join(repr(text if len(text) <= 70 else f"{text[:70]}...") for text in islice(texts, 3))


def number(cell: str) -> float | None:
    """A finite one, with a decimal point or a decimal comma."""
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


def _lines(source: InputFile, longest: int, on_read: OnRead = lambda position: None) -> Lines:
    lines = source.lines(on_read, longest)
    first = [line for line in islice(lines, 1) if not re.fullmatch(r"sep=.", line[1])]  # Excel's hint
    return chain(first, lines)


def best_dialect(lines: Sequence[tuple[int, str]], least: int) -> tuple[Dialect, int]:
    texts = [text for _, text in lines if text.strip() and not text.startswith("# ")]
    # In a tie, "a, b" has its comma for a separator, but "dogs N;PL" and "a,b NN" have their space.
    spaced = sum(bool(re.search(r"\S[;,|] | \| ", text)) for text in texts) > 0.9 * len(texts)
    separators = [";", ",", "|"]
    separators.insert(3 if spaced else int(least > 2), BLANKS)
    whole = "".join(texts)
    found = {
        dialect: evenness(lines, dialect, least)
        for separator in ["\t", *separators]
        if separator in whole or separator == BLANKS
        for dialect in (Dialect(separator, quoted) for quoted in {False, '"' in whole})
    }
    best = max(
        found,
        key=lambda option: (found[option][0], option.quoted and not any(map(option.has_stray_quote, texts))),
    )
    return (best, found[best][1]) if found[best][0] else (Dialect(BLANKS, False), 0)


def _is_quoted(lines: Lines, dialect: Dialect, width: int) -> bool:
    """Whether more rows have the width that way. In a tie, whether a spreadsheet could have written it."""
    plain, lead = dialect._replace(quoted=False), 0
    rows = with_quotes = 0
    stray, needed = False, dialect.separator not in (BLANKS, "\t")
    for row in dialect.records(lines):
        if not row.cells or row.text.startswith(("# ", ":")):
            continue
        rows += 1
        if '"' not in row.text:
            continue
        with_quotes += 1
        inner = row.text.split("\n", 50)[:50]
        if len(row.text) > dialect.longest:  # a cell past the limit, unless what it swallowed are rows
            return not any(len(plain.cells(line)) == width for line in inner[1:])
        if inner[1:] and _joins_rows(row, dialect, width):
            lead -= sum(len(plain.cells(line)) == width for line in inner)
        else:
            lead += (len(row.cells) == width) - all(len(plain.cells(line)) == width for line in inner)
        stray = stray or dialect.has_stray_quote(row.text)
        needed = needed or any(
            re.search(r'[",\s]', cell) for cell in dialect._quoted_cell().findall(row.text)
        )
    # With tabs or spaces, a spreadsheet quotes all text, or else only the cells that need it.
    return lead > 0 or (lead == 0 and not stray and (needed or with_quotes > 0.9 * rows))


def _joins_rows(row: Row, dialect: Dialect, width: int) -> bool:
    """Whether what seems a cell of several lines is rather the rows between two quotation marks."""
    ends = row.text.partition("\n")[0], row.text.rpartition("\n")[2]
    first, last = map(dialect._replace(quoted=False).cells, ends)
    whole = len(first) == len(last) == width > 1 and (dialect.separator == "\t" or '"' in first)
    return whole or dialect.has_stray_quote(row.text)
