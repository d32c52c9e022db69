"""Dependency contexts (Levy and Goldberg, 2014).

Each arc gives two pairs: the head with (label, dependent), and the dependent with (inverse label, head).
Pairs are made from the corpus as they are needed, and never stored.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import Arcs, Corpus, Ids
from embedlab.jit import kernel

_CHUNK = 1 << 21


@dataclass(frozen=True)
class Contexts:
    """The vocabulary of contexts. A context's id is its place in `keys`, which are sorted.

    A key has the word's id in the high 32 bits, and below it twice the label's id, plus one if inverse.
    """

    corpus: Corpus
    arcs: Arcs
    keys: NDArray[np.int64]
    counts: NDArray[np.int64]
    starts: NDArray[np.int64]  # word id -> the first key with that word

    @classmethod
    def count(cls, corpus: Corpus, arcs: Arcs, min_count: int) -> "Contexts":
        keys, counts = np.empty(0, np.int64), np.empty(0, np.int64)
        for span in corpus.spans(_CHUNK):
            _, found = _pairs(corpus.tokens, arcs.heads, arcs.labels, span[None])
            new_keys, new_counts = np.unique(found, return_counts=True)
            keys, places = np.unique(np.concatenate([keys, new_keys]), return_inverse=True)
            counts = np.bincount(places, np.concatenate([counts, new_counts])).astype(np.int64)
        kept = counts >= min_count
        starts = np.searchsorted(keys[kept], np.arange(len(corpus.words) + 1) << 32)
        return cls(corpus, arcs, keys[kept], counts[kept], starts)

    def pairs(self, spans: NDArray[np.int64]) -> tuple[Ids, Ids]:
        """The word ids and the context ids of the pairs whose dependent lies in one of the spans."""
        words, keys = _pairs(self.corpus.tokens, self.arcs.heads, self.arcs.labels, spans)
        return _look_up(words, keys, self.keys, self.starts)

    def name(self, context: int) -> str:
        word, low = divmod(int(self.keys[context]), 1 << 32)
        return f"{self.corpus.words[word]}/{self.arcs.names[low // 2]}{'^-1' if low % 2 else ''}"


@kernel
def _pairs(tokens: Ids, heads: Ids, labels: Ids, spans: NDArray[np.int64]) -> tuple[Ids, NDArray[np.int64]]:
    room = 0
    for span in range(len(spans)):
        room += 2 * (spans[span, 1] - spans[span, 0])
    words, keys = np.empty(room, np.int32), np.empty(room, np.int64)
    size = 0
    for span in range(len(spans)):
        for at in range(spans[span, 0], spans[span, 1]):
            dependent, head = tokens[at], tokens[at + heads[at]]
            if heads[at] != 0 and dependent >= 0 and head >= 0:
                words[size], keys[size] = head, (np.int64(dependent) << 32) + 2 * labels[at]
                words[size + 1], keys[size + 1] = dependent, (np.int64(head) << 32) + 2 * labels[at] + 1
                size += 2
    return words[:size], keys[:size]


@kernel
def _look_up(
    words: Ids, wanted: NDArray[np.int64], keys: NDArray[np.int64], starts: NDArray[np.int64]
) -> tuple[Ids, Ids]:
    """Keep the pairs whose key is known, by a binary search among the few keys of the same word."""
    contexts = np.empty(len(words), np.int32)
    size = 0
    for pair in range(len(words)):
        key = wanted[pair]
        low, left = starts[key >> 32], starts[(key >> 32) + 1] - starts[key >> 32]
        while left > 1:
            half = left >> 1
            low += half * (keys[low + half] <= key)
            left -= half
        if left and keys[low] == key:
            words[size], contexts[size] = words[pair], low
            size += 1
    return words[:size], contexts[:size]
