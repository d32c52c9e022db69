"""A corpus's files, of any format, as one stream of words and arcs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from embedlab import progress
from embedlab.corpus.prepositions import collapse_prepositions
from embedlab.corpus.tokens import Ids
from embedlab.formats import conllu
from embedlab.formats.conllu import ParsedSentence
from embedlab.formats.corpora import Reading
from embedlab.formats.text import SENTENCE_END, read_words
from embedlab.formats.tokeniser import lacks_spaces, tokenise

_PASSAGE = 1 << 16  # words


class Passage(NamedTuple):
    """Text as places in a list of words, with SENTENCE_END among them.

    From CoNLL-U, each place also has a head distance and a label.
    """

    words: list[str]
    order: Ids
    heads: Sequence[int] = ()
    labels: Sequence[str] = ()
    unparsed: int = 0  # words in sentences that have no arcs


def read_passages(reading: Reading) -> Iterator[Passage]:
    for source, on_read in reading.files("reading"):
        if reading.format == "conllu":
            yield from join_sentences(conllu.read_parsed(source, source.lines(on_read)))
        else:
            split = tokenise if reading.is_raw else read_words
            for words, order in split(reading.blocks(source, on_read)):
                some = "".join(words[:1000])
                if (reading.is_raw or len(some) > 12 * len(words[:1000])) and lacks_spaces(some):
                    progress.warn(
                        "This script has no spaces between its words, and they are not found: "
                        "`embedlab parse` does, with a pipeline for the language."
                    )
                yield Passage(words, order)


def join_sentences(sentences: Iterable[ParsedSentence]) -> Iterator[Passage]:
    words: list[str] = []
    heads: list[int] = []
    labels: list[str] = []
    unparsed = 0
    for sentence in sentences:
        words += [*sentence.words, SENTENCE_END]
        if sentence.heads:
            collapsed = collapse_prepositions(sentence)
            heads += [head - index if head >= 0 else 0 for index, head in enumerate(collapsed.heads)]
            labels += collapsed.relations
        else:
            unparsed += len(sentence.words)
        heads += [0] * (len(words) - len(heads))
        labels += [""] * (len(words) - len(labels))
        if len(words) >= _PASSAGE:
            yield Passage(words, np.arange(len(words), dtype=np.int32), heads, labels, unparsed)
            words, heads, labels, unparsed = [], [], [], 0
    yield Passage(words, np.arange(len(words), dtype=np.int32), heads, labels, unparsed)
