"""`NGrams.rows` for many words at once, as a kernel. An n-gram is known by a hash of 64 bits."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from embedlab.inference.ngrams import MOST, NGrams
from embedlab.native.jit import Index, inline, kernel

Codes = NDArray[np.uint32]

_MIX = np.uint64(0x9E3779B97F4A7C15)
_PLANE = 1 << 16
_SHAPE = 5  # characters


class NGramIndex:
    def __init__(self, ngrams: NGrams) -> None:
        self._ngrams = ngrams
        self._table = _table(*_codes(ngrams.names))

    def rows(self, words: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The rows of all the words' n-grams, and where each word's end.

        A word that may have more n-grams than are kept is left to the plain path.
        """
        ngrams = self._ngrams
        words = list(map(str.lower, words) if ngrams.lowercase else words)
        most = (MOST - 1) // (ngrams.longest - ngrams.shortest + 1) - 2  # characters
        if "İ" in "".join(words):  # which is two characters in lower case
            most //= 2
        of_long_words = {at: ngrams.rows(word) for at, word in enumerate(words) if len(word) > most}
        for at in of_long_words:
            words[at] = ""
        rows, ends = self._of_short_words(words)
        if not of_long_words:
            return rows, ends
        bounds = np.append(0, ends)
        parts = np.split(rows, [bound for at in of_long_words for bound in bounds[at : at + 2]])
        parts[1::2] = [np.array(found, np.int32) for found in of_long_words.values()]
        sizes = np.diff(bounds)
        sizes[list(of_long_words)] = list(map(len, of_long_words.values()))
        return np.concatenate(parts), sizes.cumsum()

    def _of_short_words(self, words: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        codes, ends = _codes(words)
        lower, lower_ends = _codes(list(map(str.lower, words)))
        shapes = _shapes().take(codes, mode="clip")
        if (beyond := codes >= _PLANE).any():
            shapes[beyond] = _shapes_of(codes[beyond])
        sizes = self._ngrams.shortest, self._ngrams.longest
        return _find(lower, lower_ends, shapes, ends, self._table, *sizes)


def _codes(words: Sequence[str]) -> tuple[Codes, NDArray[np.int64]]:
    """The code points of all the words, and where each word ends."""
    codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), "<u4")
    return codes, np.cumsum(np.fromiter(map(len, words), np.int64, len(words)))


def _shapes_of(codes: Codes) -> Codes:
    """What stands for each character in a word's shape: X, x, d or the character itself."""
    letters = codes.astype(np.uint32).view("U1")
    kinds = [np.strings.isupper(letters), np.strings.isalpha(letters), np.strings.isdigit(letters)]
    return np.select(kinds, [np.uint32(ord(kind)) for kind in "Xxd"], codes).astype(np.uint32)


@cache
def _shapes() -> Codes:
    return _shapes_of(np.arange(_PLANE, dtype=np.uint32))


@inline
def _longer(code: np.uint64, character: int) -> np.uint64:
    """The hash of an n-gram after one more character."""
    code = (code ^ np.uint64(character)) * _MIX
    return code ^ code >> np.uint64(29)


@inline
def _slot(table: NDArray[np.uint64], code: np.uint64) -> Index:
    slot = np.int64(code >> np.uint64(33)) & (len(table) - 1)
    while table[slot, 1] and table[slot, 0] != code:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _table(codes: Codes, ends: NDArray[np.int64]) -> NDArray[np.uint64]:
    """A hash table of the n-grams. A slot has the hash of one, and its row plus one."""
    size, start = 16, 0
    while size < 2 * len(ends):
        size *= 2
    table = np.zeros((size, 2), np.uint64)
    for row, end in enumerate(ends):
        code = _MIX
        for at in range(start, end):
            code = _longer(code, codes[at])
        slot, start = _slot(table, code), end
        table[slot, 0], table[slot, 1] = code, row + 1
    return table


@inline
def _append(rows: NDArray[np.int32], first: int, count: int, row: Index) -> int:
    """Add the row to those of the word, unless it is -1 or is there already. Returns the new count."""
    is_new = row >= 0
    for at in range(first, count):
        is_new &= rows[at] != row
    rows[count] = row
    return count + 1 if is_new else count


@kernel
def _find(
    lower: Codes,
    lower_ends: NDArray[np.int64],
    shapes: Codes,
    ends: NDArray[np.int64],
    table: NDArray[np.uint64],
    shortest: int,
    longest: int,
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """For each word, the row of its shape and those of its n-grams, in the order of `ngrams_of`."""
    rows = np.empty((len(lower) + 3 * len(ends)) * (longest - shortest + 1) + 1, np.int32)
    row_ends, count, start, shape_start = np.empty(len(ends), np.int64), 0, 0, 0
    for word in range(len(ends)):
        first, code, kinds = count, _longer(_MIX, 32), 0
        for at in range(shape_start, ends[word]):
            if kinds < _SHAPE and (at == shape_start or shapes[at] != shapes[at - 1]):
                code, kinds = _longer(code, shapes[at]), kinds + 1
        count = _append(rows, first, count, np.int64(table[_slot(table, code), 1]) - 1)
        stop = lower_ends[word]
        for begin in range(start - 1, stop + 1):  # with < before it and > after it
            code = _MIX
            for at in range(begin, min(begin + longest, stop + 1)):
                code = _longer(code, 60 if at < start else 62 if at == stop else lower[at])
                if at + 1 - begin >= shortest:
                    count = _append(rows, first, count, np.int64(table[_slot(table, code), 1]) - 1)
        row_ends[word], start, shape_start = count, stop, ends[word]
    return rows[:count], row_ends
