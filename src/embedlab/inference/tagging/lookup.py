"""A tagger's input: a small table with the standardised vector of each word of some sentences."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..embedding import Embedding
from ..steps import Matrix, unit_rows

WEIGHTED = "rows_are_weighted"  # in the provenance of vectors whose lengths are weights for pooling
RADIUS = 2  # the words of a window on each side of its centre

# How treebanks write what running text has on the right.
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES = _BRACKETS | {"``": '"', "''": '"', "`": "'", "/.": ".", "/?": "?", "/-": "-"}
_STRAIGHT = str.maketrans("‘’“”„", '\'\'"""')  # noqa: RUF001
_CURLY = str.maketrans("'\"", "’”")  # noqa: RUF001


class Moments(NamedTuple):
    """An embedding's mean, and its root mean square about that. Without them, only its shape counts."""

    mean: NDArray[np.float64]
    scale: float

    @classmethod
    def of(cls, embedding: Embedding) -> "Moments":
        vectors = _unweighted(embedding, embedding.vectors)
        mean = vectors.mean(axis=0, dtype=np.float64)
        square = np.einsum("ij,ij->", vectors, vectors, dtype=np.float64) / vectors.size - np.mean(mean**2)
        return cls(mean, float(np.sqrt(square)) if square > 0 else 1.0)


class Lookup:
    """`table` has a row for padding, and then one for each of `words`. A word without a vector has zeros.

    `known` says which rows have a vector, and `covered` which of them count for coverage.
    """

    def __init__(
        self, embedding: Embedding, sentences: Iterable[Sequence[str]], moments: Moments | None = None
    ) -> None:
        self.words = list(dict.fromkeys(chain.from_iterable(sentences)))
        self._row = {word: row for row, word in enumerate(self.words, 1)}

        plain = [_ESCAPES.get(word, word.replace("\\/", "/")).translate(_STRAIGHT) for word in self.words]
        curly = [word.translate(_CURLY) for word in plain]
        rows = embedding.rows(self.words)
        for spellings in self.words, plain, curly:
            missing = np.flatnonzero(rows < 0)
            rows[missing] = embedding.rows([spellings[at] for at in missing.tolist()], fold=True)
        vectors, known = embedding.lookup(plain, rows)
        self.known = np.append(False, known)
        self.covered = np.append(False, embedding.covered(rows, known))

        mean, scale = moments or Moments.of(embedding)
        self.table = np.zeros((len(self.known), embedding.dim), np.float32)
        self.table[self.known] = (_unweighted(embedding, vectors[known]) - mean) / scale

    def rows(self, sentences: Iterable[Sequence[str]]) -> NDArray[np.int64]:
        """The row of the table for each word of the sentences."""
        return np.fromiter(map(self._row.__getitem__, chain.from_iterable(sentences)), np.int64)

    def windows(self, sentences: Iterable[Sequence[str]]) -> NDArray[np.int64]:
        """For each word of the sentences, the five rows of the table that are centred on it."""
        gap = [0] * RADIUS
        rows = gap.copy()
        for sentence in sentences:
            rows += map(self._row.__getitem__, sentence)
            rows += gap
        padded = np.array(rows, np.int64)
        return padded.take(np.flatnonzero(padded)[:, None] + np.arange(-RADIUS, RADIUS + 1))


def _unweighted(embedding: Embedding, rows: Matrix) -> Matrix:
    """Some of the embedding's rows without any weights, which would hide common words from a tagger."""
    return unit_rows(rows) if embedding.provenance.get(WEIGHTED) else rows
