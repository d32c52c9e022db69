"""An inverted index, which scores every document for a query by BM25 or by the cosine of TF-IDF."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import Any

import numpy as np
import Stemmer
from numpy.typing import NDArray

from .terms import SparseRows, in_batches, owners, terms

METHODS = BM25, TFIDF = "bm25", "tfidf"

_K1, _B = 1.5, 0.75
_HIGHEST_COUNT = 255  # of a term in a document, beyond which neither method tells much difference


@dataclass(frozen=True, eq=False)
class Postings:
    """For each of `terms`, a stretch of `documents` and `counts`: where the term is, and how often."""

    method: str
    stemmer: str | None  # BM25's: a language of Snowball's
    size: int  # how many documents there are
    terms: Sequence[str]
    lengths: NDArray[Any]  # of each term's stretch
    documents: NDArray[Any]
    counts: NDArray[np.uint8]

    def __post_init__(self) -> None:
        is_whole = len(self.lengths) == len(self.terms) and self.lengths.sum() == len(self.counts)
        is_within = self.documents.shape == self.counts.shape and (self.documents < self.size).all()
        if not (is_whole and is_within and self.method in METHODS):
            raise ValueError("its postings do not fit its documents")

    @classmethod
    def of(cls, texts: Sequence[str], method: str, stemmer: str | None = None) -> "Postings":
        """The index of the texts."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        parts = []
        for batch in in_batches(texts):
            found = [_indexed(text, method, stemmer) for text in batch]
            columns = np.fromiter(map(numbers.__getitem__, chain.from_iterable(found)), np.int64)
            rows = SparseRows.counted(owners(list(map(len, found))), columns, len(batch))
            parts.append(
                (np.diff(rows.starts), rows.columns, rows.values.clip(max=_HIGHEST_COUNT).astype(np.uint8))
            )
        sizes, columns, counts = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(columns, kind="stable")
        smallest = np.min_scalar_type(len(texts))
        documents = np.arange(len(texts), dtype=smallest).repeat(sizes)[order]
        lengths = np.bincount(columns, minlength=len(numbers)).astype(smallest)
        return cls(method, stemmer, len(texts), list(numbers), lengths, documents, counts[order])

    def scores(self, query: str) -> NDArray[np.float32]:
        """The query's score for each document, which is 0 where they share no term."""
        found = map(self._number.get, _indexed(query, self.method, self.stemmer))
        counts = Counter(number for number in found if number is not None)
        weights = np.fromiter(counts.values(), np.float32)
        if self.method == TFIDF and counts:
            weights = (1 + np.log(weights)) * self._idf[list(counts)]
            weights /= np.linalg.norm(weights)
        scores = np.zeros(self.size, np.float32)
        for number, weight in zip(counts, weights, strict=True):
            stretch = slice(self._starts[number], self._starts[number + 1])
            np.add.at(scores, self.documents[stretch], weight * self._weights[stretch])
        return scores

    @cached_property
    def _number(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        return np.append(0, np.cumsum(self.lengths, dtype=np.int64))

    @cached_property
    def _idf(self) -> NDArray[np.float32]:
        """Each term's inverse document frequency: Lucene's for BM25, and scikit-learn's for TF-IDF."""
        having = self.lengths.astype(np.float32)
        if self.method == BM25:
            return np.log((self.size + 1) / (having + 0.5))
        return 1 + np.log((self.size + 1) / (having + 1))

    @cached_property
    def _weights(self) -> NDArray[np.float32]:
        """What each posting adds to its document's score, for a term of weight 1."""
        weights = self._idf.repeat(self.lengths)
        if self.method == TFIDF:
            weights *= 1 + np.log(self.counts, dtype=np.float32)
            weights /= np.sqrt(self._by_document(weights**2))[self.documents]
            return weights
        sizes = self._by_document(self.counts.astype(np.float32))
        saturation = _K1 * (1 - _B + _B * sizes / (sizes.mean() or 1))
        weights *= self.counts
        weights /= self.counts + saturation[self.documents]
        return weights

    def _by_document(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """The sum of the postings' values in each document."""
        sums = np.zeros(self.size, np.float32)
        np.add.at(sums, self.documents, values)
        return sums


def _indexed(text: str, method: str, stemmer: str | None) -> list[str]:
    """The text's terms. BM25 takes their stems, and no punctuation."""
    if method == TFIDF:
        return terms(text)
    return [stem for term in terms(text) if (stem := _stem(term, stemmer))]


@lru_cache(1 << 18)
def _stem(term: str, language: str | None) -> str:
    """The term's stem, or nothing for punctuation. Threads cannot share a stemmer, so none is kept."""
    if not any(map(str.isalnum, term)):
        return ""
    return str(Stemmer.Stemmer(language, 0).stemWord(term)) if language else term
