"""`Embedding.pooled` at speed: kernels cut the texts and sum the rows, and Python meets each token once."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from embedlab.inference import tokeniser
from embedlab.inference.embedding import Embedding
from embedlab.inference.ngrams import NGrams
from embedlab.inference.pooling import Pooled, Pooling, list_of_texts
from embedlab.inference.steps import Matrix
from embedlab.inference.unseen import CombinedUnseen, Deferred, Unseen
from embedlab.native.jit import kernel
from embedlab.native.ngram_rows import NGramIndex
from embedlab.native.row_sums import GROUP, add_rows, read_only, row_means
from embedlab.native.splitter import Splitter

_TEXTS, _BYTES = 1 << 12, 1 << 22  # at a time
_MOST_TOKENS, _MOST_VALUES = 1 << 21, 1 << 25  # that are remembered; beyond either, all is forgotten
_WEIGHT, _KNOWN, _COVERED, _TOKENS = range(4)  # the columns of a token's values

_poolers: "WeakKeyDictionary[Embedding, dict[Pooling, _Pooler]]" = WeakKeyDictionary()


def pooled(embedding: Embedding, texts: Iterable[str], pooling: Pooling) -> Pooled:
    """What the plain `Embedding.pooled` gives. Tokens are remembered for as long as the embedding lives."""
    poolers = _poolers.setdefault(embedding, {})
    if pooling not in poolers:
        poolers[pooling] = _Pooler(embedding, pooling)
    return poolers[pooling].pool(embedding, list_of_texts(texts))


class _CompiledNGrams(Unseen):
    def __init__(self, ngrams: NGrams) -> None:
        self._table, self._index = read_only(ngrams.table), NGramIndex(ngrams)

    def _vectors(self, words: Sequence[str]) -> Matrix:
        return row_means(self._table, *self._index.rows(words))


def _compiled(unseen: Unseen) -> Unseen:
    """A maker of the same vectors, with kernels for any n-grams within it."""
    unseen = unseen.resolved()
    if isinstance(unseen, CombinedUnseen):
        return replace(unseen, sources=[source and _compiled(source) for source in unseen.sources])
    return _CompiledNGrams(unseen) if isinstance(unseen, NGrams) else unseen


class _Pooler:
    """The tokens met so far under one embedding and one pooling. It does not keep the embedding alive.

    The splitter numbers each token, and each chunk that it cannot cut. That number leads to `_values`, and in
    `_rows` to a row of the embedding or, below zero, to one of `_extra`: an unseen word's vector, or the mean
    of a chunk's tokens.
    """

    _learnt: int  # how many of the splitter's numbers have a row

    def __init__(self, embedding: Embedding, pooling: Pooling) -> None:
        self._pooling, self._lock = pooling, threading.Lock()
        self._table = read_only(embedding.vectors)
        unseen = embedding.unseen
        self._unseen = Deferred(lambda: _compiled(unseen)) if unseen else None
        self._forget(embedding)

    def pool(self, embedding: Embedding, texts: list[str]) -> Pooled:
        result = np.empty((len(texts), embedding.dim), np.float32)
        counts, done = np.zeros(4), 0
        with self._lock:
            for block in _blocks(texts):
                was_interrupted = self._learnt != self._splitter.size
                is_full = self._learnt > _MOST_TOKENS or self._used * embedding.dim > _MOST_VALUES
                if was_interrupted or is_full:
                    self._forget(embedding)
                self._learnt = -1
                numbers, ends, new, whole = self._splitter.split(block)
                if new:
                    self._learn(embedding, new, whole)
                self._learnt = self._splitter.size
                means = result[done : done + len(block)]
                _means(self._table, self._extra, self._rows, self._values, numbers, ends, means, counts)
                done += len(block)
        return Pooled(result, float(counts[_COVERED] / max(counts[_TOKENS], 1)))

    def _forget(self, embedding: Embedding) -> None:
        self._splitter = Splitter(embedding.words if self._pooling.tokenised else ())
        self._rows, self._values = np.zeros(0, np.int32), np.zeros((0, 4), np.float32)
        self._extra = np.zeros((0, embedding.dim), np.float32)
        self._used = self._learnt = 0

    def _learn(self, embedding: Embedding, new: list[str], whole: NDArray[np.bool_]) -> None:
        """Give a row and values to each of the splitter's new numbers."""
        size = self._splitter.size
        numbers = np.arange(size - len(new), size)
        self._rows, self._values = _with_room(self._rows, size), _with_room(self._values, size)

        words = tokeniser.plain([new[at] for at in np.flatnonzero(~whole).tolist()])
        self._rows[numbers[~whole]], self._values[numbers[~whole]] = self._looked_up(embedding, words)

        if chunks := [new[at][1:] for at in np.flatnonzero(whole).tolist()]:
            self._rows[numbers[whole]], self._values[numbers[whole]] = self._of_chunks(embedding, chunks)

    def _looked_up(self, embedding: Embedding, tokens: list[str]) -> tuple[NDArray[np.int32], Matrix]:
        """The row and the values of each token. The vectors of unseen ones are added to `_extra`."""
        rows = embedding.find(tokens)
        known, unseen = rows >= 0, np.flatnonzero(rows < 0)
        made = np.zeros((len(unseen), embedding.dim), np.float32)
        if self._unseen and len(unseen):
            made = self._unseen.vectors([tokens[at] for at in unseen.tolist()])
            known[unseen] = made.any(axis=1)
        values = self._pooling.weights(rows), known, embedding.covered(rows, known), np.ones_like(known)
        rows[unseen] = self._added(made)
        return rows.astype(np.int32), np.column_stack(values).astype(np.float32)

    def _of_chunks(self, embedding: Embedding, chunks: list[str]) -> tuple[NDArray[np.int64], Matrix]:
        """The row and the values of each chunk. It is pooled as a text, and weighs as its known tokens."""
        cut = embedding.tokens_of_chunks(chunks, self._pooling)
        rows, values = self._looked_up(embedding, list(chain.from_iterable(cut)))
        ends = np.cumsum(list(map(len, cut)))
        means = np.empty((len(chunks), embedding.dim), np.float32)
        numbers = np.arange(len(rows), dtype=np.int32)
        _means(self._table, self._extra, rows, values, numbers, ends, means, np.zeros(4))
        running = np.vstack([np.zeros(4), np.cumsum(values, axis=0, dtype=np.float64)])
        sums = np.diff(running[np.append(0, ends)], axis=0).astype(np.float32)
        sums[:, _WEIGHT] = sums[:, _KNOWN]
        return self._added(means), sums

    def _added(self, vectors: Matrix) -> NDArray[np.int64]:
        """Put the vectors in `_extra`, and return the negative rows that stand for them."""
        start = self._used
        self._used += len(vectors)
        self._extra = _with_room(self._extra, self._used)
        self._extra[start : self._used] = vectors
        return ~np.arange(start, self._used)


