"""fastText's vectors for character n-grams, from which a word that was never seen gets one."""

from collections.abc import Sequence
from dataclasses import dataclass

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
        from gensim.models.fasttext import ft_ngram_hashes

        words = [words] if isinstance(words, str) else words
        result = np.zeros((len(words), self.table.shape[1]), np.float32)
        for row, word in enumerate(words):
            spelling = word.lower() if self.lowercase else word
            if buckets := ft_ngram_hashes(spelling, self.shortest, self.longest, len(self.table)):
                result[row] = self.table[buckets].mean(axis=0)
        return result
