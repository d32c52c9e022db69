"""CoNLL-U as arrays, a block of sentences at a time.

The kernel takes only what is plainly right. From the first block with anything else, conllu.py reads on, and
names the fault if it is one.
"""

import codecs
import unicodedata
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedlab.formats.ahead import ahead, joined
from embedlab.formats.conllu import DEPREL, FORM, HEAD, MAX_SENTENCE, ParsedSentence
from embedlab.formats.source import InputFile, OnRead
from embedlab.native.jit import Index, inline, kernel
from embedlab.native.splitter import number_of

Ids = NDArray[np.int32]

_WORDS = 1 << 16  # in a block that is made of sentences
_LONGEST = 1 << 24  # bytes without an empty line
_TAB, _NEWLINE, _HASH, _BLANK, _HYPHEN, _POINT, _ZERO, _NINE = b"\t\n#_-.09"


class Block(NamedTuple):
    """Sentences as arrays, with a place for each word and one after each sentence.

    The word and the relation at the end of a sentence are 0, whose name is empty.
    """

    names: list[str]  # of words and of relations
    words: Ids
    heads: Ids  # places, or -1
    relations: Ids
    unparsed: int  # words in sentences without a parse, whose relations are 0 too


def read_blocks(source: InputFile, on_read: OnRead) -> Generator[Block, None, int | None]:
    """Yield the blocks that the kernel can read.

    Returns None if it read the whole file, or else the number of lines that it read.
    """
    blocks, encoding = source.ascii_blocks(on_read)
    lines = 0
    if encoding != "utf-8":
        return 0
    for found in ahead(_block, _whole_sentences(blocks)):
        if not found:
            return lines
        block, line_count = found
        lines += line_count
        yield block
    return None


def _whole_sentences(blocks: Iterable[bytes]) -> Iterator[bytes | None]:
    """The bytes, cut after empty lines. A last None stands for a sentence that is too long."""
    rest = b""
    for block in joined(chain(blocks, [b"\n\n"]), 3):
        block = rest + block
        block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
        cut = block.rfind(b"\n\n") + 2 if b"\n\n" in block else 0
        rest = block[cut:]
        if len(rest) > _LONGEST:
            yield None
            return
        yield block[:cut]


def blocks_of(sentences: Iterable[ParsedSentence]) -> Iterator[Block]:
    """The blocks of sentences that have been read already."""
    for batch in _batches(sentences):
        names: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        words, heads, relations = list[int](), list[int](), list[int]()
        for sentence in batch:
            heads += [len(words) + head if head >= 0 else -1 for head in sentence.heads]
            relations += map(names.__getitem__, sentence.relations)
            words += [*map(names.__getitem__, sentence.words), 0]
            heads += [-1] * (len(words) - len(heads))
            relations += [0] * (len(words) - len(relations))
        unparsed = sum(len(sentence.words) for sentence in batch if not sentence.heads)
        yield Block(
            list(names),
            np.array(words, np.int32),
            np.array(heads, np.int32),
            np.array(relations, np.int32),
            unparsed,
        )


def _batches(sentences: Iterable[ParsedSentence]) -> Iterator[list[ParsedSentence]]:
    batch, size = [], 0
    for sentence in sentences:
        batch.append(sentence)
        size += len(sentence.words) + 1
        if size >= _WORDS:
            yield batch
            batch, size = [], 0
    yield batch


