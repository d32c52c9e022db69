"""A corpus's files, of any format, as one stream of words and arcs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from embedlab.corpus.prepositions import collapse_prepositions
from embedlab.corpus.tokens import Ids
from embedlab.formats import conllu
from embedlab.formats.conllu import ParsedSentence
from embedlab.formats.conllu_blocks import Block, blocks_of, read_blocks
from embedlab.formats.corpora import Reading
from embedlab.formats.source import InputFile, OnRead
from embedlab.formats.text import read_words
from embedlab.formats.tokeniser import lacks_spaces, tokenise
from embedlab.system import progress


class Passage(NamedTuple):
    """Text as places in a list of words, with SENTENCE_END among them.

    From CoNLL-U, each place also has a head distance and a label.
    """

    words: list[str]
    order: Ids
    heads: Ids = np.zeros(0, np.int32)
    labels: Sequence[str] = ()
    label_order: Ids = np.zeros(0, np.int32)
    unparsed: int = 0  # words in sentences that have no arcs


def read_passages(reading: Reading) -> Iterator[Passage]:
    """The text of all the files, tokenised if it is raw."""
    for source, on_read in reading.files("reading"):
        if reading.format == "conllu":
            yield from map(_passage, _read_conllu(source, on_read))
        else:
            split = tokenise if reading.is_raw else read_words
            for words, order in split(reading.blocks(source, on_read)):
                sample = "".join(words[:1000])
                has_long_words = len(sample) > 12 * len(words[:1000])
                if (reading.is_raw or has_long_words) and lacks_spaces(sample):
                    progress.warn(
                        "This script has no spaces between its words, and they are not found: "
                        "`embedlab parse` does, with a pipeline for the language."
                    )
                yield Passage(words, order)


def join_sentences(sentences: Iterable[ParsedSentence]) -> Iterator[Passage]:
    """The passages of sentences that are in memory already."""
    return map(_passage, blocks_of(sentences))


def _read_conllu(source: InputFile, on_read: OnRead) -> Iterator[Block]:
    """The file's blocks, from the kernel as far as that can read them, and then from the plain reader."""
    done = yield from read_blocks(source, on_read)
    if done is not None:
        yield from blocks_of(conllu.read_parsed(source, islice(source.lines(on_read), done, None)))


def _passage(block: Block) -> Passage:
    """The block with its prepositions collapsed, and with its names parted into words and labels."""
    names, words, heads, relations, unparsed = collapse_prepositions(block)
    distances = np.where(heads >= 0, heads - np.arange(len(heads), dtype=np.int32), 0)
    return Passage(*_in_order(names, words), distances, *_in_order(names, relations), unparsed)


def _in_order(names: list[str], ids: Ids) -> tuple[list[str], Ids]:
    """The names that `ids` uses, in the order in which they first occur, and `ids` as places among those."""
    first = np.full(len(names), len(ids))
    np.minimum.at(first, ids, np.arange(len(ids)))
    used = np.argsort(first)[: np.count_nonzero(first < len(ids))]
    places = np.empty(len(names), np.int32)
    places[used] = np.arange(len(used))
    return [names[at] for at in used.tolist()], places[ids]
