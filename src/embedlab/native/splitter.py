"""The tokeniser's common cases as a kernel, which gives each distinct token a number.

It cuts a chunk between spaces into words, numbers, `'s` and single signs. A chunk with anything else, such as
an abbreviation or a combining accent, gets a number whole, and `tokens_of` is then to cut it.
"""

import sys
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from embedlab.inference import tokeniser
from embedlab.native.jit import Index, eight_bytes, inline, kernel

_OTHER, _SPACE, _SIGN, _DOUBLING, _STOP, _APOSTROPHE, _LETTER, _DIGIT = range(8)
_PLANE = 1 << 16  # a character beyond it is _OTHER
_IDEOGRAPHS = 0x2E80  # from here on, a sign may be a letter too
_MIX = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)
_ONES, _SPACES, _TOPS = (np.uint64(byte * 0x0101010101010101) for byte in (1, 33, 128))  # in all eight bytes
_NEWLINE = 10
_RECENT_BITS = 15
_MOST_PARTS = 256  # of a chunk
_WHOLE = 1  # the byte that stands before a whole chunk


class Split(NamedTuple):
    numbers: NDArray[np.int32]
    ends: NDArray[np.int64]  # of each text's numbers
    new: list[str]  # what has got the next numbers
    whole: NDArray[np.bool_]  # which of those are chunks


class Splitter:
    """Numbers the tokens of texts, and remembers them from one call to the next. `size` counts them."""

    def __init__(self, whole_words: Iterable[str] = ()) -> None:
        """A chunk that may be one of `whole_words`, in any case, is not cut."""
        self._kinds, self._folded = _characters()
        marked = [
            *tokeniser.EXCEPTIONS,
            *(word for word in whole_words if not (word.isascii() and word.isalnum())),
        ]
        data, ends = _joined([word.encode(errors="replace") for word in marked])
        self._marked = _hash_set(data, ends, self._folded)
        self._slots, self._ends = np.zeros(1 << 10, np.int64), np.zeros(1 << 9, np.int64)
        self._spelt, self.size = np.zeros(1 << 12, np.uint8), 0
        self._recent = np.zeros((1 << _RECENT_BITS, 4), np.uint64)

    def split(self, texts: list[bytes]) -> Split:
        data, ends = _joined(texts)
        numbers, before, state = np.empty(len(data), np.int32), self.size, np.array([0, 0, 0, self.size])
        counts = np.empty(len(ends), np.int64)
        tables = self._kinds, self._folded, self._marked
        while needed := _scan(
            data, ends, *tables, self._slots, self._spelt, self._ends, self._recent, numbers, counts, state
        ):
            self._grow(int(state[3]), needed)
        self.size = int(state[3])
        if self.size == before:
            return Split(numbers, counts, [], _NONE)
        starts = self._ends[before : self.size + 1]
        new = self._spelt[starts[0] : starts[-1]].tobytes().decode().split("\n")[:-1]
        return Split(numbers, counts, new, self._spelt[starts[:-1]] == _WHOLE)

    def _grow(self, size: int, needed: int) -> None:
        self._spelt = np.pad(
            self._spelt, (0, max(0, 2 * (int(self._ends[size]) + needed) - len(self._spelt)))
        )
        if size + _MOST_PARTS + 2 > len(self._ends):
            self._ends = np.pad(self._ends, (0, 3 * len(self._ends)))
            self._slots = _rehashed(self._slots, 2 * len(self._ends))


_NONE = np.zeros(0, np.bool_)


