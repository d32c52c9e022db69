"""JSON Lines with a sentence a record: a list of words and a list of their tags, as Hugging Face writes."""

import re
from itertools import islice
from sys import intern
from typing import Any

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.json_records import read_json_records
from embedlab.formats.schemes import scheme_of
from embedlab.formats.source import InputFile
from embedlab.formats.tagged import offsets
from embedlab.formats.tagged.headings import ANY_TAG, TAGS, WORDS
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags
from embedlab.inference.tokeniser import clean

_RECORDS_TO_JUDGE = 1000


def read_jsonl(source: InputFile, wanted: Wanted) -> Tagged:
    first = [record for _, record in islice(read_json_records(source), _RECORDS_TO_JUDGE)]
    if not (first and _has_tags(first[0], wanted)) and (field := offsets.spans_field(source, first, wanted)):
        return offsets.read_offsets(source, wanted, field)
    keys: tuple[str, str] | None = None
    sentences, lines = [], []
    for line, record in read_json_records(source):
        keys = keys or _keys(source, line, record, wanted)
        words, tags = (_strings(source, line, record, key) for key in keys)
        if len(words) != len(tags):
            raise FormatError(source, line, f"{len(words):,} words have {len(tags):,} tags")
        if words:
            sentences.append(TaggedSentence(words, tags))
            lines.append(line)
    if wanted.spans:
        scheme = scheme_of(tag for sentence in sentences for tag in sentence.tags)
        for (_, tags, *_), line in zip(sentences, lines, strict=True):
            tags[:] = span_tags(source, tags, [line] * len(tags), scheme)
    return Tagged(
        sentences, (keys and "JSON Lines, with the words in {!r} and the tags in {!r}".format(*keys)) or ""
    )


def _has_tags(record: Any, wanted: Wanted) -> bool:
    """Whether it has a list with a tag for each word, which counts before any spans beside it."""
    if wanted.tag_column or not isinstance(record, dict):
        return False
    named = (
        value
        for key, value in record.items()
        if TAGS[wanted.task].fullmatch(key.lower()) or ANY_TAG.fullmatch(key.lower())
    )
    return any(isinstance(value, list) and value and type(value[0]) in (str, int) for value in named)


def _keys(source: InputFile, line: int, record: Any, wanted: Wanted) -> tuple[str, str]:
    lists: list[str] = (
        [key for key, value in record.items() if isinstance(value, list)] if isinstance(record, dict) else []
    )

    def choose(what: str, given: int | str | None, *patterns: re.Pattern[str]) -> str:
        if isinstance(given, int):
            raise EmbedlabError(f"{source} is JSON Lines, so task.{what}_column takes the name of a field.")
        named = ([key for key in lists if pattern.fullmatch(key.lower())] for pattern in patterns)
        found = [key for key in lists if key == given] if given else next(filter(None, named), [])
        if len(found) == 1:
            return found[0]
        if len(lists) < 2:
            cause = "a record needs a list of words and a list of their tags, or a text and its spans"
            raise FormatError(source, line, cause)
        cause = f"set task.{what}_column to the field with the {what}s: {' or '.join(found or lists)}"
        raise FormatError(source, line, cause)

    keys = (
        choose("word", wanted.word_column, WORDS),
        choose("tag", wanted.tag_column, TAGS[wanted.task], ANY_TAG),
    )
    if keys[0] == keys[1]:
        raise EmbedlabError(f"The field {keys[0]!r} of {source} cannot be both the words and the tags.")
    return keys


def _strings(source: InputFile, line: int, record: Any, key: str) -> list[str]:
    values = record.get(key) if isinstance(record, dict) else None
    if not isinstance(values, list) or not all(type(value) in (str, int) for value in values):
        raise FormatError(source, line, f"{key!r} is not a list with a string for each word")
    if "" in values:
        raise FormatError(source, line, f"item {values.index('') + 1} of {key!r} is empty")
    return [intern(clean(str(value))) for value in values]
