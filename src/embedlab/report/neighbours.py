"""The nearest words to a few words, under each embedding. The vectors are read from the store."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.results.grid import Grid, Row
from embedlab.store.entries import Store
from embedlab.store.vectors import open_embedding

_CANDIDATES = 50_000  # the most frequent words
_WORDS, _NEIGHBOURS = 4, 5


class Neighbours(NamedTuple):
    words: dict[str, dict[str, list[str]]]  # word -> row -> its nearest, or none if it is unknown there
    missing: list[str]  # the rows whose vectors are no longer in the store


def neighbours(grid: Grid, words: Sequence[str] = ()) -> Neighbours:
    opened = {row.name: stored_vectors(row) for row in grid.rows if row.vectors and not row.is_random}
    embeddings = {name: embedding for name, embedding in opened.items() if embedding}
    words = (words or _probes(list(embeddings.values()))) if embeddings else []
    found: dict[str, dict[str, list[str]]] = {word: {} for word in words}
    for name, embedding in embeddings.items():
        frequent = Embedding(embedding.words[:_CANDIDATES], embedding.vectors[:_CANDIDATES])
        for word in words:
            row = embedding.rows([word], fold=word not in embedding)[0]
            nearest = frequent.nearest(embedding.vectors[row], _NEIGHBOURS + 1) if row >= 0 else []
            found[word][name] = [near for near, _ in nearest if near != embedding.words[row]][:_NEIGHBOURS]
    return Neighbours(found, [name for name in opened if name not in embeddings])


def stored_vectors(row: Row) -> Embedding | None:
    for run in row.runs:
        try:
            entry = run.vectors and Store(run.vectors.parents[1]).open(run.vectors)
        except (EmbedlabError, OSError):
            continue
        if entry and entry.metadata["digest"] == run.result.provenance["digest"]:
            return open_embedding(entry)
    return None


def _probes(embeddings: Sequence[Embedding]) -> list[str]:
    """Among the words that most of them know, some from common to rare, whatever the language."""
    votes = Counter(word for embedding in embeddings for word in embedding.words[:_CANDIDATES])
    most = max(votes.values())
    shared = [word for word, count in votes.items() if count == most]
    shared = [word for word in shared if word.isalpha() and len(word) > 3] or shared
    places = (
        np.geomspace(len(shared) / 60, len(shared) / 8, _WORDS)
        if len(shared) > 200
        else np.linspace(0, len(shared) - 1, _WORDS)
    )
    return list(dict.fromkeys(shared[int(place)] for place in places))
