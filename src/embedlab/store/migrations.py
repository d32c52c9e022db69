"""Entries of an earlier release that must not be served as they are."""

from collections.abc import Iterator
from typing import Any

from embedlab.store.entries import Entry
from embedlab.store.vectors import open_embedding

SCORE_REVISION = 1


def is_outdated(score: Entry, vectors: Entry, items: Any) -> bool:
    """Whether a stored score of 0.1.0 would now come out differently for these vectors and task items.

    Such a score has no `revision`. It found words by Unicode's case folding, and gave no reason where it had
    no score. Nearly all are right, so they keep their keys, and only the outdated ones are built again.
    """
    if "revision" in score.metadata:
        return False
    if score.metadata["score"]["score"] is None:
        return True
    embedding = open_embedding(vectors)
    words = list(set(_strings(items)))
    old_rows = {word.casefold(): row for row, word in reversed(list(enumerate(embedding.words)))}
    rows: list[int] = embedding.rows(words, fold=True).tolist()
    return rows != [old_rows.get(word.casefold(), -1) for word in words]


def _strings(value: Any) -> Iterator[str]:
    """Every string in nested lists and tuples."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
