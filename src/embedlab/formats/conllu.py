"""CoNLL-U and CoNLL-X: ten tab-separated columns for each word, and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.source import InputFile

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)

MAX_SENTENCE = 100_000  # words

_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
# With tabs, or with the spaces that an editor put in their place: those get an error, not a reading as text.
_WORD_LINE = re.compile(r"\d+([-.]\d+)?((\t[^\t]*){7}|( +\S+){5} +(\d+|_)( +\S+){2} +(_|\S+=\S+)\s*$)")


class Rows(NamedTuple):
    """One sentence: the columns of its syntactic words, and the line that each is on."""

    fields: list[list[str]]
    lines: list[int]
    document: int


class ParsedSentence(NamedTuple):
    """A sentence with its dependency tree. Heads count from 0, and that of a word with none is -1.

    A sentence without a parse has no heads and no relations.
    """

    words: Sequence[str]
    heads: Sequence[int]
    relations: Sequence[str]


def is_conllu(source: InputFile) -> bool:
    """Whether at least half of the first lines, comments aside, look like those of words."""
    lines = source.first_lines()
    return 2 * sum(bool(_WORD_LINE.match(line)) for line in lines) >= max(len(lines), 1)


def read_rows(source: InputFile, lines: Iterable[tuple[int, str]] | None = None) -> Iterator[Rows]:
    """The sentences, without comments, multiword ranges and empty nodes.

    `lines` defaults to all the lines of the source.
    """
    rows: list[list[str]] = []
    numbers: list[int] = []
    document = 0
    for number, line in chain(lines or source.lines(), [(0, "")]):
        fields = line.split("\t")
        if len(fields) != 10 or fields[ID] != str(len(rows) + 1):
            if not line.strip():
                if rows:
                    yield Rows(rows, numbers, document)
                    rows, numbers = [], []
                continue
            if line.startswith("# newdoc"):
                document += 1
            if line.startswith("#") or _RANGE_OR_EMPTY_NODE.fullmatch(fields[ID]):
                continue
            if len(fields) < 10 or "".join(fields[10:]).strip():
                raise FormatError(source, number, f"CoNLL-U has 10 tab-separated columns, not {len(fields)}")
            if fields[ID] != str(len(rows) + 1):
                raise FormatError(source, number, f"word {len(rows) + 1} was expected, not {fields[ID]!r}")
        if not fields[FORM] or fields[FORM].isspace():
            raise FormatError(source, number, "the word is empty")
        if len(rows) == MAX_SENTENCE:
            raise FormatError(source, number, f"the sentence is over {MAX_SENTENCE:,} words long, the limit")
        rows.append(fields)
        numbers.append(number)


def read_parsed(
    source: InputFile, lines: Iterable[tuple[int, str]] | None = None
) -> Iterator[ParsedSentence]:
    """The sentences with their trees. `lines` defaults to all the lines of the source."""
    for rows in read_rows(source, lines):
        words = [fields[FORM] for fields in rows.fields]
        relations = [fields[DEPREL] for fields in rows.fields]
        if relations.count("_") == len(words):
            yield ParsedSentence(words, [], [])
            continue
        heads = []
        for index, fields in enumerate(rows.fields):
            head = "0" if fields[HEAD] == "_" else fields[HEAD]  # Annotated Gigaword gives punctuation none
            if not head.isdecimal() or int(head) > len(words) or int(head) == index + 1:
                cause = f"head {head!r} is neither 0 nor another word of this {len(words)}-word sentence"
                raise FormatError(source, rows.lines[index], cause)
            heads.append(int(head) - 1)
        yield ParsedSentence(words, heads, relations)


def format_sentence(sentence: ParsedSentence, universal: Sequence[str], specific: Sequence[str]) -> str:
    """The sentence as CoNLL-U, with its universal and its language's own tags, which may be empty."""
    columns = zip(sentence.words, universal, specific, sentence.heads, sentence.relations, strict=True)
    rows = (
        f"{index}\t{word}\t_\t{upos or '_'}\t{xpos or '_'}\t_\t{head + 1}\t{relation or 'dep'}\t_\t_\n"
        for index, (word, upos, xpos, head, relation) in enumerate(columns, 1)
    )
    return "".join(rows) + "\n"
