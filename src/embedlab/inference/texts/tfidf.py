"""A text's TF-IDF over words, pairs of words and character n-grams, with the weights of scikit-learn's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from .terms import SparseRows, owners, terms

_LENGTHS = range(2, 6)  # of character n-grams
_LONGEST_TERM = 40  # characters that give n-grams
_MOST_REMEMBERED = 1 << 17  # terms whose n-grams are kept for the next batch


def words_and_pairs(found: Sequence[str]) -> list[str]:
    """The terms, and then each two neighbours with a space between them."""
    return [*found, *map(" ".join, pairwise(found))]


def character_ngrams(term: str) -> list[str]:
    """The runs of two to five characters in the term, with a space for each of its edges."""
    padded = f" {term[:_LONGEST_TERM]} "
    return [padded[at : at + length] for length in _LENGTHS for at in range(len(padded) - length + 1)]


@dataclass(frozen=True, eq=False)
class Tfidf:
    """The columns are `words`, which may hold pairs too, and then `ngrams`. Each kind weighs as much."""

    words: Sequence[str]
    ngrams: Sequence[str]
    idf: NDArray[np.float32]

    def __post_init__(self) -> None:
        if self.idf.shape != (len(self.words) + len(self.ngrams),):
            raise ValueError("its terms need a weight each")

    def rows(self, texts: Sequence[str]) -> SparseRows:
        """A row for each text: (1 + log count) * idf, at unit length if it has features of each kind."""
        counts = self._counts(list(map(terms, texts)))
        values = (1 + np.log(counts.values)) * self.idf[counts.columns]
        parts = 2 * counts.rows + (counts.columns >= len(self.words))
        squares = np.bincount(parts, values**2) * (2 if self.ngrams else 1)
        return counts._replace(values=values / np.sqrt(squares).astype(np.float32)[parts])

    def _counts(self, texts: Sequence[list[str]]) -> SparseRows:
        names = list(map(words_and_pairs, texts))
        columns = np.fromiter(map(self._of_word.get, chain.from_iterable(names), repeat(-1)), np.int64)
        rows = owners(list(map(len, names)))
        if self.ngrams and len(rows):
            of_terms = list(map(self._ngram_columns, chain.from_iterable(texts)))
            of_ngrams = owners(list(map(len, texts))).repeat(list(map(len, of_terms)))
            rows, columns = np.append(rows, of_ngrams), np.concatenate([columns, *of_terms])
        return SparseRows.counted(rows, columns, len(texts))

    def _ngram_columns(self, term: str) -> NDArray[np.int64]:
        columns = self._remembered.get(term)
        if columns is None:
            found = map(self._of_ngram.get, character_ngrams(term))
            columns = np.array([column for column in found if column is not None], np.int64)
            if len(self._remembered) < _MOST_REMEMBERED:
                self._remembered[term] = columns
        return columns

    @cached_property
    def _of_word(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @cached_property
    def _of_ngram(self) -> dict[str, int]:
        return {ngram: column for column, ngram in enumerate(self.ngrams, len(self.words))}

    @cached_property
    def _remembered(self) -> dict[str, NDArray[np.int64]]:
        return {}
