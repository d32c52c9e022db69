"""The baselines that match words and need no vectors: scikit-learn's TF-IDF, and BM25 from bm25s."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from embedlab.inference.folding import fold
from embedlab.inference.tokeniser import clean, sentences_of

BASELINES = TFIDF, BM25 = "tfidf", "bm25"
VERSION = 2  # raise it with any change to the scores that the same texts give

# These scripts have no spaces, and unlike Chinese characters their letters say too little to stand alone.
_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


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


def tfidf(fitted_on: Sequence[str], texts: Sequence[str], longest: int = 1) -> Any:
    """A sparse row of unit length for each of `texts`, over the n-grams of up to `longest` words."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectoriser = TfidfVectorizer(
        tokenizer=terms,
        token_pattern=None,
        lowercase=False,
        ngram_range=(1, longest),
        sublinear_tf=True,
        dtype=np.float32,
    )
    rows = vectoriser.fit_transform(fitted_on)
    return rows if fitted_on is texts else vectoriser.transform(texts)


def bm25(documents: Sequence[str], stemmer: str | None) -> Callable[[Sequence[str]], NDArray[np.float32]]:
    """A function from queries to their scores, with a column for each document. Punctuation is left out."""
    import bm25s
    import Stemmer

    stem = Stemmer.Stemmer(stemmer).stemWord if stemmer else str

    @lru_cache(1 << 17)
    def indexed(term: str) -> str:
        """The term's stem, or nothing for punctuation."""
        return str(stem(term)) if any(map(str.isalnum, term)) else ""

    def words(text: str) -> list[str]:
        return list(filter(None, map(indexed, terms(text))))

    index = bm25s.BM25()
    index.index(list(map(words, documents)), show_progress=False)

    def scores(queries: Sequence[str]) -> NDArray[np.float32]:
        found = np.zeros((len(queries), len(documents)), np.float32)
        for row, query in zip(found, queries, strict=True):
            if known := index.get_tokens_ids(words(query)):
                row[:] = index.get_scores_from_ids(known)
        return found

    return scores
