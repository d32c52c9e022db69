"""Fitting TF-IDF to some texts, and its rows as SciPy's matrices. inference/texts/tfidf.py makes the rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from embedlab.formats.private import looks_private, may_be_a_piece, private_pieces
from embedlab.inference.texts.terms import in_batches, terms
from embedlab.inference.texts.tfidf import Tfidf, character_ngrams, words_and_pairs

VERSION = 2  # raise it with any change to the scores that the same texts give

_COMMON = 20  # texts, from which on a term is no secret
_FEWEST_WITH_AN_NGRAM = 2  # texts


def of_words(texts: Sequence[str]) -> Tfidf:
    """TF-IDF over all the words of the texts."""
    having = Counter(chain.from_iterable(dict.fromkeys(terms(text)) for text in texts))
    return Tfidf(list(having), [], _idf(having.values(), len(texts)))


def for_a_classifier(texts: Sequence[str], *, characters: bool, most: int) -> Tfidf:
    """TF-IDF over words and their pairs, and if asked over character n-grams too.

    A saved classifier holds these features, so a rare term that looks private lends none. Of more than
    `most`, those that the most texts have are kept.
    """
    private = _private_terms(texts)
    words, ngrams = Counter[str](), Counter[str]()
    of_term: dict[str, list[str]] = {}
    for found in map(terms, texts):
        names = set(words_and_pairs(found))
        if not private.isdisjoint(found):
            names = {name for name in names if private.isdisjoint(name.split(" "))}
        words.update(names)
        if characters:
            public = set(found) - private
            of_term |= {term: character_ngrams(term) for term in public - of_term.keys()}
            ngrams.update(set(chain.from_iterable(map(of_term.__getitem__, public))))
    ngrams = Counter({name: count for name, count in ngrams.items() if count >= _FEWEST_WITH_AN_NGRAM})
    kept_ngrams = _commonest(ngrams, most // 2)
    kept_words = _commonest(words, most - len(kept_ngrams))
    counts = [*map(words.__getitem__, kept_words), *map(ngrams.__getitem__, kept_ngrams)]
    return Tfidf(kept_words, kept_ngrams, _idf(counts, len(texts)))


def matrix(tfidf: Tfidf, texts: Sequence[str]) -> Any:
    """A sparse row for each of the texts."""
    from scipy import sparse

    parts = (
        sparse.csr_array((values, columns, starts.astype(np.int32)), (len(starts) - 1, len(tfidf.idf)))
        for starts, columns, values in map(tfidf.rows, in_batches(texts))
    )
    return sparse.vstack(list(parts), "csr")


def _private_terms(texts: Sequence[str]) -> set[str]:
    """The rare terms that look private, or that are mostly met as a piece of what does."""
    having, as_pieces = Counter[str](), Counter[str]()
    for text in texts:
        found = terms(text)
        having.update(set(found))
        if may_be_a_piece(text):
            as_pieces.update(set(private_pieces(found)))
    rare = (term for term, count in having.items() if count < _COMMON)
    return {term for term in rare if looks_private(term) or 2 * as_pieces[term] >= having[term]}


def _commonest(counts: Counter[str], most: int) -> list[str]:
    """The names with the highest counts, in an order that shows nothing of the texts that they came from."""
    return sorted(sorted(counts), key=counts.__getitem__, reverse=True)[:most]


def _idf(having: Iterable[int], texts: int) -> Any:
    return (1 + np.log((texts + 1) / (np.fromiter(having, float) + 1))).astype(np.float32)
