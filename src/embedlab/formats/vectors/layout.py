"""How the rows of a vector file lie, going by its first bytes: as text, as CSV, or in binary."""

import re
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.source import InputFile
from embedlab.formats.vectors import spreadsheet, text
from embedlab.formats.vectors.extras import Extras, find_extras

MAX_ROWS = 1_000_000_000

_SAMPLED_LINES = 50
_SIZES = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(\r*\n|\r|\Z)")
_EXCELS_HINT = re.compile(rb"(sep=.(\r*\n|\r))?")
_LINE = re.compile(rb"([\t ,;]*[\r\n])*[^\r\n]*(\r*\n|\r)?")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")


class Layout(NamedTuple):
    format: str  # text, csv or binary
    dim: int  # with any column of counts
    start: int  # of the rows, in bytes
    promised: int | None = None  # rows, by word2vec's first line
    separator: str = ""  # of CSV
    extras: Extras = Extras()


def find_layout(source: InputFile, head: bytes) -> Layout:
    """The layout of a file that begins with the bytes `head`."""
    if sizes := _SIZES.match(head):
        rows, dim = int(sizes[1]), int(sizes[2])
        if rows > MAX_ROWS:
            raise FormatError(source, 1, f"the header promises {rows:,} rows, and the limit is {MAX_ROWS:,}")
        format = "binary" if _is_binary(source, head[sizes.end() :], dim) else "text"
        return Layout(format, dim, sizes.end(), rows)

    start = _end(_EXCELS_HINT, head)
    lines = _first_lines(head[start:])
    separator, dim = _separator_and_dimension(lines)
    if not dim:
        cause = "not a vector file, whose lines are a word and its numbers, and no other column"
        raise FormatError(source, 1, cause if lines else "the file is empty")
    if separator:
        cells = [spreadsheet.cells_of(line, separator) for line in lines]
    else:
        cells = [[cell.decode("latin-1") for cell in line.split()] for line in lines]
    extras = find_extras(source, cells, dim)
    if text.lack_keys([(row or [""])[0].encode("latin-1") for row in cells[extras.header :]]):
        raise FormatError(source, 1, "the rows are numbers alone: each must begin with its word")
    for _ in range(extras.header):
        start = _end(_LINE, head, start)
    return Layout("csv" if separator else "text", dim, start, None, separator, extras)


def _first_lines(body: bytes) -> list[bytes]:
    return [line for line in body.splitlines() if line.strip(b" \t,;")][:_SAMPLED_LINES]


def _separator_and_dimension(lines: list[bytes]) -> tuple[str, int]:
    """The separator if the lines are CSV, or else an empty string, and the number of values in a line.

    Where plain text fits as well, the lines are CSV only if their keys are in quotes.
    """
    plain_dim = text.usual_dimension(lines)
    if found := spreadsheet.find_separator(lines):
        is_plain_too = found[0] == " " or found == ("\t", plain_dim)
        if not is_plain_too or all(re.match(rb'".+"[ \t]', line) for line in lines[1:] or lines):
            return found
    return "", plain_dim


def _end(pattern: re.Pattern[bytes], head: bytes, start: int = 0) -> int:
    return match.end() if (match := pattern.match(head, start)) else start


def _is_binary(source: InputFile, body: bytes, dim: int) -> bool:
    """Whether the rows after word2vec's first line are binary.

    The keys do not tell, since they may be in any encoding.
    """
    lines = _first_lines(body)
    first_values = body.partition(b" ")[2][: 4 * dim]
    if not text.usual_dimension(lines) and (not first_values.isascii() or _CONTROL.search(body)):
        return True
    if source.name.suffix != ".bin" or dim >= 100:
        return False
    # The bytes of so few floats may all be printable.
    is_text = all(text.usual_dimension([line]) == dim for line in lines)
    return not is_text and bool(re.fullmatch(rb"(?s)([^ \n]+ .{%d}\n)+" % (4 * dim), body))