def _joined(texts: list[bytes]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The texts with a space after each, and where each ends. Sixteen bytes can be read from any place."""
    ends = (np.fromiter(map(len, texts), np.int64, len(texts)) + 1).cumsum()
    return np.frombuffer(b" ".join([*texts, b" " * 16]), np.uint8), ends


@cache
def _characters() -> tuple[NDArray[np.uint8], NDArray[np.uint16]]:
    """Two tables by code point: a character's kind, and the letter that stands for it in any case.

    No letter stands for s, since ß folds to two of them.
    """
    every, kinds = "".join(map(chr, range(_PLANE))), np.zeros(_PLANE + 1, np.uint8)
    classes = {
        _LETTER: r"\p{L}",
        _SIGN: r"[\p{P}\p{S}]|[[\p{Han}\p{Hiragana}]&&\p{L}]",
        _DIGIT: "[0-9]",
        _DOUBLING: "[-*=~+`<>$]",
        _STOP: "[.!?]",
        _APOSTROPHE: "['\u2018\u2019]",
        _OTHER: r"[@#&_·\u1100-\u11ff\u0130\u0131\u017f"
        r"\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=Prepend}\p{NFC_QC=N}]",
    }
    for kind, members in classes.items():
        for match in regex.finditer(f"(?V1)(?:{members})+", every):
            kinds[slice(*match.span())] = kind
    kinds[[code for code in range(0x3001) if every[code].isspace()]] = _SPACE
    letters = (unicodedata.normalize("NFC", letter).lower().casefold()[0] for letter in every)
    shared = "".join(letters).translate(str.maketrans("s\u0307\u0131\u2018\u2019", "\0\0i''"))
    folded = np.frombuffer(f"{shared}\0".encode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass"), np.uint32)
    return kinds, folded.astype(np.uint16)


@inline
def _character(data: NDArray[np.uint8], at: int) -> tuple[Index, int]:
    """The code of the UTF-8 character at that place, and the place after it."""
    first = np.int64(data[at])
    if first < 0x80:
        return first, at + 1
    if first < 0xE0:
        return (first & 31) << 6 | data[at + 1] & 63, at + 2
    if first < 0xF0:
        return (first & 15) << 12 | (data[at + 1] & 63) << 6 | data[at + 2] & 63, at + 3
    return _PLANE, at + 4


@inline
def _loose_hash(data: NDArray[np.uint8], start: int, stop: int, folded: NDArray[np.uint16]) -> np.uint64:
    """A hash, never 0, that is the same for all spellings of a word that differ only in case."""
    code = np.uint64(1)
    while start < stop:
        character, start = _character(data, start)
        if folded[character]:
            code = (code + np.uint64(folded[character])) * _MIX
    return code | np.uint64(1)


@inline
def _slot(table: NDArray[np.uint64], code: np.uint64) -> Index:
    slot = np.int64(code >> np.uint64(33)) & (len(table) - 1)
    while table[slot] and table[slot] != code:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inline
def _is_marked(
    data: NDArray[np.uint8], start: int, stop: int, folded: NDArray[np.uint16], marked: NDArray[np.uint64]
) -> bool:
    return bool(marked[_slot(marked, _loose_hash(data, start, stop, folded))])


@kernel
def _hash_set(
    data: NDArray[np.uint8], ends: NDArray[np.int64], folded: NDArray[np.uint16]
) -> NDArray[np.uint64]:
    size, start = 16, 0
    while size < 8 * len(ends):
        size *= 2
    table = np.zeros(size, np.uint64)
    for end in ends:
        code = _loose_hash(data, start, end - 1, folded)
        table[_slot(table, code)], start = code, end
    return table


@kernel
def _rehashed(slots: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """The slots in a table of that size. One has 31 bits of a token's hash, and then its number plus one."""
    table = np.zeros(size, np.int64)
    for entry in slots:
        if entry:
            slot = (entry >> 32) & (size - 1)
            while table[slot]:
                slot = (slot + 1) & (size - 1)
            table[slot] = entry
    return table


@inline
def _cut(
    data: NDArray[np.uint8],
    start: int,
    kinds: NDArray[np.uint8],
    folded: NDArray[np.uint16],
    marked: NDArray[np.uint64],
    stops: NDArray[np.int64],
) -> int:
    """Put in `stops` where each token of the chunk at `start` ends. Returns their count, or else 0."""
    count, at, after_word = 0, start, False
    code, beyond = _character(data, at)
    while kinds[code] != _SPACE:
        kind, begin = kinds[code], at
        if count == _MOST_PARTS or kind == _OTHER:
            return 0
        if kind >= _LETTER:
            letters, last = 0, kind
            while kinds[code] >= _LETTER or (
                last == _DIGIT and code in (44, 46, 58) and 48 <= data[beyond] <= 57  # , . and :
            ):
                at, letters, last = beyond, letters + 1, kinds[code]
                code, beyond = _character(data, at)
            if code in (45, 47) and last == _DIGIT and 48 <= data[beyond] <= 57:  # - and /, as in a date
                return 0
            # After -, . or an apostrophe it may be a prefix, an abbreviation or an elision.
            may_go_on = bool(code in (45, 46) or kinds[code] == _APOSTROPHE)
            if may_go_on and (letters == 1 or _is_marked(data, begin, beyond, folded, marked)):
                return 0
            may_be_fused = 5 <= letters <= 6 and data[begin] | 32 in (99, 103, 119)  # cannot, gonna, wanna
            if may_be_fused and _is_marked(data, begin, at, folded, marked):
                return 0
        else:
            sign, at = code, beyond
            code, beyond = _character(data, at)
            following = kinds[code]
            if kind == _APOSTROPHE:
                if not after_word or following == _APOSTROPHE or code >= _IDEOGRAPHS:
                    return 0
                if following >= _LETTER:
                    is_s, at = code | 32 == 115, beyond
                    code, beyond = _character(data, at)
                    if not is_s or kinds[code] >= _APOSTROPHE:
                        return 0
            elif (
                (kind == _DOUBLING and code == sign)
                or (kind == _STOP and (following == _STOP or (sign == 46 and following >= _LETTER)))
                or (sign in (58, 59) and code in (40, 41, 45, 47))  # a smiley, or an address
            ):
                return 0
        stops[count], after_word = at, bool(kind >= _LETTER)
        count += 1
    if count > 1 and _is_marked(data, start, at, folded, marked):
        return 0
    return count


@inline
def number_of(
    data: NDArray[np.uint8],
    start: int,
    stop: int,
    whole: int,
    slots: NDArray[np.int64],
    spelt: NDArray[np.uint8],
    ends: NDArray[np.int64],
    size: int,
) -> Index:
    """The number of the token in data[start:stop]. A new one gets `size`, and a line of `spelt`."""
    code = np.uint64(whole)
    for at in range(start, stop):
        code = (code + data[at]) * _MIX
    short = np.int64(code >> np.uint64(33))
    slot = short & (len(slots) - 1)
    while slots[slot]:
        if slots[slot] >> 32 == short:
            number = (slots[slot] & 0xFFFFFFFF) - 1
            first = ends[number] + whole
            if ends[number + 1] - 1 - first == stop - start and (spelt[ends[number]] == _WHOLE) == whole:
                differences = 0
                for index in range(stop - start):
                    differences |= data[start + index] ^ spelt[first + index]
                if not differences:
                    return number
        slot = (slot + 1) & (len(slots) - 1)
    first = ends[size] + whole
    spelt[ends[size]] = _WHOLE
    for index in range(stop - start):
        spelt[first + index] = data[start + index]
    spelt[first + stop - start] = _NEWLINE
    ends[size + 1] = first + stop - start + 1
    slots[slot] = short << 32 | size + 1
    return size


@inline
def _short_chunk(data: NDArray[np.uint8], at: int) -> tuple[np.uint64, np.uint64, Index]:
    """The bytes before the next one below 33, as two numbers, and their count, which is 0 if over 15."""
    low, high = eight_bytes(data, at), eight_bytes(data, at + 8)
    low_ends, high_ends = (low - _SPACES) & ~low & _TOPS, (high - _SPACES) & ~high & _TOPS
    low_mask = ((low_ends & (~low_ends + _ONE)) >> np.uint64(7)) - _ONE
    high_mask = np.uint64(0) if low_ends else ((high_ends & (~high_ends + _ONE)) >> np.uint64(7)) - _ONE
    length = np.int64(((low_mask & _ONES) + (high_mask & _ONES)) * _ONES >> np.uint64(56))
    return low & low_mask, high & high_mask, length & 15


@inline
def _pair(first: int, second: int) -> np.uint64:
    return np.uint64(np.uint32(first)) | np.uint64(np.uint32(second)) << np.uint64(32)


@kernel
def _scan(
    data: NDArray[np.uint8],
    text_ends: NDArray[np.int64],
    kinds: NDArray[np.uint8],
    folded: NDArray[np.uint16],
    marked: NDArray[np.uint64],
    slots: NDArray[np.int64],
    spelt: NDArray[np.uint8],
    ends: NDArray[np.int64],
    recent: NDArray[np.uint64],
    numbers: NDArray[np.int32],
    counts: NDArray[np.int64],
    state: NDArray[np.int64],
) -> Index:
    """Number the tokens. Returns 0, or the bytes for which there is no room, with a `state` to carry on from.

    A line of `recent` has a short chunk's bytes, its numbers, up to three, and how many those are.
    """
    first, at, found, size = state[0], state[1], state[2], state[3]
    stops = np.empty(_MOST_PARTS, np.int64)
    for text in range(first, len(text_ends)):
        while at < text_ends[text]:
            low, high, length = _short_chunk(data, at)
            line = np.int64(((low ^ high * _MIX) * _MIX) >> np.uint64(64 - _RECENT_BITS))
            is_short = length > 0 and kinds[data[at + length]] == _SPACE
            if is_short and recent[line, 0] == low and recent[line, 1] == high:
                first_two, last = recent[line, 2], recent[line, 3]
                numbers[found], numbers[found + 1] = np.int32(first_two), np.int32(first_two >> np.uint64(32))
                numbers[found + 2] = np.int32(last)
                at, found = at + length + 1, found + np.int64(last >> np.uint64(32))
                continue
            code, beyond = _character(data, at)
            if kinds[code] == _SPACE:
                at = beyond
                continue
            count = _cut(data, at, kinds, folded, marked, stops)
            whole = 0 if count else 1
            if whole:
                while kinds[code] != _SPACE:
                    stops[0] = beyond
                    code, beyond = _character(data, beyond)
            needed = stops[count + whole - 1] - at + count + 2
            if size + _MOST_PARTS + 2 > len(ends) or ends[size] + needed > len(spelt):
                state[0], state[1], state[2], state[3] = text, at, found, size
                return needed
            kept = found if is_short and stops[count + whole - 1] == at + length and count <= 3 else -1
            for part in range(count + whole):
                numbers[found] = number = number_of(data, at, stops[part], whole, slots, spelt, ends, size)
                at, found, size = stops[part], found + 1, size + (number == size)
            if kept >= 0:
                recent[line, 0], recent[line, 1] = low, high
                recent[line, 2] = _pair(numbers[kept], numbers[kept + 1])
                recent[line, 3] = _pair(numbers[kept + 2], count + whole)
        counts[text] = found
    state[3] = size
    return 0
