"""The terms that TF-IDF and BM25 match, and their counts as sparse rows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from ..folding import fold
from ..tokeniser import clean, sentences_of

_CHARACTERS_AT_A_TIME = 200_000
_TEXTS_AT_A_TIME = 2_048

# These scripts have no spaces, and unlike Chinese characters their letters say too little to stand alone.
_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


class SparseRows(NamedTuple):
    """A matrix in compressed rows: those of row i are at starts[i] to starts[i + 1]."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float32]

    @classmethod
    def counted(cls, rows: NDArray[np.int64], columns: NDArray[np.int64], height: int) -> "SparseRows":
        """How often each pair of a row and a column occurs. A negative column is passed over."""
        cells, counts = np.unique((rows << 32 | columns)[columns >= 0], return_counts=True)
        starts = np.searchsorted(cells, np.arange(height + 1) << 32)
        return cls(starts, (cells & 0xFFFFFFFF).astype(np.int32), counts.astype(np.float32))

    @property
    def rows(self) -> NDArray[np.int64]:
        """The row of each value."""
        return owners(np.diff(self.starts))


def owners(sizes: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int64]:
    """For lists of those sizes, one after another, the number of the list that each item is in."""
    return np.repeat(np.arange(len(sizes)), sizes)


def in_batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """The texts in order, in batches whose features take little memory."""
    start = size = 0
    for stop, text in enumerate(texts, 1):
        size += len(text)
        if size >= _CHARACTERS_AT_A_TIME or stop - start == _TEXTS_AT_A_TIME or stop == len(texts):
            yield texts[start:stop]
            start, size = stop, 0


def terms(text: str) -> list[str]:
    """The text's tokens in lower case, as the tokeniser of corpora and of `encode` cuts them."""
    return [term for chunk in text.split() for term in _terms_of_chunk(chunk)]


@lru_cache(1 << 18)
def _terms_of_chunk(chunk: str) -> list[str]:
    """The terms between two spaces. In a script without spaces, each two neighbouring letters are a term."""
    found = []
    for token in map(fold, chain.from_iterable(sentences_of(clean(chunk)))):
        letters = regex.findall(r"\X", token) if _UNSPACED.search(token) else []
        found += ["".join(pair) for pair in pairwise(letters)] or [token]
    return found
