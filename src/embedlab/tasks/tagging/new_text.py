"""Text that has no tags yet: its sentences, where its tokens stand in it, and its tags once it has them."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from embedlab.corpus.passages import Passage, read_passages
from embedlab.errors import EmbedlabError
from embedlab.formats.corpora import Reading
from embedlab.formats.prose import clean
from embedlab.formats.text import SENTENCE_END
from embedlab.formats.tokeniser import offsets, tokenise
from embedlab.tasks.tagging.spans import decode

_LONGEST_LINE = 1 << 20  # characters: a longer one is taken in parts


@dataclass(frozen=True)
class Text:
    sentences: list[list[str]]
    raw: str | None = None  # what they were cut from

    @classmethod
    def of(cls, given: str | Sequence[str]) -> "Text":
        if isinstance(given, str):
            return cls(list(_sentences(Passage(*block) for block in tokenise([clean(given)]))), given)
        if not hasattr(given, "__len__") or not all(isinstance(word, str) for word in given):
            raise EmbedlabError(f"A sentence is a string or a list of strings, not {given!r:.60}.")
        return cls([[unicodedata.normalize("NFC", word) for word in given]] * bool(len(given)))


class Span(NamedTuple):
    start: int
    end: int
    label: str
    text: str


class Tags(list[str]):
    """A tag for each of `words`. Offsets count the characters of `text`, where spaces join given tokens."""

    def __init__(self, text: Text, tags: list[list[str]], has_spans: bool) -> None:
        super().__init__(chain.from_iterable(tags))
        self.words = list(chain.from_iterable(text.sentences))
        self.text = " ".join(self.words) if text.raw is None else text.raw
        self._by_sentence, self._has_spans = tags, has_spans

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        return offsets(self.text, self.words)

    @property
    def spans(self) -> list[Span]:
        """None crosses the end of a sentence."""
        found, first = [], 0
        for tags in self._by_sentence * self._has_spans:
            for start, stop, label in decode(tags):
                begin, end = self.offsets[first + start][0], self.offsets[first + stop - 1][1]
                found.append(Span(begin, end, label, self.text[begin:end]))
            first += len(tags)
        return found

    def as_columns(self) -> str:
        return "".join(f"{word}\t{tag}\n" for word, tag in zip(self.words, self, strict=True)) + "\n"

    def as_json(self) -> str:
        tokens = [{"start": a, "end": b, "tag": tag} for (a, b), tag in zip(self.offsets, self, strict=True)]
        spans = {"spans": [span._asdict() for span in self.spans]} if self._has_spans else {}
        return json.dumps({"text": self.text, **spans, "tokens": tokens}, ensure_ascii=False) + "\n"


def by_sentence(reading: Reading) -> Iterator[Text]:
    return (Text([words]) for words in _sentences(read_passages(reading)))


def by_line(reading: Reading) -> Iterator[Text]:
    """Each line of the text that has words, as it was written. Of CoNLL-U, each sentence."""
    if reading.format == "conllu":
        yield from by_sentence(reading)
        return
    for source, on_read in reading.files("reading"):
        rest = ""
        for block in chain(reading.blocks(source, on_read), "\n"):
            *lines, rest = (rest + block).split("\n")
            if len(rest) > _LONGEST_LINE:
                lines, rest = [*lines, rest], ""
            for line in filter(str.split, lines):
                yield Text.of(line) if reading.is_raw else Text([line.split()], line)


def _sentences(passages: Iterator[Passage]) -> Iterator[list[str]]:
    words: list[str] = []
    for passage in passages:
        for word in map(passage.words.__getitem__, passage.order.tolist()):
            if word != SENTENCE_END:
                words.append(word)
            elif words:
                yield words
                words = []
