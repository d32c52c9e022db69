"""Tokenising a corpus a block at a time, by the rules of inference/, and telling whether it needs that."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count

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
    closed = False
    for chunks, order in read_words(blocks):
        parts, closes, opens = zip(*map(split_chunk, chunks), strict=True)
        places: dict[str, int] = defaultdict(count(1).__next__, {SENTENCE_END: 0})
        # Each chunk's tokens follow a SENTENCE_END, which is taken only where a sentence begins.
        flat = np.fromiter(map(places.__getitem__, chain.from_iterable(parts)), np.int32)
        sizes = np.fromiter(map(len, parts), np.int64)
        stops = np.cumsum(sizes)
        closing = np.append(closed, np.array(closes)[order])
        sizes = sizes[order] - 1 + (closing[:-1] & np.array(opens)[order])
        ends = np.cumsum(sizes)
        tokens = flat[np.arange(ends[-1]) + np.repeat(stops[order] - ends, sizes)]
        closed = bool(closing[-1])
        yield list(places), tokens[(tokens != 0) | np.append(True, tokens[:-1] != 0)]


def looks_raw(text: str) -> bool:
    """Whether punctuation sticks to words more often than it stands alone. An abbreviation's is no sign."""
    chunks = text.split()
    glued = len(_GLUED.findall(text))
    return glued > sum(bool(_FREE.fullmatch(chunk)) for chunk in chunks) + len(chunks) / 200


def lacks_spaces(text: str) -> bool:
    """Whether the text is mostly in a script that does not part its words."""
    return 2 * len(_ANY_UNSPACED.findall(text)) > len(text)
