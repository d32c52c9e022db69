"""Rows of a key and its values as CSV, as pandas and spreadsheets write them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from embedlab.errors import FormatError
from embedlab.formats.tables.columns import number
from embedlab.formats.tables.dialect import Dialect
from embedlab.formats.vectors.rows import Rows


def find_separator(lines: Sequence[bytes]) -> tuple[str, int] | None:
    """The separator that cuts most lines into a key and equally many numbers, and how many those are.

    The first line may be a header, and the last may be cut short.
    """
    for separator in ";,\t ":
        rows = [cells_of(line, separator) for line in lines[: max(2, len(lines) - 1)]]
        dim = len(rows[-1]) - 1 if rows else 0
        numeric = [len(row) == dim + 1 and None not in map(number, row[1:]) for row in rows]
        if dim > 1 and 2 * sum(numeric) >= len(rows):
            return separator, dim
    return None


def read_rows(
    source: object, blocks: Iterable[bytes], separator: str, dim: int, first: int
) -> Iterator[Rows]:
    """The rows of each block. A block is whole lines, and the first line of all has the number `first`."""
    line = first - 1
    for block in blocks:
        keys, rows, numbers = [], [], []
        for text in block.split(b"\n")[:-1]:
            line += 1
            key, *cells = cells_of(text, separator) or [""]
            if not (key or cells):
                continue
            if len(cells) != dim or not key:
                raise FormatError(source, line, f"a word and {dim:,} values were expected")
            if not text.isascii():
                cells = [cell.encode("latin-1").decode(errors="replace") for cell in cells]
            values = list(map(number, cells))
            if None in values:
                raise FormatError(source, line, f"{cells[values.index(None)][:40]!r} is not a number")
            keys.append(key.encode("latin-1"))
            rows.append(values)
            numbers.append(line)
        with np.errstate(over="ignore"):
            yield Rows(keys, np.array(rows, np.float32).reshape(-1, dim), np.array(numbers, np.int64))


def cells_of(line: bytes, separator: str) -> list[str]:
    """The line's cells as Latin-1, which keeps the key's bytes. A separator at its end adds no cell."""
    if b"\r" in line:  # which no cell may hold
        return ["?"]
    cells = Dialect(separator, '"').cells(line.decode("latin-1"))
    return cells[:-1] if cells[-1:] == [""] else cells