def _with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The array, or a longer copy of it, with at least that many rows."""
    if rows <= len(array):
        return array
    larger = np.empty((8 * rows, *array.shape[1:]), array.dtype)  # its pages cost nothing until they are used
    larger[: len(array)] = array
    return larger


def _blocks(texts: list[str]) -> Iterator[list[bytes]]:
    """The texts in UTF-8, in blocks of at most _TEXTS, and of about _BYTES where they are long."""
    for start in range(0, len(texts), _TEXTS):
        try:
            block = list(map(str.encode, texts[start : start + _TEXTS]))
        except UnicodeEncodeError:  # half a surrogate pair
            block = [tokeniser.clean(text).encode() for text in texts[start : start + _TEXTS]]
        step = max(1, len(block) * _BYTES // (sum(map(len, block)) + 1))
        for first in range(0, len(block), step):
            yield block[first : first + step]


@kernel
def _means(
    table: Matrix,
    extra: Matrix,
    rows: NDArray[np.int32],
    values: Matrix,
    numbers: NDArray[np.int32],
    ends: NDArray[np.int64],
    result: Matrix,
    counts: NDArray[np.float64],
) -> None:
    """result[text] = sum(weight × vector) / sum(known) over its numbers. `counts` sums their values."""
    start, width = 0, table.shape[1]
    offsets, weights = np.empty(GROUP, np.int64), np.empty(GROUP, np.float32)
    extra_offsets, extra_weights = np.empty(GROUP, np.int64), np.empty(GROUP, np.float32)
    for text in range(len(ends)):
        known = covered = tokens = 0.0
        for column in range(width):
            result[text, column] = 0
        for first in range(start, ends[text], GROUP):
            count = extras = 0
            for at in range(first, min(first + GROUP, ends[text])):
                number = np.uint32(numbers[at])
                row, weight = np.int64(rows[number]), values[number, _WEIGHT]
                if row >= 0:
                    offsets[count], weights[count] = row * width, weight
                    count += 1
                else:
                    extra_offsets[extras], extra_weights[extras] = ~row * width, weight
                    extras += 1
                known += values[number, _KNOWN]
                covered += values[number, _COVERED]
                tokens += values[number, _TOKENS]
            add_rows(table, offsets, weights, count, result, text)
            add_rows(extra, extra_offsets, extra_weights, extras, result, text)
        share = np.float32(1 / max(known, 1))
        for column in range(width):
            result[text, column] *= share
        counts[_COVERED] += covered
        counts[_TOKENS] += tokens
        start = ends[text]
