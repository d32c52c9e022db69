"""A corpus's files, of any format, as one stream of words and arcs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from embedlab import progress
from embedlab.corpus.prepositions import collapse_prepositions
from embedlab.corpus.tokens import Ids
from embedlab.errors import EmbedlabError
from embedlab.formats import conllu
from embedlab.formats.conllu import ParsedSentence
from embedlab.formats.source import Source
from embedlab.formats.tagged import are_span_tags
from embedlab.formats.text import SENTENCE_END, read_words

_PASSAGE = 1 << 16  # words


class Passage(NamedTuple):
    """Text as places in a list of words, with SENTENCE_END among them.

    If all of it is parsed, each place also has a head distance and a label.
    """

    words: list[str]
    order: Ids
    heads: Sequence[int] = ()
    labels: Sequence[str] = ()


def read_passages(sources: Sequence[Source], format: str = "auto") -> Iterator[Passage]:
    format = _format_of(sources) if format == "auto" else format
    total = sum(source.path.stat().st_size for source in sources) or 1
    behind = 0
    with progress.bar("reading") as update:

        def on_read(position: int) -> None:
            update((behind + position) / total, "")

        for source in sources:
            if format == "conllu":
                yield from join_sentences(conllu.read_parsed(source, source.lines(on_read)))
            else:
                yield from starmap(Passage, read_words(source.blocks(on_read)))
            behind += source.path.stat().st_size


def _format_of(sources: Sequence[Source]) -> str:
    example: dict[str, Source] = {}
    for source in sources:
        if lines := source.first_lines():
            format = "conllu" if conllu.is_conllu(source) else "text"
            example.setdefault(format, source)
            if format == "text" and are_span_tags(line.split()[-1] for line in lines):
                raise EmbedlabError(
                    f"{source} looks like a word and its tags on each line, not like text: give a sentence a "
                    "line, or insist with corpus.format=text."
                )
    if len(example) > 1:
        raise EmbedlabError(
            f"{example['conllu']} is CoNLL-U but {example['text']} is plain text: give a glob of one kind."
        )
    return next(iter(example), "text")


def join_sentences(sentences: Iterable[ParsedSentence]) -> Iterator[Passage]:
    words: list[str] = []
    heads: list[int] = []
    labels: list[str] = []
    kinds: dict[bool, ParsedSentence] = {}
    for sentence in sentences:
        kinds.setdefault(bool(sentence.heads), sentence)
        words += [*sentence.words, SENTENCE_END]
        if sentence.heads:
            collapsed = collapse_prepositions(sentence)
            heads += [head - index if head >= 0 else 0 for index, head in enumerate(collapsed.heads)] + [0]
            labels += [*collapsed.relations, ""]
        if len(words) >= _PASSAGE:
            yield Passage(words, np.arange(len(words), dtype=np.int32), heads, labels)
            words, heads, labels = [], [], []
    if len(kinds) > 1:
        start = " ".join(kinds[False].words[:8])
        progress.warn(
            f"Some sentences have no parse, so the corpus counts as unparsed. The first is {start!r}."
        )
    yield Passage(words, np.arange(len(words), dtype=np.int32), heads, labels)
