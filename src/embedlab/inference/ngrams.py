"""Vectors for the character n-grams of a vocabulary, whose mean gives any word a vector."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.inference.folding import keeps_case, shape
from embedlab.matrices import Matrix

MOST = 96  # n-grams of one word: a longer word is known by its two ends

FIT_VERSION = 1  # raise it with any change to what `fitted` gives
_FITTED = 2, 5  # the lengths of the n-grams that are fitted to a table
_SKIPPED, _WORDS = 1_000, 100_000  # the most frequent words are unlike unseen ones; those after them are used
_PENALTY, _STEPS = 0.02, 25


def ngrams_of(word: str, shortest: int, longest: int) -> list[str]:
    """Those of `<word>` in lower case, and its shape, as ` x-d` is that of il-6."""
    marked = f"<{word[:MOST].lower()}>" if len(word) <= MOST else f"<{word[:20]}{word[-20:]}>".lower()
    sizes = range(shortest, min(longest, len(marked)) + 1)
    found = [marked[at : at + n] for at in range(len(marked)) for n in sizes if at + n <= len(marked)]
    found = list(dict.fromkeys([f" {shape(word[:MOST])}", *found]))
    return found if len(found) <= MOST else found[: MOST // 2] + found[-MOST // 2 :]


@dataclass(frozen=True, eq=False)
class NGrams:
    names: Sequence[str]
    table: Matrix  # a row for each name
    shortest: int
    longest: int
    lowercase: bool  # whether the vocabulary is

    @classmethod
    def of(cls, words: Sequence[str], shortest: int, longest: int, least: int = 3) -> "NGrams":
        """Those that are in `least` words or more, with no vectors yet."""
        counts = Counter(chain.from_iterable(ngrams_of(word, shortest, longest) for word in words))
        names = [name for name, count in counts.most_common() if count >= least]
        return cls(names, np.zeros((len(names), 0), np.float32), shortest, longest, not keeps_case(words))

    @classmethod
    def fitted(cls, words: Sequence[str], vectors: Matrix) -> "NGrams":
        """To an embedding's rows, which are in order of frequency."""
        chosen = slice(skipped := min(_SKIPPED, len(words) // 10), skipped + _WORDS)
        return cls.of(words[chosen], *_FITTED, least=2).fit(words[chosen], vectors[chosen])

    def fit(self, words: Sequence[str], vectors: Matrix) -> "NGrams":
        return replace(self, table=ridge(self.means(words), vectors))

    def means(self, words: Iterable[str]) -> Any:
        """A sparse matrix, whose row for a word averages the rows of its n-grams."""
        from scipy.sparse import csr_array

        columns, ends = self._all_rows(words)
        sizes = np.diff(ends := np.append(0, ends))
        weights = np.repeat((1 / sizes.clip(min=1)).astype(np.float32), sizes)
        return csr_array((weights, columns, ends), (len(sizes), len(self.names)))

    def vectors(self, words: Sequence[str]) -> Matrix:
        """Zeros for a word that has none of the n-grams."""
        from embedlab.native.row_sums import read_only, row_means

        if self.table.ndim != 2 or len(self.table) != len(self.names):  # the kernel checks no bounds
            raise ValueError("the n-grams need a row each")
        return row_means(read_only(self.table), *self._all_rows([words] if isinstance(words, str) else words))

    def _all_rows(self, words: Iterable[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """And where each word's end. Python takes a word that may have more n-grams than are kept."""
        words = list(map(str.lower, words) if self.lowercase else words)
        most = (MOST - 1) // (self.longest - self.shortest + 1) - 2  # characters
        most //= 1 + ("İ" in "".join(words))  # which is two in lower case
        odd = {at: self._rows(word) for at, word in enumerate(words) if len(word) > most}
        for at in odd:
            words[at] = ""
        rows, ends = self._index.rows(words)
        if not odd:
            return rows, ends
        parts = np.split(rows, [end for at in odd for end in (ends[at - 1] if at else 0, ends[at])])
        parts[1::2] = [np.array(ids, np.int32) for ids in odd.values()]
        sizes = np.diff(ends, prepend=0)
        sizes[list(odd)] = list(map(len, odd.values()))
        return np.concatenate(parts), sizes.cumsum()

    def _rows(self, word: str) -> list[int]:
        names = ngrams_of(word, self.shortest, self.longest)
        return [row for row in map(self._row.get, names) if row is not None]

    @cached_property
    def _index(self) -> Any:
        from embedlab.native.ngram_rows import Rows  # which waits for Numba

        return Rows(self.names, self.shortest, self.longest)

    @cached_property
    def _row(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}


def ridge(means: Any, vectors: Matrix) -> Matrix:
    """A table whose `means` are near the vectors: centred ridge regression, by conjugate gradients."""
    centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    back = means.T.tocsr()
    diagonal = np.asarray(back.power(2).sum(axis=1), np.float32)[:, None] + np.float32(_PENALTY)
    table, residual = np.zeros((means.shape[1], len(centre)), np.float32), back @ (vectors - centre)
    direction = residual / diagonal
    size = _dots(residual, direction)
    for _ in range(_STEPS):
        image = back @ (means @ direction) + np.float32(_PENALTY) * direction
        step = size / _dots(direction, image)
        table += step * direction
        residual -= step * image
        earlier, size = size, _dots(residual, scaled := residual / diagonal)
        direction = scaled + size / earlier * direction
    return np.asarray(table + centre)


def _dots(one: Matrix, other: Matrix) -> NDArray[np.float32]:
    """Of their columns, and never zero, so that a column which is solved stays as it is."""
    return np.asarray(np.einsum("ij,ij->j", one, other).clip(min=1e-30), np.float32)
