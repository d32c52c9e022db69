"""Cutting lines into cells, and the evidence for a separator and for a kind of quoting.

`csv` does the cutting. It cannot tell whether a quotation mark quotes a cell or is a word, as in a treebank.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.source import MAX_RECORD, MAX_ROW

BLANKS = " "
"""As a separator: runs of tabs, in which case a cell may hold a space, or else runs of spaces."""

_DECIMAL_COMMA = re.compile(r"[\t;|]-?\d+,\d+(?![^\t;|])")  # in a cell between other separators

Lines = Iterable[tuple[int, str]]


class Row(NamedTuple):
    """A row, with the number of its first line. A line with nothing but separators has no cells."""

    line: int
    cells: list[str]
    text: str


class Dialect(NamedTuple):
    """How a table is written."""

    separator: str
    quote: str = ""  # ", ' or none
    has_texts: bool = False  # whether a cell may hold a whole text, and not just a word or a number

    @property
    def longest(self) -> int:
        """The limit on the characters of a row."""
        return MAX_RECORD if self.has_texts else MAX_ROW

    def rows(self, source: object, lines: Lines) -> Iterator[Row]:
        """The rows of the lines. A quoted cell may hold line ends, but one that never ends is an error."""
        for row in self.unchecked_rows(lines):
            if len(row.text) > self.longest:
                cause = f"the row is over {self.longest:,} characters long, the limit; is a quote left open?"
                raise FormatError(source, row.line, cause)
            if "\n" in row.text and self.has_stray_quote(row.text):
                raise FormatError(source, row.line, "a quotation mark opens a cell that does not end")
            yield row

    def cells(self, line: str) -> list[str]:
        return next(self.unchecked_rows([(0, line)])).cells

    def unchecked_rows(self, lines: Lines) -> Iterator[Row]:
        """The rows of the lines, however badly this dialect fits them."""
        if self.separator == BLANKS:
            yield from (Row(number, self._cut_at_blanks(line), line) for number, line in lines)
            return
        if self.quote == "'":
            lines = _double_quoted(list(lines), self.separator)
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
            if self.separator == "\t" and len(cells) == 1 and not self.has_texts:
                cells = self._cut_at_blanks(text)  # a line that was typed into a file of tabs
            yield Row(last + 1 - len(taken), cells if any(cells) else [], text)
            taken.clear()
            size = 0

    def lines_by_width(self, rows: Iterable[Row], least: int) -> Counter[int]:
        """For each number of cells, how many lines are in sound rows that have it and fill `least` cells."""
        lines: Counter[int] = Counter()
        for row in rows:
            if sum(map(bool, row.cells)) < least or row.text.startswith("# "):
                continue
            if "\n" not in row.text or not self._joins_rows(row, len(row.cells)):
                lines[len(row.cells)] += 1 + row.text.count("\n")
        return lines

    def quoting_fit(self, lines: Sequence[tuple[int, str]], rows: Sequence[Row]) -> int:
        """A rank among dialects that give equally even rows. That of a dialect without quotes is 0."""
        if self.quote == "'":  # an apostrophe may begin and end a text, but hardly most of them
            rewritten = _double_quoted(lines, self.separator)
            changed = sum(new != old for new, old in zip(rewritten, lines, strict=True))
            return 2 if 2 * changed > sum(bool(text.strip()) for _, text in lines) else -1
        texts = (row.text for row in rows if not row.text.startswith("# "))
        return int(bool(self.quote) and not any(map(self.has_stray_quote, texts)))

    def needs_quotes(self, lines: Lines, width: int) -> bool:
        """Whether quoting gives more rows the width, or in a tie, whether a spreadsheet would quote so."""
        plain = self._replace(quote="")
        lead = rows = rows_with_quotes = 0
        has_stray = False
        is_called_for = self.separator not in (BLANKS, "\t")
        for row in self.unchecked_rows(lines):
            if not row.cells or row.text.startswith(("# ", ":")):
                continue
            rows += 1
            if '"' not in row.text:
                continue
            rows_with_quotes += 1
            are_rows = [len(plain.cells(line)) == width for line in row.text.split("\n", 50)[:50]]
            if len(row.text) > self.longest:  # a cell past the limit, unless what it swallowed are rows
                return not any(are_rows[1:])
            if "\n" in row.text and self._joins_rows(row, width):
                lead -= sum(are_rows)
            else:
                lead += int(len(row.cells) == width) - int(all(are_rows))
            has_stray = has_stray or self.has_stray_quote(row.text)
            if not is_called_for:
                is_called_for = any(re.search(r'[",\s]', cell) for cell in self._quoted().findall(row.text))
        if lead:
            return lead > 0
        # With tabs or spaces, a spreadsheet quotes all text, or else only the cells that need it.
        return not has_stray and (is_called_for or rows_with_quotes > 0.9 * rows)

    def has_stray_quote(self, text: str) -> bool:
        return '"' in self._quoted().sub("", text)

    def _joins_rows(self, row: Row, width: int) -> bool:
        """Whether what seems a cell of several lines is rather the rows between two quotation marks."""
        plain = self._replace(quote="")
        first = plain.cells(row.text.partition("\n")[0])
        last = plain.cells(row.text.rpartition("\n")[2])
        are_rows = len(first) == len(last) == width > 1 and (self.separator == "\t" or '"' in first)
        return are_rows or self.has_stray_quote(row.text)

    def _cut_at_blanks(self, line: str) -> list[str]:
        line = line.strip(" \t")
        separator = "\t" if "\t" in line else " "
        cells = next(self._reader([line], separator)) if self.quote and '"' in line else line.split(separator)
        return [cell for raw in cells if (cell := raw.strip(" "))]

    def _reader(self, lines: Iterable[str], separator: str) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD + 2))
        quoting = csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True)  # type: ignore[arg-type]

    def _quoted(self) -> re.Pattern[str]:
        """The pattern of a whole cell in double quotes."""
        gap = "[ \t]" if self.separator == BLANKS else re.escape(self.separator)
        return re.compile(rf'(?:^|(?<={gap})) *+"((?:[^"]++|"")*+)"(?= *(?:{gap}|\Z))')


def candidates(lines: Lines, least: int, *, has_texts: bool, quotes: str) -> Iterator[Dialect]:
    """The dialects that the lines may be in, if they have `least` columns or more. The first wins a tie."""
    texts = [text for _, text in lines if text.strip() and not text.startswith("# ")]
    whole = "".join(texts)
    if has_texts:
        separators = ["\t", ",", ";", "|"]
    elif sum(bool(re.search(r"\S[;,|] | \| ", text)) for text in texts) > 0.9 * len(texts):
        separators = ["\t", ";", ",", "|", BLANKS]  # as in "a, b"
    elif least > 2:
        separators = ["\t", ";", BLANKS, ",", "|"]
    else:
        separators = ["\t", BLANKS, ";", ",", "|"]  # as in "dogs N;PL"
    separators = [mark for mark in separators if mark in whole or mark == ("," if has_texts else BLANKS)]
    if 2 * sum(bool(_DECIMAL_COMMA.search(text)) for text in texts) > len(texts):
        separators.remove(",")
    for separator in separators:
        yield Dialect(separator, "", has_texts)
        for quote in quotes:
            if quote in whole and (separator, quote) != (BLANKS, "'"):
                yield Dialect(separator, quote, has_texts)


def _double_quoted(lines: Sequence[tuple[int, str]], separator: str) -> Lines:
    """The lines, with double quotes around the cells that Weka or an SQL dump put in single ones.

    A quote inside such a cell may be doubled, escaped with a backslash, or left as it is.
    """
    start, end = f"(?:^|(?<=[{separator}]))", f" *(?:[{separator}]|$)"
    in_double_quotes = rf'"(?:[^"]|"")*+"(?={end})'
    in_single_quotes = rf"'((?:[^'\\]|\\.|''|'(?!{end}))*+)'(?={end})"

    def rewritten(cell: re.Match[str]) -> str:
        if cell[1] is None:
            return cell[0]
        return '"' + re.sub(r"['\\](['\\])", r"\1", cell[1]).replace('"', '""') + '"'

    text = "\n".join(line for _, line in lines)
    text = re.sub(f"{start} *(?:{in_double_quotes}|{in_single_quotes})", rewritten, text, flags=re.MULTILINE)
    return zip((number for number, _ in lines), text.split("\n"), strict=False)
