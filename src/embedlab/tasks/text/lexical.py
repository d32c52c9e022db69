"""The baselines that match words and need no vectors: scikit-learn's TF-IDF, and BM25 from bm25s."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

BASELINES = TFIDF, BM25 = "tfidf", "bm25"

_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"  # a Chinese or Japanese character stands alone


def tfidf(fitted_on: Sequence[str], texts: Sequence[str], longest: int = 1) -> Any:
    """Sparse rows of unit length, for the n-grams of up to `longest` words."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectoriser = TfidfVectorizer(
        token_pattern=rf"{_WORD}|\S", ngram_range=(1, longest), sublinear_tf=True, dtype=np.float32
    )
    rows = vectoriser.fit_transform(fitted_on)
    return rows if fitted_on is texts else vectoriser.transform(texts)


def bm25(documents: Sequence[str], stemmer: str | None) -> Callable[[Sequence[str]], NDArray[np.float32]]:
    """A function from queries to their scores, with a column for each document."""
    import bm25s
    import Stemmer

    options = {"token_pattern": _WORD, "stopwords": None, "show_progress": False}
    options |= {"stemmer": stemmer and Stemmer.Stemmer(stemmer)}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(list(documents), **options), show_progress=False)

    def scores(queries: Sequence[str]) -> NDArray[np.float32]:
        found = np.zeros((len(queries), len(documents)), np.float32)
        for row, words in zip(found, bm25s.tokenize(list(queries), return_ids=False, **options), strict=True):
            if known := index.get_tokens_ids(list(filter(None, words))):
                row[:] = index.get_scores_from_ids(known)
        return found

    return scores
