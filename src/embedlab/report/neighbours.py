"""The nearest words to a few words, under each embedding. The vectors are read from the store."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from embedlab.embedding import Embedding
from embedlab.formats.private import looks_private
from embedlab.report.stored import stored_corpus, stored_vectors
from embedlab.results.grid import Grid, Row
from embedlab.store.vectors import open_embedding

_CANDIDATES = 50_000  # the most frequent words
_FEWEST_OCCURRENCES = 10
_ONE_IN, _FEWEST_WORDS = 8, 50  # without counts: about as many of a small corpus's words occur that often
_WORDS, _NEIGHBOURS = 4, 5


class Neighbours(NamedTuple):
    words: dict[str, dict[str, list[str]]]  # word -> row -> its nearest, or none if it is unknown there
    missing: list[str]  # the rows whose vectors are no longer in the store


def neighbours(grid: Grid, words: Sequence[str] = ()) -> Neighbours:
    entries = {row: stored_vectors(row) for row in grid.rows if row.vectors and not row.is_random}
    embeddings = {row: open_embedding(entry) for row, entry in entries.items() if entry}
    shown = {row: _frequent(row, embedding) for row, embedding in embeddings.items()}
    words = (words or _probes(list(shown.values()))) if embeddings else []
    found: dict[str, dict[str, list[str]]] = {word: {} for word in words}
    for row, embedding in embeddings.items():
        for word in words:
            at = embedding.rows([word], fold=word not in embedding)[0]
            nearest = shown[row].nearest(embedding.vectors[at], _NEIGHBOURS + 1) if at >= 0 else []
            found[word][row.name] = [near for near, _ in nearest if near != embedding.words[at]][:_NEIGHBOURS]
    return Neighbours(found, [row.name for row in entries if row not in embeddings])


def _frequent(row: Row, embedding: Embedding) -> Embedding:
    """The words that a report may show. A rare one may be a name or a password, and reports are passed on."""
    words = embedding.words[:_CANDIDATES]
    if corpus := stored_corpus(row):
        frequent = set(corpus.words[: np.count_nonzero(corpus.counts >= _FEWEST_OCCURRENCES)])
    else:
        frequent = set(words[: max(len(embedding) // _ONE_IN, _FEWEST_WORDS)])
    rows = [at for at, word in enumerate(words) if word in frequent and not looks_private(word)]
    return Embedding([words[at] for at in rows], embedding.vectors[rows])


def _probes(embeddings: Sequence[Embedding]) -> list[str]:
    """Among the words that most of them know, some from common to rare, whatever the language."""
    if not (votes := Counter(word for embedding in embeddings for word in embedding.words)):
        return []
    most = max(votes.values())
    shared = [word for word, count in votes.items() if count == most]
    shared = [word for word in shared if word.isalpha() and len(word) > 3] or shared
    places = (
        np.geomspace(len(shared) / 60, len(shared) / 8, _WORDS)
        if len(shared) > 200
        else np.linspace(0, len(shared) - 1, _WORDS)
    )
    return list(dict.fromkeys(shared[int(place)] for place in places))
