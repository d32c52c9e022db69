"""Pooling at speed: kernels cut the texts and sum the rows, and Python meets each distinct token once."""

import threading
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import EmbedlabError
from embedlab.formats import tokeniser
from embedlab.formats.prose import clean
from embedlab.matrices import Matrix
from embedlab.native.jit import kernel
from embedlab.native.row_sums import GROUP, add_rows, read_only
from embedlab.native.splitter import Splitter

if TYPE_CHECKING:
    from embedlab.embedding import Embedding
    from embedlab.inference.pooling import Pooling

_TEXTS, _BYTES = 1 << 12, 1 << 22  # at a time
_MOST_TOKENS, _MOST_VALUES = 1 << 21, 1 << 25  # that are remembered; beyond either it starts anew
_WEIGHT, _KNOWN, _COVERED, _TOKENS = range(4)


class Pooler:
    """For one embedding, which it does not hold, and one pooling.

    A token's number leads to a row of the embedding, or below zero to one of `_extra`: an unseen word's
    vector, or the weighted sum of a whole chunk's. Beside it stand its weight, and how many tokens it counts.
    """

    _learnt: int  # the tokens that have a row

    def __init__(self, embedding: "Embedding", pooling: "Pooling") -> None:
        self._pooling, self._lock = pooling, threading.Lock()
        self._forget(embedding)

    def pool(self, embedding: "Embedding", texts: Iterable[str]) -> tuple[Matrix, float]:
        texts = texts if isinstance(texts, list) else list(texts)
        result, counts, done = np.empty((len(texts), embedding.dim), np.float32), np.zeros(4), 0
        with self._lock:
            for block in _blocks(texts):
                # They differ after an interruption.
                is_stale = self._learnt != self._splitter.size
                if is_stale or self._learnt > _MOST_TOKENS or self._used * embedding.dim > _MOST_VALUES:
                    self._forget(embedding)
                self._learnt = -1
                numbers, ends, new, whole = self._splitter.split(block)
                if new:
                    self._learn(embedding, new, whole)
                self._learnt = self._splitter.size
                tables = self._table, self._extra, self._rows, self._values
                _means(*tables, numbers, ends, result[done : (done := done + len(block))], counts)
        return result, float(counts[_COVERED] / max(counts[_TOKENS], 1))

    def _forget(self, embedding: "Embedding") -> None:
        self._splitter = Splitter(embedding.words if self._pooling.tokenised else ())
        self._table = read_only(embedding.vectors)
        self._rows, self._values = np.zeros(0, np.int32), np.zeros((0, 4), np.float32)
        self._extra, self._used, self._learnt = np.zeros((0, embedding.dim), np.float32), 0, 0

    def _learn(self, embedding: "Embedding", new: list[str], whole: NDArray[np.bool_]) -> None:
        first, places = self._splitter.size - len(new), np.flatnonzero(whole)
        chunks = clean("\n".join([new[at][1:] for at in places.tolist()])).split("\n")[: len(places)]
        is_word = embedding.find(chunks) >= 0 if self._pooling.tokenised else np.zeros(len(chunks), bool)
        cut = [
            (c,) if kept else tokeniser.tokens_of(c) for c, kept in zip(chunks, is_word.tolist(), strict=True)
        ]
        single = np.flatnonzero(~whole)
        tokens = [*tokeniser.plain([new[at] for at in single.tolist()]), *chain.from_iterable(cut)]

        rows = embedding.find(tokens)
        unseen = np.flatnonzero(rows < 0)
        made, has_one = embedding.lookup([tokens[at] for at in unseen.tolist()], rows[unseen])
        known = rows >= 0
        known[unseen] = has_one
        values = np.column_stack(
            [self._pooling.weights(rows), known, embedding.covered(rows, known), np.ones_like(known)]
        )
        values, start = values.astype(np.float32), self._used
        self._used += len(unseen) + len(chunks)
        self._extra = _with_room(self._extra, self._used)
        self._extra[start : start + len(unseen)], rows[unseen] = made, ~np.arange(start, start + len(unseen))

        self._rows, self._values = (
            _with_room(array, self._splitter.size) for array in (self._rows, self._values)
        )
        self._rows[first + single], self._values[first + single] = rows[: len(single)], values[: len(single)]
        if chunks:  # each is pooled as a text is, and weighs as much as its known tokens
            ends, sums = (
                np.cumsum(list(map(len, cut))),
                np.zeros((len(values) - len(single) + 1, 4), np.float32),
            )
            numbers = np.arange(len(single), len(tokens), dtype=np.int32)
            means = self._extra[self._used - len(chunks) : self._used]
            _means(self._table, self._extra, rows.astype(np.int32), values, numbers, ends, means, np.zeros(4))
            np.cumsum(values[len(single) :] * [0, 1, 1, 1], axis=0, out=sums[1:])
            sums = np.diff(sums[np.append(0, ends)], axis=0)
            sums[:, _WEIGHT] = sums[:, _KNOWN]
            self._rows[first + places] = ~np.arange(self._used - len(chunks), self._used)
            self._values[first + places] = sums


def _with_room(array: NDArray[np.generic], rows: int) -> NDArray:  # type: ignore[type-arg]
    if rows <= len(array):
        return array
    larger = np.empty((8 * rows, *array.shape[1:]), array.dtype)  # its pages cost nothing until they are used
    larger[: len(array)] = array
    return larger


def _blocks(texts: list[str]) -> Iterator[list[bytes]]:
    for start in range(0, len(texts), _TEXTS):
        try:
            block = list(map(str.encode, texts[start : start + _TEXTS]))
        except UnicodeEncodeError:  # half a surrogate pair
            block = [clean(text).encode() for text in texts[start : start + _TEXTS]]
        except TypeError:
            odd = next(at for at in range(start, len(texts)) if not isinstance(texts[at], str))
            raise EmbedlabError(f"Text {odd + 1} is no string, but {texts[odd]!r:.60}.") from None
        step, rest = max(1, len(block) * _BYTES // (sum(map(len, block)) + 1)), iter(block)
        yield from (block,) if step >= len(block) else iter(lambda: list(islice(rest, step)), [])  # noqa: B023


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
