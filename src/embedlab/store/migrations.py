"""Entries of an earlier release that must not be served as they are."""

from collections.abc import Iterator
from typing import Any

from embedlab.store.entries import Entry
from embedlab.store.vectors import open_embedding

SCORE_REVISION = 1


def is_outdated(score: Entry, vectors: Entry, items: Any) -> bool:
    """Scores without a revision found words by Unicode's case folding, and gave no cause for no score.

    Nearly all of them are right, so they keep their keys, and only those that it changes are built again.
    """
    if "revision" in score.metadata:
        return False
    words, embedding = list(set(_strings(items))), open_embedding(vectors)
    before = {word.casefold(): row for row, word in reversed(list(enumerate(embedding.words)))}
    changed = [before.get(word.casefold(), -1) for word in words] != embedding.rows(words, fold=True).tolist()
    return changed or score.metadata["score"]["score"] is None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
