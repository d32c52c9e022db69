"""A text to tag, and its tags with their places in it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from ..errors import EmbedlabError
from ..tokeniser import clean, offsets, sentences_of
from .spans import decode


@dataclass(frozen=True)
class Text:
    sentences: list[list[str]]
    raw: str | None = None  # the string that they were cut from

    @classmethod
    def of(cls, given: str | Sequence[str]) -> "Text":
        """A raw string, cut into sentences and tokens, or one sentence that is a list of tokens already."""
        if isinstance(given, str):
            return cls(sentences_of(clean(given)), given)
        if not hasattr(given, "__len__") or not all(isinstance(word, str) for word in given):
            raise EmbedlabError(f"A sentence is a string or a list of strings, not {given!r:.60}.")
        words = [unicodedata.normalize("NFC", word) for word in given]
        return cls([words] if words else [])


class Tagged(NamedTuple):
    """A network's tag for each word of one sentence, and the probability that it gives that tag."""

    tags: list[str]
    probabilities: list[float]


def by_sentence(tags: list[str], probabilities: list[float], lengths: Sequence[int]) -> list[Tagged]:
    """The tags and probabilities of sentences that come one after another, cut apart."""
    bounds = pairwise(accumulate(lengths, initial=0))
    return [Tagged(tags[start:stop], probabilities[start:stop]) for start, stop in bounds]


class Span(NamedTuple):
    """A labelled part of a text, from the character `start` to before `end`."""

    start: int
    end: int
    label: str
    text: str
    confidence: float  # the lowest probability of its words' tags


class Tags(list[str]):
    """A tag for each of `words`. Offsets count the characters of `text`, where spaces join given tokens."""

    def __init__(self, text: Text, tagged: Sequence[Tagged], has_spans: bool) -> None:
        super().__init__(chain.from_iterable(sentence.tags for sentence in tagged))
        self.words = list(chain.from_iterable(text.sentences))
        self.text = " ".join(self.words) if text.raw is None else text.raw
        self.has_spans = has_spans
        self._by_sentence = tagged

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        """Where each word starts and ends."""
        return offsets(self.text, self.words)

    @property
    def spans(self) -> list[Span]:
        """The spans that the tags mark, each within one sentence. Tags such as POS mark none."""
        if not self.has_spans:
            return []
        found, first = [], 0
        for tags, probabilities in self._by_sentence:
            for start, stop, label in decode(tags):
                begin, end = self.offsets[first + start][0], self.offsets[first + stop - 1][1]
                confidence = round(min(probabilities[start:stop]), 4)
                found.append(Span(begin, end, label, self.text[begin:end], confidence))
            first += len(tags)
        return found
