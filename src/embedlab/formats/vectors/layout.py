"""How the rows of a vector file lie, going by its first bytes: as text, as CSV, or in binary."""

import re
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.source import InputFile
from embedlab.formats.vectors import spreadsheet, text
from embedlab.formats.vectors.extras import Extras

MAX_ROWS = 1_000_000_000

_SAMPLED_LINES = 50
_SIZES = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(\r*\n|\r|\Z)")
_EXCELS_HINT = re.compile(rb"(sep=.(\r*\n|\r))?")
_LINE = re.compile(rb"([\t ,;]*[\r\n])*[^\r\n]*(\r*\n|\r)?")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class Layout(NamedTuple):
    format: str
    dim: int  # with a column of counts
    start: int  # of the rows, in bytes
    promised: int | None = None  # rows, by word2vec's first line
    dialect: spreadsheet.Dialect | None = None
    extras: Extras = Extras()

    @classmethod
    def of(cls, source: InputFile, head: bytes) -> "Layout":
        sizes = _SIZES.match(head)
        start = _end(_SIZES if sizes else _EXCELS_HINT, head)
        lines = [line for line in head[start:].splitlines() if line.strip(b" \t,;")][:_SAMPLED_LINES]
        dim = text.usual_dimension(lines)
        if sizes:
            if (rows := int(sizes[1])) > MAX_ROWS:
                raise FormatError(
                    source, 1, f"the header promises {rows:,} rows, and the limit is {MAX_ROWS:,}"
                )
            is_binary = not dim and _is_binary(head[start:], int(sizes[2]))
            if source.name.suffix == ".bin" and (width := int(sizes[2])) < 100:
                # The bytes of so few floats may all be printable.
                is_text = all(text.usual_dimension([line]) == width for line in lines)
                fits = re.fullmatch(rb"(?s)([^ \n]+ .{%d}\n)+" % (4 * width), head[start:])
                is_binary |= bool(fits and not is_text)
            return cls("binary" if is_binary else "text", int(sizes[2]), start, rows)
        dialect = spreadsheet.dialect_of(lines)
        if dialect and dialect.beats_blanks(lines, dim):
            dim, cells = dialect.dim, [spreadsheet.cells_of(line, dialect.separator) for line in lines]
        elif dim:
            dialect, cells = None, [[cell.decode("latin-1") for cell in line.split()] for line in lines]
        else:
            cause = "not a vector file, whose lines are a word and its numbers, and no other column"
            raise FormatError(source, 1, cause if lines else "the file is empty")
        extras = Extras.of(source, cells, dim)
        if text.lack_keys([(row or [""])[0].encode("latin-1") for row in cells[extras.header :]]):
            raise FormatError(source, 1, "the rows are numbers alone: each must begin with its word")
        for _ in range(extras.header):
            start = _end(_LINE, head, start)
        return cls("csv" if dialect else "text", dim, start, None, dialect, extras)


def _end(pattern: re.Pattern[bytes], head: bytes, start: int = 0) -> int:
    return match.end() if (match := pattern.match(head, start)) else start


def _is_binary(body: bytes, dim: int) -> bool:
    """Of rows that do not end in numbers. Keys are no evidence, since they may be in any encoding."""
    first_values = body.partition(b" ")[2][: 4 * dim]
    return not first_values.isascii() or bool(_CONTROL.search(body))
