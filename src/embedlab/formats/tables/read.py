"""Reading a table: its separator, its quoting, its header and its rows."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from embedlab.errors import EmbedlabError
from embedlab.formats.json_records import is_json, read_json_table
from embedlab.formats.source import InputFile, OnRead, ignore_progress
from embedlab.formats.tables.columns import Column, number
from embedlab.formats.tables.dialect import Dialect, Lines, Row, candidates
from embedlab.formats.tables.header import Schema, columns_of, named_header, spans_table, unnamed_headings
from embedlab.formats.tables.ragged import fitted_to_width, some_lines
from embedlab.system import progress

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
RECORD_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".jsonl", ".ndjson", ".parquet")

_LINES_TO_JUDGE = 1000  # for the dialect
_ROWS_TO_JUDGE, _CHARACTERS_TO_JUDGE = 5000, 1_000_000  # for the header and the columns of a streamed table
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """The rows below a table's header. If it is streamed, `rows` are the first, and `rest` runs once."""

    source: InputFile
    separator: str
    width: int
    header: list[str]  # its cells; none if there is no header
    rows: list[Row]
    rest: Iterable[Row] = ()
    guessed: Sequence[Row] = ()  # the rows that were taken for titles and a header by their content alone

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.rows, self.width, self.header)

    def named(self, pattern: str) -> list[Column]:
        return [column for column in self.columns if column.is_named(pattern)]

    def announce_guessed_header(self) -> None:
        if self.guessed:
            lines = some_lines([row.line for row in self.guessed])
            progress.once(f"{self.source}, {lines}: {self.guessed[-1].cells!r:.200} is taken for a header.")

    def without_comments(self) -> list[Row]:
        """All the rows of a table of words that have cells.

        "# Word 1" is a comment, but "#tag" may be a word.
        """

        def is_comment(row: Row) -> bool:
            is_a_word = re.fullmatch(r"#\w\S*", row.cells[0]) and len(row.cells) == self.width
            return row.cells[0].startswith("#") and not is_a_word

        return [row for row in chain(self.rows, self.rest) if row.cells and not is_comment(row)]


def load_table(source: InputFile, schema: Schema) -> Table:
    """A whole table or JSON file in memory, with rows of one width, and without a last row of totals."""
    start = source.start()
    if not start.strip():
        raise EmbedlabError(f"{source} is empty.")
    if is_json(source, start):
        names, rows = read_json_table(source)
        table = Table(source, "", len(names), names, rows)
    else:
        dialect, width, all_rows = _rows_of(source, schema, ignore_progress, quotes="\"'")
        if schema.has_texts:  # a row's own text would double the memory
            all_rows = (row._replace(text="") for row in all_rows)
        table = _below_header(source, schema, dialect, width, list(all_rows))
        table.announce_guessed_header()
        rows = table.rows if schema.has_texts else table.without_comments()
        rows = [row for row in rows if row.cells and row.cells != table.header]  # of files that were joined
        may_be_short = schema.is_ragged or dialect.separator == "\t"  # editors strip a row's last tabs
        rows = fitted_to_width(source, rows, table.width, table.separator, may_be_short=may_be_short)
        if rows and _is_total(rows[-1], rows[:-1]):
            progress.once(f"{source}, line {rows.pop().line}: the row of totals is left out.")
    if not rows:
        raise EmbedlabError(f"{source} has a header, and no rows.")
    return replace(table, rows=rows)


def stream_table(source: InputFile, schema: Schema, on_read: OnRead = ignore_progress) -> Table:
    """A table of any size, with its rows as the file has them: ragged, empty and comments too."""
    dialect, width, rows = _rows_of(source, schema, on_read, quotes='"')
    first, size = [], 0
    for row in islice(rows, _ROWS_TO_JUDGE):
        first.append(row)
        size += len(row.text)
        if size > _CHARACTERS_TO_JUDGE:
            break
    return replace(_below_header(source, schema, dialect, width, first), rest=rows)


def sample_table(source: InputFile, schema: Schema, lines: Sequence[tuple[int, str]]) -> Table:
    """Some lines as the table that they most resemble, to tell whether the file is one. Raises no error."""
    dialect, width = best_dialect(lines, schema)
    return _below_header(source, schema, dialect, width, list(dialect.unchecked_rows(lines)))