def is_utf8(data: bytes) -> bool:
    """Whether the bytes are valid UTF-8.

    Only the stretches of eight bytes that go beyond ASCII are decoded, each with the one after it.
    """
    eights = np.frombuffer(data, np.uint64, len(data) // 8)
    beyond = eights & np.uint64(0x8080808080808080) != 0
    beyond[1:] |= beyond[:-1].copy()
    try:
        (eights[beyond].tobytes() + data[eights.nbytes :]).decode()
    except UnicodeDecodeError:
        return False
    return True


def _block(data: bytes | None) -> tuple[Block, int] | None:
    """The block of whole sentences and its number of lines, or None if the kernel cannot read them."""
    if data is None or not is_utf8(data):
        return None
    has_mark = 0xEF in data and codecs.BOM_UTF8 in data  # one byte is sought much faster than three
    if b"\r" in data or b"\0" in data or has_mark:
        return None
    columns, spelt, unparsed, lines = _scan(np.frombuffer(data, np.uint8))
    names = unicodedata.normalize("NFC", spelt.tobytes().decode()).split("\n")[:-1]
    if lines < 0 or any(map(str.isspace, names)):
        return None
    return Block(names, columns[0], columns[1], columns[2], unparsed), lines


@inline
def _whole_number(data: NDArray[np.uint8], start: int, stop: int) -> Index:
    """The value of up to six digits, or -1 for any other bytes."""
    value = 0 if 0 < stop - start < 7 else -1
    for at in range(start, stop):
        value = 10 * value + data[at] - _ZERO if value >= 0 and _ZERO <= data[at] <= _NINE else -1
    return value


@inline
def _is_range(data: NDArray[np.uint8], start: int, stop: int) -> bool:
    """Whether an id is that of a multiword range or an empty node: two numbers with - or . between them."""
    for at in range(start, stop):
        if data[at] in (_HYPHEN, _POINT):
            return bool(_whole_number(data, start, at) >= 0 and _whole_number(data, at + 1, stop) >= 0)
    return False


@kernel
def _scan(data: NDArray[np.uint8]) -> tuple[Ids, NDArray[np.uint8], int, int]:
    """Parse whole sentences into arrays.

    Returns the words, heads and relations as three rows; the names, a line each; the number of words without
    a parse; and the number of lines, which is -1 if anything is not plainly right.
    """
    room, size = 2, 16  # for each line a place, and two names
    for byte in data:
        room += byte == _NEWLINE
    while size < 2.5 * room:
        size *= 2
    slots = np.zeros(size, np.int64)  # the hash table of `number_of`
    spelt = np.empty(len(data) + 2, np.uint8)
    ends = np.empty(2 * room, np.int64)  # of each name in `spelt`
    ends[0], ends[1], spelt[0] = 0, 1, _NEWLINE  # the empty name
    names = 1
    columns = np.empty((3, room), np.int32)
    tabs = np.empty(16, np.int64)  # where those of the present line are
    at = places = lines = unparsed = 0
    first = blanks = 0  # the present sentence's first place, and how many of its words have no relation
    is_sound = True
    while at < len(data) and is_sound:
        start, gaps = at, 0
        while data[np.uint64(at)] != _NEWLINE:
            tabs[gaps & 15] = at
            gaps += data[np.uint64(at)] == _TAB
            at += 1
        at += 1
        lines += 1
        if at == start + 1 and places > first:  # an empty line ends the sentence
            for place in range(first, places):
                if blanks == places - first:
                    columns[1, place], columns[2, place] = -1, 0
                elif not -1 <= columns[1, place] < places or columns[1, place] == place:
                    is_sound = False
            if blanks == places - first:
                unparsed += blanks
            columns[0, places], columns[1, places], columns[2, places] = 0, -1, 0
            places += 1
            first = places
            blanks = 0
        elif at == start + 1 or data[start] == _HASH:
            continue
        elif gaps != 9 or tabs[FORM] == tabs[0] + 1 or tabs[DEPREL] == tabs[HEAD] + 1 or data[start] == _ZERO:
            is_sound = gaps == 9 and _is_range(data, start, tabs[0])
        elif _whole_number(data, start, tabs[0]) != places - first + 1 or places - first == MAX_SENTENCE:
            is_sound = _is_range(data, start, tabs[0])
        else:
            for row, column in (0, FORM), (2, DEPREL):
                columns[row, places] = number_of(
                    data, tabs[column - 1] + 1, tabs[column], 0, slots, spelt, ends, names
                )
                names += columns[row, places] == names
            blanks += tabs[DEPREL] == tabs[HEAD] + 2 and data[tabs[HEAD] + 1] == _BLANK
            head = _whole_number(data, tabs[HEAD - 1] + 1, tabs[HEAD])
            has_none = head == 0 or (tabs[HEAD] == tabs[HEAD - 1] + 2 and data[tabs[HEAD] - 1] == _BLANK)
            if has_none:
                columns[1, places] = -1
            else:  # -2 fails the check at the end of the sentence
                columns[1, places] = first + head - 1 if head > 0 else -2
            places += 1
    return columns[:, :places], spelt[: ends[names]], unparsed, lines if is_sound else -1
