"""Which words a combination has, and which row of each source serves each of them."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.inference.folding import keeps_case


class Aligned(NamedTuple):
    """A combination's words, with their rows in its sources and figures on coverage."""

    words: list[str]
    rows: list[NDArray[np.int64]]  # for each source; -1 where it lacks the word
    metadata: dict[str, Any]


def align(sources: Sequence[Embedding], *, union: bool) -> Aligned:
    """Line up the sources by word, over the intersection or the union of their vocabularies.

    Where some sources keep case and others do not, the first give the spellings: "paris" serves "Paris".
    An intersection keeps the order of its first source with case. A union is in order of a word's best rank.
    """
    cased = [source for source in sources if keeps_case(source.words)] or list(sources)
    spellings = dict.fromkeys(word for source in cased for word in source.words)
    lowered = [source for source in sources if source not in cased]
    if lowered:
        served = {word.lower() for word in spellings}
        spellings |= dict.fromkeys(w for source in lowered for w in source.words if w.lower() not in served)
    words = list(spellings)
    rows = np.empty((len(sources), len(words)), np.int64)
    for source, found in zip(sources, rows, strict=True):
        twin = copy.copy(source)  # so that its index of words is not kept
        found[:] = twin.rows(words)
        if source in lowered:
            np.copyto(found, twin.rows(map(str.lower, words)), where=found < 0)

    shared = (rows >= 0).all(axis=0)
    if not (union or shared.any()):
        raise EmbedlabError(
            "The sources have no word in common: combination.vocabulary=union would keep all."
        )
    ranks = np.where(rows >= 0, rows, len(words)).min(axis=0)
    kept = np.argsort(ranks, kind="stable") if union else np.flatnonzero(shared)
    rows = rows[:, kept]
    coverage = [
        {"has": float((found >= 0).mean()), "used": len(np.unique(found[found >= 0])) / len(source)}
        for source, found in zip(sources, rows, strict=True)
    ]
    metadata = {"unshared_words": len(words) - len(kept), "coverage": coverage}
    return Aligned([words[index] for index in kept], list(rows), metadata)
