"""Texts that are repeats or near repeats of each other, and so must not be parted or counted as independent.

Near repeats differ only in case, spacing, punctuation, numbers and addresses, in a few words that no other
text has, such as a name or a ticket's code, or in a word or two at their ends, such as "Re:" or "Thanks".
"""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

import numpy as np
import regex
from numpy.typing import NDArray

from embedlab.formats.private import ADDRESS

_WORD = regex.compile(
    r"""
      (?=[a-z_./:-]{0,40}\d) [a-z\d]++ (?:[_./:-][a-z\d]++)++   # a date or a code, with its signs
    | [\p{Latin}\p{N}] [\p{Latin}\p{N}\p{M}]*
    | [\p{Han}\p{Hiragana}]
    | [[\p{L}\p{M}]--[\p{Latin}\p{Han}\p{Hiragana}]]+
    """,
    regex.VERBOSE | regex.VERSION1,
)
_ASCII = regex.compile("[!-~]+")  # Chinese has no spaces around an address
_FEWEST_WORDS = 3  # in a shorter text, a small number is part of what is said, as in "Windows 10"
_DIGITS_OF_A_REFERENCE = 3
_ONE_IN = 5  # words of a text may be its own, or be added at its ends


def groups(*parts: Iterable[str]) -> list[list[int]]:
    """For each part, a number for each of its texts. Near repeats have the same number, in whichever part.

    The number is a hash of the group's shortest text. So sorting by it shuffles the groups, in a way that no
    seed, no order of the rows and no longer repeat changes.
    """
    lists = [list(part) for part in parts]
    numbers = iter(_numbers(tuple(chain.from_iterable(lists))))
    return [list(islice(numbers, len(part))) for part in lists]


def among(numbers: Iterable[int], others: Iterable[int]) -> NDArray[np.bool_]:
    """Which texts are near repeats of one of the others, given the numbers of their groups."""
    known = set(others)
    return np.array([number in known for number in numbers], bool)


@lru_cache(2)  # each job of a sweep asks for the same texts
def _numbers(texts: tuple[str, ...]) -> list[int]:
    words = {text: _words(text) for text in texts}
    distinct = {tuple(word for word in own if not _is_number(word)) for own in words.values()}
    in_texts = Counter(chain.from_iterable(map(set, distinct)))
    keys: dict[str, str] = {}
    first_keys: dict[str, str] = {}  # from each text's own key to that of the shortest text inside it
    essential = {text: _essential(own, in_texts) or [text.strip()] for text, own in words.items()}
    for text, own in sorted(essential.items(), key=lambda item: (len(item[1]), item[0])):
        inside = (first_keys[key] for key in _trimmed(own) if key in first_keys)
        keys[text] = first_keys.setdefault("".join(own), next(inside, "".join(own)))
    shortest: dict[str, str] = {}
    for text in sorted(keys, key=lambda text: (len(text), text)):
        shortest.setdefault(keys[text], text)
    hashes = {key: _hash(text) for key, text in shortest.items()}
    return [hashes[keys[text]] for text in texts]


def _trimmed(words: Sequence[str]) -> Iterator[str]:
    """The keys of the text without one or two words at its ends, as long as most of it is left."""
    for start, cut in (1, 0), (0, 1), (2, 0), (1, 1), (0, 2):
        if len(words) >= _ONE_IN * (start + cut):
            yield "".join(words[start : len(words) - cut])


def _essential(words: Sequence[str], in_texts: Counter[str]) -> Sequence[str]:
    """The words that make a text what it is. `in_texts` says how many different texts have each word."""

    def is_reference(word: str) -> bool:
        return _is_number(word) or (in_texts[word] == 1 and any(map(str.isdecimal, word)))

    kept = [word for word in words if not is_reference(word)]
    if len(kept) < _FEWEST_WORDS:
        long = {word for word in words if sum(map(str.isdecimal, word)) >= _DIGITS_OF_A_REFERENCE}
        return [word for word in words if not (word in long and is_reference(word))] or words
    shared = [word for word in kept if in_texts[word] > 1]
    return shared if _ONE_IN * (len(kept) - len(shared)) <= len(kept) else kept


def _words(text: str) -> list[str]:
    return [word for chunk in text.split() for word in words_of_chunk(chunk)]


@lru_cache(1 << 17)
def words_of_chunk(chunk: str) -> tuple[str, ...]:
    """The folded words of a text without white space. Punctuation and addresses give none."""
    if ADDRESS.search(chunk):
        chunk = _ASCII.sub(lambda run: " " if ADDRESS.search(run[0]) else run[0], chunk)
    folded = unicodedata.normalize("NFKC", chunk).casefold()
    return tuple(_WORD.findall(folded.replace("'", "").replace("\u2019", "")))


def _is_number(word: str) -> bool:
    return word[0].isdecimal() and not any(map(str.isalpha, word))


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(" ".join(text.casefold().split()).encode()).digest()[:8])