def sample_lines(start: str) -> list[tuple[int, str]]:
    """The numbered lines of a file's `start`, without a last one that may be cut."""
    lines = start.split("\n")
    if len(start) > 60_000 and len(lines) > 1:
        lines.pop()
    return list(islice(_without_hint(enumerate(lines, 1)), _LINES_TO_JUDGE))


def best_dialect(lines: Sequence[tuple[int, str]], schema: Schema, quotes: str = '"') -> tuple[Dialect, int]:
    """The dialect that gives the most lines equally many cells, and that number of cells.

    Texts are full of separators. So for them a header with known names counts first, and then that most rows
    have several cells.
    """
    least = 1 if schema.has_texts else len(schema.roles)
    ranked = []
    for dialect in candidates(lines, least, has_texts=schema.has_texts, quotes=quotes):
        rows = list(dialect.unchecked_rows(lines))
        filled = [row for row in rows if row.cells]
        by_width = dialect.lines_by_width(filled, least)
        width = max(by_width, key=by_width.__getitem__, default=least)
        header, is_split = None, False
        if schema.has_texts:
            width = usual_width(filled)
            header = named_header(filled, width, schema)
            width = len(header.cells) if header else width
            is_split = width > 1 and (
                bool(header) or 2 * sum(len(row.cells) == width for row in filled) >= len(filled)
            )
        even_lines = by_width[width] and by_width[width] + len(rows) - len(filled)
        ranked.append(
            ((bool(header), is_split, even_lines, dialect.quoting_fit(lines, filled)), dialect, width)
        )
    _, dialect, width = max(ranked, key=lambda option: option[0])
    return dialect, width


def usual_width(rows: Iterable[Row]) -> int:
    """The number of cells that most rows have, or in a tie the one that comes first."""
    widths = Counter(len(row.cells) for row in rows if row.cells)
    return max(widths, key=widths.__getitem__, default=0)


def _rows_of(
    source: InputFile, schema: Schema, on_read: OnRead, quotes: str
) -> tuple[Dialect, int, Iterator[Row]]:
    """The dialect, the width and the rows. Whether double quotes quote is judged on the whole file."""
    dialect, width = best_dialect(sample_lines(source.start()), schema, quotes)

    def lines(on_read: OnRead = ignore_progress) -> Lines:
        return _without_hint(source.lines(on_read, dialect.longest))

    if dialect.quote != "'":
        dialect = dialect._replace(quote='"')
        if not (any('"' in block for block in source.blocks()) and dialect.needs_quotes(lines(), width)):
            dialect = dialect._replace(quote="")
    return dialect, width, dialect.rows(source, lines(on_read))


def _without_hint(lines: Iterator[tuple[int, str]]) -> Lines:
    """The lines without a first one such as `sep=;`, which Excel reads and writes."""
    first = [line for line in islice(lines, 1) if not re.fullmatch(r"sep=.", line[1])]
    return chain(first, lines)


def _below_header(source: InputFile, schema: Schema, dialect: Dialect, width: int, rows: list[Row]) -> Table:
    headings = []
    if header := named_header(rows[:_LINES_TO_JUDGE], width, schema):
        cells, last = header.cells, header.line
        width = max(width, len(cells)) if schema.is_ragged else len(cells)
    elif headings := unnamed_headings(rows, width, dialect.separator, schema):
        cells = headings[-1].cells if spans_table(headings[-1].cells, width) else []
        last = headings[-1].line
    else:
        cells, last = [], 0
    below = [row for row in rows if row.line > last]
    return Table(source, dialect.separator, width, cells, below, guessed=headings)


def _is_total(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row is the word Total and numbers, of which one is the sum of its column."""
    words = [cell for cell in row.cells if cell and number(cell) is None]
    if len(words) != 1 or not _TOTAL.fullmatch(words[0]) or len(above) < 2:
        return False
    return any(
        math.isclose(value, sum(number(other.cells[at]) or 0 for other in above), abs_tol=0.01)
        for at, value in enumerate(map(number, row.cells))
        if value is not None
    )
