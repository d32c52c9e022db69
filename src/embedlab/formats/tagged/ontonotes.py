"""CoNLL-2012's columns: parts of speech, named entities and coreference."""

import re
from itertools import chain

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import Source
from embedlab.formats.tagged.mentions import flatten
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags

_WORD, _WIDTH = 3, 12
_COLUMNS = {"pos": 4, "ner": 10, "mention": -1}
_ROW = re.compile(r"\S+\s+\d+\s+\d+(\s+\S+){2}\s+\S*\*\S*(\s+\S+){6}")


def is_conll2012(start: str, lines: list[str]) -> bool:
    return start.lstrip().startswith("#begin document (") or (bool(lines) and all(map(_ROW.match, lines)))


def read_conll2012(source: Source, wanted: Wanted) -> Tagged:
    if wanted.task not in _COLUMNS:
        raise EmbedlabError(f"{source} is CoNLL-2012, which has no column for task={wanted.task}.")
    column, least = _COLUMNS[wanted.task], _WIDTH if wanted.task == "ner" else 5 + (wanted.task == "pos")
    sentences, document = [], 0
    rows: list[tuple[str, str, int]] = []
    for number, line in chain(source.lines(), [(0, "")]):
        fields = line.split()
        if fields and not line.startswith("#"):
            if len(fields) < least:
                raise FormatError(
                    source, number, f"CoNLL-2012 has at least {least} columns, not {len(fields)}"
                )
            if fields[_WORD] == "[WORD]":
                raise FormatError(
                    source, number, "this is a skeleton without its words: give the _conll files"
                )
            rows.append((fields[_WORD], fields[column], number))
            continue
        if rows:
            words, tags, lines = map(list, zip(*rows, strict=True))
            if wanted.task == "mention":
                sentence = flatten(source, words, tags, lines)
            else:
                sentence = TaggedSentence(
                    words, span_tags(source, tags, lines, "brackets") if wanted.spans else tags
                )
            sentences.append(sentence._replace(document=document))
            rows = []
        document += line.startswith("#end document")
    return Tagged(sentences, "CoNLL-2012")
