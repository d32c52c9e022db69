"""Tokenising a corpus a block at a time, by the rules of inference/, and telling whether it needs that."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, count
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from embedlab.formats.text import read_words
from embedlab.inference.tokeniser import (
    OTHER_ABBREVIATIONS,
    SENTENCE_END,
    TITLES,
    UNSPACED,
    any_of,
    split_chunk,
)

_MOST_CHUNKS = 1 << 19  # that are remembered, in about 100 MB; beyond that, all are forgotten
_ABBREVIATION = any_of(f"{TITLES} {OTHER_ABBREVIATIONS}")
_GLUED = regex.compile(
    rf"""
      \p{{L}}[\p{{M}}\p{{Pe}}\p{{Pf}}"']*[,;!?](?!\S) | \p{{Lo}}\p{{M}}*\p{{Term}}
    | (?<=\p{{Ll}}{{3}}) (?<!\b(?i:{_ABBREVIATION})) \. (?=[^\S\n]*(\n|\Z)|\s+\p{{Lu}})
    """,
    regex.VERBOSE,
)
_FREE = regex.compile(r"\p{Term}+")
_ANY_UNSPACED = regex.compile(UNSPACED + r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


def tokenise(blocks: Iterable[str]) -> Iterator[tuple[list[str], NDArray[np.int32]]]:
    """The tokens that `sentences_of` would give, in the form of `read_words`: distinct words, and places."""
    met, closed = _Chunks(), False
    for chunks, order in read_words(blocks):
        if len(met) > _MOST_CHUNKS:
            met = _Chunks()
        words, flat, sizes, closes, opens = met.split(chunks)
        # Each chunk's tokens follow a SENTENCE_END, which is taken only where a sentence begins.
        closing = np.append(closed, closes[order])
        tokens = _runs(flat, np.cumsum(sizes)[order], sizes[order] - 1 + (closing[:-1] & opens[order]))
        closed = bool(closing[-1])
        yield words, tokens[(tokens != 0) | np.append(True, tokens[:-1] != 0)]


class _Split(NamedTuple):
    """What `split_chunk` gives for each of some chunks."""

    words: list[str]  # the distinct tokens, of which SENTENCE_END is the first
    flat: NDArray[np.int32]  # the tokens of one chunk after another, as places in `words`
    sizes: NDArray[np.int64]
    closes: NDArray[np.bool_]
    opens: NDArray[np.bool_]


class _Chunks:
    """The chunks met so far. They are kept in arrays, so that one that comes again costs one lookup."""

    def __init__(self) -> None:
        self._chunk_numbers: dict[str, int] = defaultdict(count().__next__)
        self._token_numbers: dict[str, int] = defaultdict(count(1).__next__, {SENTENCE_END: 0})
        self._flat, self._bounds = array("i"), array("q", [0])
        self._closes, self._opens = bytearray(), bytearray()

    def __len__(self) -> int:
        return len(self._closes)

    def split(self, chunks: list[str]) -> _Split:
        numbers = np.fromiter(map(self._chunk_numbers.__getitem__, chunks), np.int64, len(chunks))
        self._learn(compress(chunks, (numbers >= len(self)).tolist()))
        bounds = np.asarray(self._bounds)
        sizes = bounds[numbers + 1] - bounds[numbers]
        used, flat = np.unique(_runs(np.asarray(self._flat), bounds[numbers + 1], sizes), return_inverse=True)
        words = list(map(list(self._token_numbers).__getitem__, used.tolist()))
        closes, opens = (np.frombuffer(flags, np.bool_)[numbers] for flags in (self._closes, self._opens))
        return _Split(words, flat.astype(np.int32), sizes, closes, opens)

    def _learn(self, chunks: Iterable[str]) -> None:
        tokens: list[str] = []
        for own, closes, opens in map(split_chunk, chunks):
            tokens += own
            self._bounds.append(len(self._flat) + len(tokens))
            self._closes.append(closes)
            self._opens.append(opens)
        self._flat.extend(map(self._token_numbers.__getitem__, tokens))


def _runs(values: NDArray[np.int32], stops: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int32]:
    """The runs of values that have those sizes and end at those stops, one after another."""
    ends = np.cumsum(sizes)
    return values.take(np.arange(ends[-1]) + np.repeat(stops - ends, sizes))


def looks_raw(text: str) -> bool:
    """Whether punctuation sticks to words more often than it stands alone. An abbreviation's is no sign."""
    chunks = text.split()
    glued = len(_GLUED.findall(text))
    return glued > sum(bool(_FREE.fullmatch(chunk)) for chunk in chunks) + len(chunks) / 200


def lacks_spaces(text: str) -> bool:
    """Whether the text is mostly in a script that does not part its words."""
    return 2 * len(_ANY_UNSPACED.findall(text)) > len(text)
