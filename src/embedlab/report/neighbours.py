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
_FEWEST_OCCURRENCES = 10  # of a word that is shown
# Without counts, the first eighth of the words is shown: about so many of a small corpus's occur that often.
_ONE_IN = 8
_FEWEST_WORDS = 50
_PROBES = 4  # words whose neighbours are shown, unless the user names some
_NEIGHBOURS = 5


class Neighbours(NamedTuple):
    words: dict[str, dict[str, list[str]]]  # word -> row's name -> the nearest words, if the row knows it
    missing: list[str]  # the rows whose vectors are no longer in the store


def neighbours(grid: Grid, words: Sequence[str] = ()) -> Neighbours:
    """Each row's neighbours of the `words`, or else of a few words that most rows know."""
    entries = {row: stored_vectors(row) for row in grid.rows if row.vectors and not row.is_random}
    embeddings = {row: open_embedding(entry) for row, entry in entries.items() if entry}
    shown = {row: _frequent(row, embedding) for row, embedding in embeddings.items()}
    missing = [row.name for row in entries if row not in embeddings]
    if not embeddings:
        return Neighbours({}, missing)
    found = {
        word: {row.name: _nearest(word, embedding, shown[row]) for row, embedding in embeddings.items()}
        for word in words or _probes(list(shown.values()))
    }
    return Neighbours(found, missing)


def _nearest(word: str, embedding: Embedding, shown: Embedding) -> list[str]:
    """The words of `shown` that are nearest to the word's vector in `embedding`, itself aside."""
    at = embedding.rows([word], fold=word not in embedding)[0]
    if at < 0:
        return []
    nearest = shown.nearest(embedding.vectors[at], _NEIGHBOURS + 1)
    return [near for near, _ in nearest if near != embedding.words[at]][:_NEIGHBOURS]


def _frequent(row: Row, embedding: Embedding) -> Embedding:
    """The embedding with only the words that a report may show.

    A rare word may be a name or a password, and reports are passed on.
    """
    words = embedding.words[:_CANDIDATES]
    if corpus := stored_corpus(row):
        frequent = set(corpus.words[: np.count_nonzero(corpus.counts >= _FEWEST_OCCURRENCES)])
    else:
        frequent = set(words[: max(len(embedding) // _ONE_IN, _FEWEST_WORDS)])
    rows = [at for at, word in enumerate(words) if word in frequent and not looks_private(word)]
    return Embedding([words[at] for at in rows], embedding.vectors[rows])


def _probes(embeddings: Sequence[Embedding]) -> list[str]:
    """A few words that most of the embeddings know, from common to rare, whatever the language."""
    votes = Counter(word for embedding in embeddings for word in embedding.words)
    if not votes:
        return []
    most = max(votes.values())
    shared = [word for word, count in votes.items() if count == most]
    shared = [word for word in shared if word.isalpha() and len(word) > 3] or shared
    if len(shared) > 200:
        places = np.geomspace(len(shared) / 60, len(shared) / 8, _PROBES)
    else:
        places = np.linspace(0, len(shared) - 1, _PROBES)
    return list(dict.fromkeys(shared[int(place)] for place in places))
