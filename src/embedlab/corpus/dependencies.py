"""Dependency contexts (Levy and Goldberg, 2014).

Each arc gives two pairs: the head with (label, dependent), and the dependent with (inverse label, head).
Pairs are made from the corpus as they are needed, and never stored.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tally import RECORD, Records, tally
from embedlab.corpus.tokens import END, Arcs, Corpus, Ids
from embedlab.formats.arrays import Spans
from embedlab.native.jit import kernel
from embedlab.system.runtime import Runtime

_CHUNK = 1 << 18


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
    def count(cls, corpus: Corpus, arcs: Arcs, min_count: int, runtime: Runtime) -> "Contexts":
        """The contexts that occur at least `min_count` times in the corpus."""

        def ones() -> Iterator[Records]:
            for span in corpus.spans(_CHUNK):
                _, keys = _pairs(*read_arcs(corpus, arcs, span[None]))
                records = np.empty(len(keys), RECORD)
                records["key"], records["weight"] = keys + 1, 1
                yield records

        most = 2 * min(len(corpus.tokens), len(corpus.words) * len(arcs.names))
        frequent = (
            records[records["weight"] >= min_count]
            for records in tally(ones(), most, runtime.budget, runtime.scratch)
        )
        kept = np.concatenate([np.empty(0, RECORD), *frequent])
        kept = kept[np.argsort(kept["key"])]
        keys = kept["key"] - 1
        starts = np.searchsorted(keys, np.arange(len(corpus.words) + 1) << 32)
        return cls(corpus, arcs, keys, kept["weight"].astype(np.int64), starts)

    def pairs(self, spans: Spans) -> tuple[Ids, Ids]:
        """The word ids and the context ids of the pairs in those spans of whole sentences."""
        tokens, heads, labels = read_arcs(self.corpus, self.arcs, spans)
        places, contexts = self.placed(tokens, heads, labels)
        return tokens.take(places), contexts

    def placed(self, tokens: Ids, heads: Ids, labels: Ids) -> tuple[Ids, Ids]:
        """The pairs of these arcs, as each word's place among the tokens and its context's id."""
        return _look_up(*_pairs(tokens, heads, labels), self.keys, self.starts)


def read_arcs(corpus: Corpus, arcs: Arcs, spans: Spans) -> tuple[Ids, Ids, Ids]:
    """The tokens, head distances and labels in those spans of whole sentences."""
    return corpus.tokens.gather(spans, END), arcs.heads.gather(spans, 0), arcs.labels.gather(spans, 0)


@kernel
def _pairs(tokens: Ids, heads: Ids, labels: Ids) -> tuple[Ids, NDArray[np.int64]]:
    """The two pairs of each arc between known words, as the word's place and the context's key."""
    places, keys = np.empty(2 * len(tokens), np.int32), np.empty(2 * len(tokens), np.int64)
    size = 0
    for at in range(len(tokens)):
        dependent, head = tokens[at], tokens[at + heads[at]]
        if heads[at] != 0 and dependent >= 0 and head >= 0:
            places[size], keys[size] = at + heads[at], (np.int64(dependent) << 32) + 2 * labels[at]
            places[size + 1], keys[size + 1] = at, (np.int64(head) << 32) + 2 * labels[at] + 1
            size += 2
    return places[:size], keys[:size]


@kernel
def _look_up(
    places: Ids, wanted: NDArray[np.int64], keys: NDArray[np.int64], starts: NDArray[np.int64]
) -> tuple[Ids, Ids]:
    """Keep the pairs whose key is known, by a binary search among the few keys of the same word."""
    contexts = np.empty(len(places), np.int32)
    size = 0
    for pair in range(len(places)):
        key = wanted[pair]
        low, left = starts[key >> 32], starts[(key >> 32) + 1] - starts[key >> 32]
        while left > 1:
            half = left >> 1
            low += half * (keys[low + half] <= key)
            left -= half
        if left and keys[low] == key:
            places[size], contexts[size] = places[pair], low
            size += 1
    return places[:size], contexts[:size]
