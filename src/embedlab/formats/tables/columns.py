"""A column of a table, and what its first cells show of its content."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

PHRASE = re.compile(r"([^\W\d_]\S*\s+(\S+\s+)?){2}\S*[^\W\d_]|[^\W\d_a-zA-Z]{12}")
"""Three words, or a dozen letters of a script that has no spaces."""

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_ID = r"(.*[ _-])?(id|idx|index)|unnamed.*|"
_CELLS_TO_JUDGE = 1000


def number(cell: str) -> float | None:
    """The cell's value if it is a finite number, with a decimal point or a decimal comma, or else None."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
    return value if math.isfinite(value) else None


@dataclass(frozen=True, eq=False)
class Column:
    index: int  # from 0
    name: str | None  # in lower case; None in a table without a header
    cells: Sequence[str]

    def __str__(self) -> str:
        return repr(self.name) if self.name else str(self.index + 1)

    def is_named(self, pattern: str) -> bool:
        """Whether the regular expression matches the column's whole name."""
        return self.name is not None and bool(re.fullmatch(pattern, self.name))

    @property
    def sample(self) -> Sequence[str]:
        return self.cells[:_CELLS_TO_JUDGE]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether at least half of the cells are numbers."""
        return 2 * sum(number(cell) is not None for cell in self.sample) >= max(len(self.sample), 1)

    @cached_property
    def is_prose(self) -> bool:
        """Whether over a third of the cells hold several words.

        The first may be a heading, and is no evidence.
        """
        cells = self.sample[1:] or self.sample
        return 3 * sum(bool(PHRASE.search(cell[:300])) for cell in cells) > len(cells)

    @property
    def is_id(self) -> bool:
        """Whether the column is empty, counts the rows, or is headed like an id."""
        values = list(map(number, self.cells[:100]))
        counts = len(values) > 6 and any(values == list(range(n, n + len(values))) for n in (0, 1))
        return counts or not any(self.sample) or self.is_named(_ID)

    def recurs(self, times: float) -> bool:
        """Whether a value comes at least that many times on average, as labels do and texts do not."""
        return times * len(set(self.sample)) <= len(self.sample)
