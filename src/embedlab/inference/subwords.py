"""fastText's vectors for character n-grams, from which a word that was never seen gets one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Subwords:
    table: NDArray[np.float32]  # a row for each bucket of n-grams
    shortest: int
    longest: int
    lowercase: bool  # whether the corpus was

    def vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """The mean of each word's n-grams, or zeros if it is too short for any."""
        words = [words] if isinstance(words, str) else words
        result = np.zeros((len(words), self.table.shape[1]), np.float32)
        for row, word in enumerate(words):
            if buckets := self._buckets(word.lower() if self.lowercase else word):
                result[row] = self.table[buckets].mean(axis=0)
        return result

    def counted(self, words: Sequence[str]) -> Any:
        """A sparse matrix, whose row for a word, as it is spelt, has a 1 for each n-gram in its bucket."""
        from scipy.sparse import csr_array

        rows = [self._buckets(word) if word else [] for word in words]
        columns, ends = np.fromiter(chain.from_iterable(rows), np.int64), np.cumsum([0, *map(len, rows)])
        return csr_array((np.ones(len(columns), np.float32), columns, ends), (len(rows), len(self.table)))

    def _buckets(self, word: str) -> list[int]:
        from gensim.models.fasttext import ft_ngram_hashes

        return list(ft_ngram_hashes(word, self.shortest, self.longest, len(self.table)))
