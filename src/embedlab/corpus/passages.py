"""A corpus's files, of any format, as one stream of words and arcs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from embedlab.corpus.documents import Ends
from embedlab.corpus.prepositions import collapse_prepositions
from embedlab.corpus.tokens import Ids
from embedlab.formats import conllu
from embedlab.formats.conllu import ParsedSentence
from embedlab.formats.conllu_blocks import Block, blocks_of, read_blocks
from embedlab.formats.corpora import Reading
from embedlab.formats.prose import in_blocks
from embedlab.formats.source import InputFile, OnRead
from embedlab.formats.text import read_words
from embedlab.formats.tokeniser import lacks_spaces, tokenise
from embedlab.inference.tokeniser import SENTENCE_END
from embedlab.system import progress

_MARK = "\ufdd0"  # a noncharacter, which goes through the tokeniser as a token where a document ends
_DOCUMENT_END = f"\n{_MARK}\n"
_NO_ENDS = np.zeros(0, np.int64)
_MANY_FILES, _SHORT_FILE = 20, 20_000  # among so many plain files, one of fewer tokens is one document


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
    ends: Ends = _NO_ENDS  # the places in `order` before which a document ends


_END_OF_FILE = Passage([], np.zeros(0, np.int32), ends=np.zeros(1, np.int64))


def read_passages(reading: Reading) -> Iterator[Passage]:
    """The text of all the files, tokenised if it is raw. A file of CoNLL-U is one document."""
    for source, on_read in reading.files("reading"):
        if reading.format == "conllu":
            yield from map(_passage, _read_conllu(source, on_read))
        else:
            yield from _read_text(reading, source, on_read)
        yield _END_OF_FILE


def join_texts(texts: Iterable[str]) -> Iterator[Passage]:
    """The passages of raw texts that are in memory already, each of which is a document."""
    return _tokenised(in_blocks(texts, _DOCUMENT_END))


def join_sentences(sentences: Iterable[ParsedSentence]) -> Iterator[Passage]:
    """The passages of sentences that are in memory already, each of which is a document."""
    return map(_ending_with_sentences, map(_passage, blocks_of(sentences)))


def _read_text(reading: Reading, source: InputFile, on_read: OnRead) -> Iterator[Passage]:
    if reading.is_raw:
        passages = _tokenised(reading.blocks(source, on_read, _DOCUMENT_END))
    else:
        passages = (
            _ending_with_sentences(Passage(*part)) for part in read_words(reading.blocks(source, on_read))
        )
    may_be_a_document = len(reading.sources) >= _MANY_FILES and not reading.has_documents
    for passage in passages:
        sample = "".join(passage.words[:1000])
        has_long_words = len(sample) > 12 * len(passage.words[:1000])
        if (reading.is_raw or has_long_words) and lacks_spaces(sample):
            progress.warn(
                "This script has no spaces between its words, and they are not found: "
                "`embedlab parse` does, with a pipeline for the language."
            )
        is_a_document = may_be_a_document and len(passage.order) < _SHORT_FILE
        yield passage._replace(ends=_NO_ENDS) if is_a_document else passage


def _tokenised(blocks: Iterable[str]) -> Iterator[Passage]:
    """The tokens of raw text. Each _DOCUMENT_END in it becomes one of the `ends`, and leaves no sentence."""
    after_end = True
    for words, order in tokenise(blocks):
        is_kept = order != (words.index(_MARK) if _MARK in words else -1)
        marks = np.flatnonzero(~is_kept)
        others = np.flatnonzero(is_kept)
        is_end = np.append(after_end, order[others] == words.index(SENTENCE_END))
        is_kept[others[is_end[1:] & is_end[:-1]]] = False
        after_end = bool(is_end[-1])
        yield Passage(words, order[is_kept], ends=np.cumsum(is_kept)[marks])


def _ending_with_sentences(passage: Passage) -> Passage:
    """The passage with each of its sentences as a document."""
    is_end = passage.order == passage.words.index(SENTENCE_END)
    return passage._replace(ends=np.flatnonzero(is_end) + 1)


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
