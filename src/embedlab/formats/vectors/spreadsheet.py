"""Rows of a key and its values as CSV, as pandas and spreadsheets write them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from embedlab.errors import FormatError
from embedlab.formats.table import number
from embedlab.formats.vectors.rows import Rows


class Dialect(NamedTuple):
    separator: str
    dim: int

    def beats_blanks(self, lines: Sequence[bytes], dim: int) -> bool:
        """Whether to prefer it to the plain reading, which finds `dim` values and keeps a key's quotes."""
        plain = self.separator == " " or (self.separator == "\t" and dim == self.dim)
        return not plain or all(re.match(rb'".+"[ \t]', line) for line in lines[1:] or lines)


def dialect_of(lines: Sequence[bytes]) -> Dialect | None:
    """If the lines, but perhaps for a header and a last one that was cut, are a key and as many numbers."""
    for separator in ";,\t ":
        rows = [cells_of(line, separator) for line in lines[: max(2, len(lines) - 1)]]
        dim = len(rows[-1]) - 1 if rows else 0
        numeric = [len(row) == dim + 1 and None not in map(number, row[1:]) for row in rows]
        if dim > 1 and 2 * sum(numeric) >= len(rows):
            return Dialect(separator, dim)
    return None


def read_rows(source: object, blocks: Iterable[bytes], dialect: Dialect, first: int) -> Iterator[Rows]:
    """Each block is whole lines that end in \\n, and the first of all has the number `first`."""
    line = first - 1
    for block in blocks:
        keys, rows, numbers = [], [], []
        for text in block.split(b"\n")[:-1]:
            line += 1
            key, *cells = cells_of(text, dialect.separator) or [""]
            if not (key or any(cells)):
                continue
            if len(cells) != dialect.dim or not key:
                raise FormatError(source, line, f"a word and {dialect.dim:,} values were expected")
            if not text.isascii():
                cells = [cell.encode("latin-1").decode(errors="replace") for cell in cells]
            if None in (values := list(map(number, cells))):
                raise FormatError(source, line, f"{cells[values.index(None)][:40]!r} is not a number")
            keys.append(key.encode("latin-1"))
            rows.append(values)
            numbers.append(line)
        with np.errstate(over="ignore"):
            yield Rows(keys, np.array(rows, np.float32).reshape(-1, dialect.dim), np.array(numbers, np.int64))


def cells_of(line: bytes, separator: str) -> list[str]:
    """As Latin-1, which gives back the key's bytes for the checker to decode."""
    try:
        cells = next(csv.reader([line.decode("latin-1")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return ["?"]
    return [cell.strip(" ") for cell in (cells[:-1] if cells[-1:] == [""] else cells)]  # a last separator
