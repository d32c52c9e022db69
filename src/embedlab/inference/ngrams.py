"""Vectors for the character n-grams of a vocabulary, whose mean gives any word a vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .folding import shape
from .steps import Matrix
from .unseen import Unseen

MOST = 96  # n-grams of one word: a longer word is known by its two ends


def ngrams_of(word: str, shortest: int, longest: int) -> list[str]:
    """The word's shape after a space, as ` x-d` for il-6, and the n-grams of `<word>` in lower case."""
    marked = f"<{word}>".lower() if len(word) <= MOST else f"<{word[:20]}{word[-20:]}>".lower()
    sizes = range(shortest, min(longest, len(marked)) + 1)
    found = [marked[at : at + n] for at in range(len(marked)) for n in sizes if at + n <= len(marked)]
    found = list(dict.fromkeys([f" {shape(word[:MOST])}", *found]))
    return found if len(found) <= MOST else found[: MOST // 2] + found[-MOST // 2 :]


@dataclass(frozen=True, eq=False)
class NGrams(Unseen):
    """N-grams by name, each with a vector. A word's vector is the mean of those that it has."""

    names: Sequence[str]
    table: Matrix  # a row for each name
    shortest: int
    longest: int
    lowercase: bool  # whether the vocabulary is in lower case

    def __post_init__(self) -> None:
        if self.table.ndim != 2 or len(self.table) != len(self.names):
            raise ValueError("the n-grams need a row each")

    def rows(self, word: str) -> list[int]:
        """The rows of the word's n-grams."""
        names = ngrams_of(word.lower() if self.lowercase else word, self.shortest, self.longest)
        return [row for row in map(self._row.get, names) if row is not None]

    def _vectors(self, words: Sequence[str]) -> Matrix:
        return means_of_rows(self.table, list(map(self.rows, words)))

    @cached_property
    def _row(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}


def means_of_rows(table: Matrix, groups: Sequence[list[int]]) -> Matrix:
    """The mean of each group of the table's rows, and zeros for an empty group."""
    means = np.zeros((len(groups), table.shape[1]), np.float32)
    for mean, rows in zip(means, groups, strict=True):
        if rows:
            mean[:] = table[rows].sum(axis=0) / len(rows)
    return means
