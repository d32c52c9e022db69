"""Texts that are repeats or near repeats of each other, and so must not be parted or counted as independent.

Repeats have the same words, apart from case, spacing, punctuation, numbers and addresses. Near repeats with
the same label may also differ in codes, in a few words that no other text has, and in a word or two at their
ends, such as "Re:" or a name.
"""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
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
_FEWEST_WORDS = 3  # that must be left of a text. In a shorter one, a number is what is said: "Windows 10"
_DIGITS_OF_A_REFERENCE = 3
_ONE_IN = 5  # one in so many words of a near repeat may be in no other text
_SHARE_OF_A_TEMPLATE, _FEWEST_OF_A_TEMPLATE = 0.1, 5  # so many different texts are a pattern, and no repeats


def groups(*parts: Sequence[str], labels: Iterable[Hashable] | None = None) -> list[list[int]]:
    """For each part, a number for each of its texts. Near repeats have the same number, in whichever part.

    `labels` are those of all the parts' texts, in order. The number is a hash of the group's shortest text.
    So sorting by it shuffles the groups, in a way that no seed, order of rows or longer repeat changes.
    """
    numbers = iter(_numbers(tuple(chain.from_iterable(parts)), None if labels is None else tuple(labels)))
    return [list(islice(numbers, len(part))) for part in parts]


def among(numbers: Iterable[int], others: Iterable[int]) -> NDArray[np.bool_]:
    """For each text, whether it is a near repeat of one of the others, given the numbers of their groups."""
    known = set(others)
    return np.array([number in known for number in numbers], bool)


@lru_cache(2)  # each job of a sweep asks for the same texts
def _numbers(texts: tuple[str, ...], labels: tuple[Hashable, ...] | None) -> list[int]:
    words = {text: words_of(text) for text in texts}
    distinct = {tuple(word for word in own if not _is_number(word)) for own in words.values()}
    in_texts = Counter(chain.from_iterable(map(set, distinct)))
    words = {text: _without_references(own, in_texts) or [text.strip()] for text, own in words.items()}
    keys = {text: "".join(own) for text, own in words.items()}
    if labels is not None:
        rows = dict.fromkeys(zip(texts, labels, strict=True))
        links = (
            (keys[text], (label, core)) for text, label in rows for core in _cores(words[text], in_texts)
        )
        joined = _joined(links, len(set(keys.values())))
        keys = {text: joined.get(key, key) for text, key in keys.items()}
    shortest: dict[str, str] = {}
    for text in sorted(keys, key=lambda text: (len(text), text)):
        shortest.setdefault(keys[text], text)
    hashes = {key: _hash(text) for key, text in shortest.items()}
    return [hashes[keys[text]] for text in texts]


def _without_references(words: list[str], in_texts: Counter[str]) -> list[str]:
    """A text's words, without its numbers and its own codes.

    `in_texts` says how many texts have each word.
    """
    references = {word for word in words if _is_number(word) or (in_texts[word] == 1 and _digits(word))}
    kept = [word for word in words if word not in references]
    if len(kept) >= _FEWEST_WORDS:
        return kept
    long = {word for word in references if _digits(word) >= _DIGITS_OF_A_REFERENCE}
    return [word for word in words if word not in long] or words


def _cores(words: list[str], in_texts: Counter[str]) -> Iterator[str]:
    """What is left of a text without the words by which a near repeat may differ from it."""
    plain = [word for word in words if not _digits(word)]
    if len(plain) < max(_FEWEST_WORDS, len(words) / 2):
        return
    shared = [word for word in plain if in_texts[word] > 1]
    if _ONE_IN * (len(plain) - len(shared)) <= len(plain):
        yield "".join(shared)
    for first, last in (0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2):
        core = plain[first : len(plain) - last]
        if len(core) >= _FEWEST_WORDS * (first + last):
            yield "".join(core)


def _joined(links: Iterable[tuple[str, Hashable]], count: int) -> dict[str, str]:
    """Group the keys that share a core, by union-find, and map each key to the one that names its group.

    `links` pairs keys with their cores, and there are `count` keys in all.
    """
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = parents[parent]  # which halves the path for the next search
            key = parents[key]
        return key

    firsts: dict[int, str] = {}  # by the core's hash, which takes less memory
    for key, core in links:
        if (first := firsts.setdefault(hash(core), key)) != key:
            parents[root(key)] = root(first)
    roots = {key: root(key) for key in list(parents)}
    sizes = Counter(roots.values())
    most = max(_SHARE_OF_A_TEMPLATE * count, _FEWEST_OF_A_TEMPLATE)
    return {key: own for key, own in roots.items() if sizes[own] <= most}


def words_of(text: str) -> list[str]:
    """The text's words in lower case, without punctuation and addresses."""
    return [word for chunk in text.split() for word in _words_of_chunk(chunk)]


@lru_cache(1 << 17)
def _words_of_chunk(chunk: str) -> tuple[str, ...]:
    if ADDRESS.search(chunk):
        chunk = _ASCII.sub(lambda run: " " if ADDRESS.search(run[0]) else run[0], chunk)
    folded = unicodedata.normalize("NFKC", chunk).casefold()
    return tuple(_WORD.findall(folded.replace("'", "").replace("\u2019", "")))


def _is_number(word: str) -> bool:
    return word[0].isdecimal() and not any(map(str.isalpha, word))


def _digits(word: str) -> int:
    return 0 if word.isalpha() else sum(map(str.isdecimal, word))


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(" ".join(text.casefold().split()).encode()).digest()[:8])
