"""What a table of vectors may hold besides them: a row of column names, and a column of counts or ids."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from embedlab.errors import FormatError
from embedlab.formats.tables.columns import number

_KEYS = ("", "word", "words", "key", "token")
_COUNTS = re.compile(r"(word[ _]?)?(counts?|freq(uency)?|rank|id|index|idx)", re.IGNORECASE)


class Extras(NamedTuple):
    """What is to be left out of a table of vectors."""

    header: int = 0  # rows
    column: int | None = None  # among the values: the first, or the last as -1
    guesses: tuple[str, ...] = ()  # sentences on what was not certain


def find_extras(source: object, rows: Sequence[Sequence[str]], dim: int) -> Extras:
    """The extras that the first rows show. A row is a key and `dim` values."""
    if len(rows) < 2 or dim < 2:
        return Extras()
    names = rows[0][-dim:]
    if len(rows) > 2 and _are_names(names):
        below = find_extras(source, rows[1:], dim)
        if below.header:  # so the first row is a title
            return below._replace(header=1 + below.header)
    has_header, guesses = _find_header(rows, dim)
    values = _values(rows[1:] if has_header else rows, dim)
    for column, place in (0, "first"), (-1, "last"):
        cells = values[:, column]
        is_named = has_header and _COUNTS.fullmatch(names[column])
        if not (is_named or _are_counts(cells, np.delete(values, column, axis=1))):
            continue
        is_sorted = len({a < b for a, b in pairwise(cells) if a != b}) < 2
        if not (is_named or is_sorted):
            cause = (
                f"the {place} values ({', '.join(f'{cell:.0f}' for cell in cells[:3])}) are whole numbers "
                "unlike the rest, such as counts: remove that column, or if it is a dimension, give "
                "word2vec's text format with its first line of two sizes"
            )
            raise FormatError(source, 1, cause)
        guess = f"line 1: the {place} column of numbers is left out, as counts or ids."
        return Extras(int(has_header), column, (*guesses, guess))
    return Extras(int(has_header), None, guesses)


def _find_header(rows: Sequence[Sequence[str]], dim: int) -> tuple[bool, tuple[str, ...]]:
    """Whether the first row is a header, and a warning if that is a guess."""
    first = rows[0]
    if len(first) not in (dim, dim + 1):
        return False, ()
    numbers = list(map(number, first[-dim:]))
    if numbers not in (list(range(dim)), list(range(1, dim + 1))):  # as pandas and R number their columns
        return _are_names(first[-dim:]), ()
    if len(first) == dim or first[0].lower() in _KEYS:
        return True, ()
    # A small table may begin with such a row by chance.
    if dim >= 8 or (numbers[0] == 0 and dim > 2 and (_values(rows[1:], dim) % 1).any()):
        return True, (f"line 1: {first[0][:40]!r} and the numbers after it are taken for a header.",)
    return False, ()


def _values(rows: Sequence[Sequence[str]], dim: int) -> np.ndarray:
    """The values of the rows that end in `dim` numbers."""
    values = np.array([list(map(number, row[-dim:])) for row in rows if len(row) > dim], float)
    values = values.reshape(-1, dim)
    return np.asarray(values[~np.isnan(values).any(axis=1)])


def _are_names(cells: Sequence[str]) -> bool:
    """Whether the cells are the names of columns, such as dim0, or `count` before 0, 1 and 2."""
    if _COUNTS.fullmatch(cells[0]) or _COUNTS.fullmatch(cells[-1]):
        return True
    return all(number(cell) is None for cell in cells) and not {*map(str.lower, cells)} <= {"", "nan", "inf"}


def _are_counts(cells: np.ndarray, others: np.ndarray) -> bool:
    """Whether a column is whole numbers that stand out from the other columns by their size or variety."""
    if len(cells) < 3 or (cells % 1).any() or cells.min() < 0 or not (others % 1).any():
        return False
    return bool(
        cells.max() > 10 * abs(others).max() or (len(set(cells)) >= 10 and (others % 1 > 0).mean() > 0.9)
    )
