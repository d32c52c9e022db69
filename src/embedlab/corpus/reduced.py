"""A corpus without what must not be learnt: some of its sentences, and rare words that look private."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus import documents
from embedlab.corpus.tokens import END, UNKNOWN, Corpus, Ids
from embedlab.errors import EmbedlabError
from embedlab.formats.arrays import ArrayFile, appending
from embedlab.formats.private import looks_private, may_be_a_piece, private_pieces
from embedlab.system.files import write_json

Kept = Callable[[], Iterator[tuple[int, NDArray[np.bool_]]]]
"""A function that gives, for each span of a corpus, its start and a mask of the positions that stay."""

_COMMON_COUNT, _COMMON_SHARE = 20, 1e-5  # a token that reaches both, such as a firm's address, is no secret
_RARE_PIECE = 10  # a corpus whose words all occur this often, as a large one's do, is not searched for pieces


def private_words(corpus: Corpus) -> list[int]:
    """The ids of the rare words that look private, or that mostly occur as a piece of what does."""
    pieces = _counted_pieces(corpus) if corpus.counts[-1] < _RARE_PIECE else Counter()
    rare = np.flatnonzero(corpus.counts < max(_COMMON_COUNT, _COMMON_SHARE * corpus.size)).tolist()
    return [
        at
        for at in rare
        if looks_private(corpus.words[at]) or 2 * pieces[corpus.words[at]] >= corpus.counts[at]
    ]


def _counted_pieces(corpus: Corpus) -> Counter[str]:
    """How often each word is a piece of something private. An unknown word may be a group of digits."""
    words = np.array([*corpus.words, "", "0"], object)  # END and UNKNOWN count from the end
    is_a_clue = np.array([*map(may_be_a_piece, corpus.words), False, False])
    pieces = Counter[str]()
    for tokens in corpus.tokens.chunks():
        bounds = np.concatenate([[0], np.flatnonzero(tokens == END), [len(tokens)]])
        clues = np.flatnonzero(is_a_clue[tokens])
        for sentence in np.unique(np.searchsorted(bounds, clues, "right")).tolist():
            pieces.update(private_pieces(words[tokens[bounds[sentence - 1] : bounds[sentence]]].tolist()))
    return pieces


def write_reduced(
    corpus: Corpus, folder: Path, kept: Kept | None, *, name: str, min_count: int, hides_private: bool
) -> dict[str, Any]:
    """Write the files that `Corpus.open` reads, and return its sizes. A word that goes becomes UNKNOWN."""
    counts = np.zeros(len(corpus.words) - END, np.int64)
    for tokens in _kept_values(corpus.tokens, kept):
        counts += np.bincount(tokens - END, minlength=len(counts))
    sentences = int(counts[0])  # the ids END and UNKNOWN come before those of the words
    size = int(counts[1:].sum())
    counts = counts[-END:]
    private = private_words(corpus) if hides_private else []
    counts[private] = 0
    ids = np.flatnonzero(counts >= min_count).tolist()
    ids.sort(key=lambda word: (-counts[word], corpus.words[word]))
    if not ids:
        raise EmbedlabError(
            f"{name} has nothing to train on but dev and test texts, addresses and long numbers: give more "
            "text."
        )

    new_ids = np.full(len(corpus.words) - END, UNKNOWN, np.int32)
    new_ids[ids] = np.arange(len(ids))
    new_ids[END] = END
    _write(folder / "tokens.npy", (new_ids[tokens] for tokens in _kept_values(corpus.tokens, kept)))
    if corpus.arcs:  # a head is a distance within its sentence, and so stays right
        _write(folder / "heads.npy", _kept_values(corpus.arcs.heads, kept))
        _write(folder / "labels.npy", _kept_values(corpus.arcs.labels, kept))
    if corpus.documents is not None:
        left = documents.kept_sizes(corpus.documents, kept()) if kept else corpus.documents.chunks()
        _write(folder / documents.FILE, left)
    np.save(folder / "counts.npy", counts[ids])
    sizes = {"size": size, "sentences": sentences, "parsed": corpus.arcs is not None}
    names = {
        "words": [corpus.words[word] for word in ids],
        "spellings": corpus.spellings and [corpus.spellings[word] for word in ids],
        "labels": corpus.arcs.names if corpus.arcs else [],
    }
    write_json(folder / "corpus.json", sizes | names)
    return {**sizes, "words": len(ids), "private_words": len(private)}


def _kept_values(column: ArrayFile, kept: Kept | None) -> Iterator[Ids]:
    if kept is None:
        yield from column.chunks()
        return
    with column.reader() as read:
        for start, stays in kept():
            yield read(start, start + len(stays))[stays]


def _write(path: Path, parts: Iterator[NDArray[np.integer]]) -> None:
    with appending(path, "<i4") as append:
        for part in parts:
            append(part)
