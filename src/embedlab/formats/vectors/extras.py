"""What a table of vectors may hold besides them: a row of column names, and a column of counts or ids."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from embedlab.errors import FormatError
from embedlab.formats.table import number

_KEYS = ("", "word", "words", "key", "token")
_COUNTS = re.compile(r"(word[ _]?)?(counts?|freq(uency)?|rank|id|index|idx)", re.IGNORECASE)


class Extras(NamedTuple):
    header: int = 0  # rows
    column: int | None = None  # among the values: the first, or the last as -1
    guesses: tuple[str, ...] = ()  # sentences on what was not certain

    @classmethod
    def of(cls, source: object, rows: Sequence[Sequence[str]], dim: int) -> "Extras":
        """From the first rows, each a key and `dim` values."""
        if not rows[1:]:
            return cls()
        if rows[2:] and _are_names(rows[0][-dim:]) and (below := cls.of(source, rows[1:], dim)).header:
            return below._replace(header=1 + below.header)  # a title
        names, guesses = rows[0][-dim:], []
        values = np.array([list(map(number, row[-dim:])) for row in rows[1:] if len(row) > dim], float)
        values = values[~np.isnan(values).any(axis=-1)].reshape(-1, dim)
        header = dim > 1 and len(rows[0]) in (dim, dim + 1) and _are_names(names)
        if dim > 1 and len(rows[0]) in (dim, dim + 1) and (first := _counts_from(names)) is not None:
            # A small table may begin with such a row by chance.
            header = len(rows[0]) == dim or rows[0][0].lower() in _KEYS
            if not header and (dim >= 8 or (first == 0 and dim > 2 and (values % 1).any())):
                header = True
                guesses.append(
                    f"line 1: {rows[0][0][:40]!r} and the numbers after it are taken for a header."
                )
        if not header and None not in (first_row := list(map(number, names))) and len(first_row) == dim:
            values = np.vstack([np.array(first_row, float), values])
        for column in (0, -1) if dim > 1 else ():
            cells, others = values[:, column], np.delete(values, column, axis=1)
            named = header and bool(_COUNTS.fullmatch(names[column]))
            if named or _are_counts(cells, others):
                place = "first" if column == 0 else "last"
                if not named and len({a < b for a, b in pairwise(cells) if a != b}) > 1:
                    raise FormatError(
                        source,
                        1,
                        f"the {place} values ({', '.join(f'{cell:.0f}' for cell in cells[:3])}) are whole "
                        "numbers unlike the rest, such as counts: remove that column, or if it is a "
                        "dimension, give word2vec's text format with its first line of two sizes",
                    )
                guesses.append(f"line 1: the {place} column of numbers is left out, as counts or ids.")
                return cls(header, column, tuple(guesses))
        return cls(header, None, tuple(guesses))


def _are_names(cells: Sequence[str]) -> bool:
    """Such as dim0, or `count` before 0, 1 and 2."""
    if _COUNTS.fullmatch(cells[0]) or _COUNTS.fullmatch(cells[-1]):
        return True
    return all(number(cell) is None for cell in cells) and not {*map(str.lower, cells)} <= {"", "nan", "inf"}


def _counts_from(cells: Sequence[str]) -> int | None:
    """pandas numbers its columns from 0, and R from 1."""
    return next((n for n in (0, 1) if list(map(number, cells)) == list(range(n, n + len(cells)))), None)


def _are_counts(cells: np.ndarray, others: np.ndarray) -> bool:
    if len(cells) < 3 or (cells % 1).any() or cells.min() < 0 or not (others % 1).any():
        return False
    return bool(
        cells.max() > 10 * abs(others).max() or (len(set(cells)) >= 10 and (others % 1 > 0).mean() > 0.9)
    )
