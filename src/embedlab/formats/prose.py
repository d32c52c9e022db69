"""The text inside a corpus file: plain lines, wrapped paragraphs, WikiExtractor's output or JSON Lines."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from embedlab.errors import FormatError, suggest
from embedlab.formats.json_records import read_json_lines
from embedlab.formats.source import InputFile, OnRead
from embedlab.inference.tokeniser import clean

_BLOCK = 1 << 20  # characters
_DOC = re.compile(r'<doc( \w+="[^\n]*")?>\s*$', re.MULTILINE)
# WikiExtractor's own lines, and the markup that it lets through.
# A pattern that begins with a plain character is found many times as fast as one that begins with ^.
_TAG = re.compile(r"(?mi)<(?:(?<=^<)doc\b.*|/?[a-z][a-z0-9]*( +[\w-]+ ?=[^<>\n]*)? ?/?>)")
_INLINE = re.compile(r"</?(a|b|i|em|strong|span|sub|sup)\b", re.IGNORECASE)  # may stand within a word
_ENTITY = re.compile(r"&#?\w{2,8};")
_GAP = re.compile("[ \n]")
_DOC_END = re.compile("<(?<=^<)/doc>", re.MULTILINE)
_SINGLE_BREAK = re.compile(r"(?<=\S)[^\S\n]*\n(?=[^\S\n]*\S)")


def is_wiki(start: str) -> bool:
    """Whether a file that begins so is WikiExtractor's output."""
    return bool(_DOC.match(start.lstrip()))


def is_wrapped(start: str) -> bool:
    """Whether lines were broken at a margin, as in e-mail and Project Gutenberg, not where sentences end."""
    lines = [line.rstrip() for line in start.split("\n")[:-1]]
    inner = [line for line, following in pairwise(lines) if line and following]
    if len(inner) < 4:
        return False
    margin = sorted(map(len, inner))[len(inner) * 9 // 10]
    broken = sum(len(line) > 0.8 * margin and (line[-1].isalnum() or line[-1] == ",") for line in inner)
    running_on = sum(line.lstrip()[:1].islower() for line in lines)
    return 40 <= margin <= 130 and 2 * broken > len(inner) and 3 * running_on > len(inner)


def read_wrapped(source: InputFile, on_read: OnRead) -> Iterator[str]:
    """The text with a paragraph on each line. Only an empty line of the file ends a paragraph."""
    rest = ""
    for block in source.blocks(on_read):
        block = rest + block
        cut = len(block.rstrip())
        # The last character goes with the next block, which needs it to tell a single line end.
        joined = _SINGLE_BREAK.sub(" ", block[:cut])
        last = len(joined) - len(joined.rsplit(None, 1)[-1]) if joined else 0
        yield joined[:last]
        rest = joined[last:] + ("\n\n" if block.count("\n", cut) > 1 else block[cut:][-80:])
    yield rest


def read_wiki(source: InputFile, on_read: OnRead, end: str = "\n") -> Iterator[str]:
    """The text of WikiExtractor's output, without its markup, and with `end` after each article."""
    rest = ""
    for block in source.blocks(on_read):
        whole, gap, rest = (rest + block).rpartition("\n")
        if len(rest) > _BLOCK:  # no tag is that long
            whole, gap, rest = whole + gap + rest, "", ""
        yield _without_markup(_DOC_END.sub(end, whole + gap))
    yield _without_markup(_DOC_END.sub(end, rest))


def read_jsonl(source: InputFile, on_read: OnRead, field: str, section: str = "corpus") -> Iterator[str]:
    """The text of each record, which is in its `field`.

    `a.b` names a field inside another. A list of strings counts as lines or as tokens, and null as no text.
    """
    records = read_json_lines(source, on_read)
    return (_text_of(source, number, record, field, section) for number, record in records)


def in_blocks(texts: Iterable[str], end: str = "\n") -> Iterator[str]:
    """The texts, each followed by `end`, in blocks that are cut after white space."""
    batch, size = [], 0
    for text in texts:
        batch += [text, end]
        size += len(text) + 1
        if size >= _BLOCK:
            yield from _cut("".join(batch))
            batch, size = [], 0
    yield from _cut("".join(batch))


def _without_markup(text: str) -> str:
    """The text with its entities decoded. A tag becomes a space, unless it may stand within a word."""
    text = _TAG.sub(lambda tag: "" if _INLINE.match(tag[0]) else " ", text)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _text_of(source: InputFile, number: int, value: Any, field: str, section: str) -> str:
    path = [field] if isinstance(value, dict) and field in value else field.split(".")
    for name in path:
        if not isinstance(value, dict) or name not in value:
            names = suggest(name, value) if isinstance(value, dict) and value else "it has no fields."
            raise FormatError(
                source, number, f"the record has no {name!r}; set {section}.field: {names[:-1]}"
            )
        value = value[name]
    if value is None:
        return ""
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str) for part in parts):
        raise FormatError(
            source, number, f"{field!r} holds no text; set {section}.field to a field that does"
        )
    are_tokens = not any(" " in part for part in parts)
    return (" " if are_tokens else "\n").join(parts)


def _cut(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        gap = _GAP.search(text, start + _BLOCK)
        stop = gap.end() if gap else len(text)
        yield clean(text[start:stop])
        start = stop
