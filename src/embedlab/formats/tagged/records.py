"""JSON Lines with a sentence a record: a list of words and a list of their tags, as Hugging Face writes."""

import re
from itertools import islice
from sys import intern
from typing import Any

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.json_records import read_json_records
from embedlab.formats.schemes import scheme_of
from embedlab.formats.source import InputFile
from embedlab.formats.tables.columns import Column
from embedlab.formats.tables.roles import Role, choose
from embedlab.formats.tagged import offsets
from embedlab.formats.tagged.roles import ANY_TAG, TAGS, roles_of
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags
from embedlab.inference.tokeniser import clean

_RECORDS_TO_JUDGE = 1000


def read_jsonl(source: InputFile, wanted: Wanted) -> Tagged:
    """The sentences of records with a tag for each word, or else with a text and its spans as offsets."""
    first = list(islice(read_json_records(source), _RECORDS_TO_JUDGE))
    if not first:
        return Tagged([], "")
    if not _has_tags(first[0][1], wanted):
        field = offsets.spans_field(source, [record for _, record in first], wanted)
        if field:
            return offsets.read_offsets(source, wanted, field)
    word_key, tag_key = _keys(source, *first[0], wanted)
    sentences, lines = [], []
    for line, record in read_json_records(source):
        words, tags = _strings(source, line, record, word_key), _strings(source, line, record, tag_key)
        if len(words) != len(tags):
            raise FormatError(source, line, f"{len(words):,} words have {len(tags):,} tags")
        if words:
            sentences.append(TaggedSentence(words, tags))
            lines.append(line)
    if wanted.spans:
        scheme = scheme_of(tag for sentence in sentences for tag in sentence.tags)
        for sentence, line in zip(sentences, lines, strict=True):
            sentence.tags[:] = span_tags(source, sentence.tags, [line] * len(sentence.tags), scheme)
    return Tagged(sentences, f"JSON Lines, with the words in {word_key!r} and the tags in {tag_key!r}")


def _has_tags(record: Any, wanted: Wanted) -> bool:
    """Whether the record has a list with a tag for each word, which counts before any spans beside it."""
    if wanted.tag_column or not isinstance(record, dict):
        return False
    named = (
        value for key, value in record.items() if re.fullmatch(f"{TAGS[wanted.kind]}|{ANY_TAG}", key.lower())
    )
    return any(isinstance(value, list) and value and type(value[0]) in (str, int) for value in named)


def _keys(source: InputFile, line: int, record: Any, wanted: Wanted) -> list[str]:
    """The fields of the words and of the tags, among the record's lists. Only their names count."""
    keys = [key for key in record if isinstance(record[key], list)] if isinstance(record, dict) else []
    if len(keys) < 2:
        cause = "a record needs a list of words and a list of their tags, or a text and its spans"
        raise FormatError(source, line, cause)
    words, tags = roles_of(wanted)
    roles = [
        Role(role.title, role.setting, role.given, names, by_content=lambda columns, chosen: [])
        for role, names in ((words, words.names), (tags, [*tags.names, ANY_TAG]))
    ]
    for role in roles:
        if isinstance(role.given, int):
            raise EmbedlabError(f"{source} is JSON Lines, so {role.setting} takes the name of a field.")
    columns = [Column(at, key.lower(), [str(record[key][:2])]) for at, key in enumerate(keys)]
    return [keys[column.index] for column in choose(source, columns, roles)]


def _strings(source: InputFile, line: int, record: Any, key: str) -> list[str]:
    values = record.get(key) if isinstance(record, dict) else None
    if not isinstance(values, list) or not all(type(value) in (str, int) for value in values):
        raise FormatError(source, line, f"{key!r} is not a list with a string for each word")
    if "" in values:
        raise FormatError(source, line, f"item {values.index('') + 1} of {key!r} is empty")
    return [intern(clean(str(value))) for value in values]
