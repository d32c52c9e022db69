"""Sentences with a tag for each word, from column files, CoNLL-U and Penn Treebank trees."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats import conllu
from embedlab.formats.source import Source

_FIELD = re.compile(r"[^ \t]+")
_SPAN_TAG = re.compile(r"O|[BIESLU](-.+)?")
_LEAF = re.compile(r"\(([^\s()]+)\s+([^\s()]+)\s*\)|[()]")


class TaggedSentence(NamedTuple):
    words: list[str]
    tags: list[str]
    document: int = 0
    dropped: int = 0  # mentions that tags cannot show, since they lie in or across a longer one


def read_columns(source: Source, column: int = -1, *, spans: bool = False) -> Iterator[TaggedSentence]:
    """The word in the first column and the tag in `column`. With `spans`, tags must be such as B-PER."""
    words: list[str] = []
    tags: list[str] = []
    document, width, first_line = 0, 0, 0
    numbered = True  # so far
    for number, line in chain(source.lines(), [(0, "")]):
        fields = _columns(line)
        if not fields or fields[0] == "-DOCSTART-":
            if words:
                numbered = numbered and _count_up(words)
                if numbered and width > 2 and len(words) > 2:
                    raise FormatError(source, first_line, "the first column holds numbers, not the words")
                yield TaggedSentence(words, tags, document)
                words, tags = [], []
            document += bool(fields)
            continue
        if not width:
            width, first_line = len(fields), number
        if len(fields) < max(2, column + 1, -column + 1) or not fields[column]:
            raise FormatError(source, number, f"{fields[0]!r} has no tag")
        if len(fields) != width:
            raise FormatError(source, number, f"{len(fields)} columns, but line {first_line} has {width}")
        if not fields[0]:
            raise FormatError(source, number, "the word is empty")
        if spans and not _SPAN_TAG.fullmatch(fields[column]):
            raise FormatError(source, number, f"{fields[column]!r} is not a span tag like O, B-PER or I-PER")
        words.append(fields[0])
        tags.append(fields[column])


def are_span_tags(tags: Iterable[str]) -> bool:
    """Whether there is an O and a typed tag such as B-PER, and nothing else."""
    distinct = set(tags)
    return "O" in distinct and any("-" in tag for tag in distinct) and all(map(_SPAN_TAG.fullmatch, distinct))


def _count_up(words: list[str]) -> bool:
    return words[0].isdecimal() and words == [str(int(words[0]) + step) for step in range(len(words))]


def _columns(line: str) -> list[str]:
    """Where tabs separate the columns, a word may hold a space."""
    line = line.rstrip(" \t")
    if "\t" in line.lstrip(" \t"):
        return [field.strip(" ") for field in re.split("\t+", line)]
    return _FIELD.findall(line)


def read_conllu_pos(source: Source) -> Iterator[TaggedSentence]:
    """The language's own tags (XPOS), or the universal ones where the file starts without those."""
    sentences = conllu.read_rows(source)
    start = list(islice(sentences, 1))
    column = conllu.XPOS if start and start[0].fields[0][conllu.XPOS] != "_" else conllu.UPOS
    for rows in chain(start, sentences):
        tags = [fields[column] for fields in rows.fields]
        for tag, line in zip(tags, rows.lines, strict=True):
            if tag in ("", "_"):
                raise FormatError(source, line, f"column {column + 1} holds no tag")
        yield TaggedSentence([fields[conllu.FORM] for fields in rows.fields], tags)


def read_trees(source: Source) -> Iterator[TaggedSentence]:
    """The leaves of the bracketed trees in a .mrg file, without traces."""
    words: list[str] = []
    tags: list[str] = []
    depth = opened = 0
    for number, line in source.lines():
        for match in _LEAF.finditer(line):
            if match[1]:
                if match[1] != "-NONE-":
                    tags.append(match[1])
                    words.append(match[2])
                continue
            opened = opened if depth else number
            depth += 1 if match[0] == "(" else -1
            if depth < 0:
                raise FormatError(source, number, "a bracket closes that was never opened")
            if depth == 0 and words:
                yield TaggedSentence(words, tags)
                words, tags = [], []
    if depth:
        raise FormatError(source, opened, "the tree that starts here is never closed")
