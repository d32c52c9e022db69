"""Tokenised text: a sentence a line, with white space between words."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from embedlab.formats.ahead import ahead, joined
from embedlab.inference.tokeniser import SENTENCE_END
from embedlab.native.jit import inline, kernel

_NEWLINE = 10
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3001)])  # none comes later in Unicode

Bytes = NDArray[np.uint8]


def read_words(blocks: Iterable[str]) -> Iterator[tuple[list[str], NDArray[np.int32]]]:
    """For each block of text, its distinct words, and the text as places in that list.

    Words part where `str.split` parts them, and one SENTENCE_END follows each sentence. Only a block's
    distinct words become Python objects, which is what makes this fast.
    """
    unfinished = False
    texts = (np.frombuffer(text.encode(), np.uint8) for text in joined((f"{block} " for block in blocks), 2))
    for distinct, order in ahead(lambda text: _split(text, _IS_SPACE), texts):
        if not unfinished and not order[:1].all():  # a line end that ends no sentence
            order = order[1:]
        if len(order):
            unfinished = bool(order[-1])
            yield distinct.tobytes().decode().split("\n"), order
    if unfinished:
        yield [SENTENCE_END], np.zeros(1, np.int32)


@kernel
def _split(text: Bytes, is_space: NDArray[np.bool_]) -> tuple[Bytes, NDArray[np.int32]]:
    """The distinct words of UTF-8 text that ends in a space, and the text as their numbers.

    Each distinct word comes after a newline, and they count from 1. The number 0 ends a sentence. The text is
    taken to go on with a sentence, so a line end before the first word gives a 0 too.
    """
    most = lines = 0  # bytes that may begin white space, and so end a word
    for byte in text:
        most += (byte <= 32) | (byte == 0xC2) | ((byte >= 0xE1) & (byte <= 0xE3))
        lines += byte == _NEWLINE
    slots = 16
    while slots < 1.25 * most:
        slots *= 2
    table = np.zeros(slots, np.int32)
    distinct, ends = np.empty(len(text), np.uint8), np.empty(most + 1, np.int32)
    order = np.empty(most + lines, np.int32)
    ends[0] = words = size = at = start = 0
    unfinished = True
    code = np.uint64(0)
    while at < len(text):
        byte = text[at]
        width = 0 if 32 < byte < 0xC2 else _space_width(text, at, is_space)
        if not width:
            code = (code + byte) * np.uint64(0x9E3779B97F4A7C15)
            at += 1
            continue
        if at > start:
            slot = np.int64(code >> np.uint64(33)) & (slots - 1)
            while table[slot] and not _same(text, start, at, distinct, ends, table[slot]):
                slot = (slot + 1) & (slots - 1)
            if not table[slot]:
                distinct[ends[words]] = _NEWLINE
                for index in range(at - start):
                    distinct[ends[words] + 1 + index] = text[start + index]
                ends[words + 1] = ends[words] + 1 + at - start
                words += 1
                table[slot] = words
            order[size] = table[slot]
            unfinished = True
            size += 1
        if byte == _NEWLINE and unfinished:
            order[size] = 0
            unfinished = False
            size += 1
        start = at = at + width
        code = np.uint64(0)
    return distinct[: ends[words]].copy(), order[:size]


@inline
def _space_width(text: Bytes, at: int, is_space: NDArray[np.bool_]) -> int:
    """The number of bytes of the white space character at a place, or 0 if there is none."""
    code, width = np.int64(text[at]), 1
    if code >= 0xF0:
        return 0
    if code >= 0xE0:
        code, width = (code & 15) << 12 | (text[at + 1] & 63) << 6 | text[at + 2] & 63, 3
    elif code >= 0xC0:
        code, width = (code & 31) << 6 | text[at + 1] & 63, 2
    return width if code < len(is_space) and is_space[code] else 0


@inline
def _same(text: Bytes, start: int, stop: int, distinct: Bytes, ends: NDArray[np.int32], word: int) -> bool:
    """Whether text[start:stop] is the distinct word of that number."""
    first = ends[word - 1] + 1
    if ends[word] - first != stop - start:
        return False
    differences = 0
    for index in range(stop - start):
        differences |= text[start + index] ^ distinct[first + index]
    return differences == 0
