"""CoNLL-2012's columns: parts of speech, named entities and coreference."""

import re
from itertools import chain, groupby
from sys import intern

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.schemes import PLACEHOLDERS, Scheme
from embedlab.formats.source import MAX_ROW, InputFile
from embedlab.formats.tagged.mentions import flatten
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags

_WORD = 3
_COLUMNS = {"pos": 4, "ner": 10, "mention": -1}
_FEWEST_COLUMNS = {"pos": 6, "ner": 12, "mention": 5}
_NO_PARTS_OF_SPEECH = {*PLACEHOLDERS, "XX", "VERB"}  # all that a document without a parse has
_WITHOUT_NAMES = "pt/"  # the Bible, in which no entity was annotated
_ROW = re.compile(r"\S+\s+\d+\s+\d+(\s+\S+){2}\s+\S*\*\S*(\s+\S+){6}")


def is_conll2012(start: str, lines: list[str]) -> bool:
    return start.lstrip().startswith("#begin document (") or (bool(lines) and all(map(_ROW.match, lines)))


def read_conll2012(source: InputFile, wanted: Wanted) -> Tagged:
    """The sentences of the documents that are annotated for the task."""
    if wanted.kind not in _COLUMNS:
        raise EmbedlabError(f"{source} is CoNLL-2012, which has no column for task={wanted.kind}.")
    column, least = _COLUMNS[wanted.kind], _FEWEST_COLUMNS[wanted.kind]
    sentences = []
    document = 0
    unnamed = set()  # the documents without named entities
    rows: list[tuple[str, str, int]] = []
    for number, line in chain(source.lines(longest=MAX_ROW), [(0, "")]):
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
            rows.append((intern(fields[_WORD]), intern(fields[column]), number))
            if fields[0].startswith(_WITHOUT_NAMES):
                unnamed.add(document)
            continue
        if rows:
            words, tags, lines = map(list, zip(*rows, strict=True))
            if wanted.kind == "mention":
                sentence = flatten(source, words, tags, lines)
            elif wanted.spans:
                sentence = TaggedSentence(words, span_tags(source, tags, lines, Scheme("brackets")))
            else:
                sentence = TaggedSentence(words, tags)
            sentences.append(sentence._replace(document=document))
            rows = []
        if line.startswith("#end document"):
            document += 1

    def is_annotated(document: int, group: list[TaggedSentence]) -> bool:
        """Whether the document has the task's layer. One that lacks it has a column of placeholders."""
        tags = {tag for sentence in group for tag in sentence.tags}
        if wanted.kind == "pos":
            return tags == {"VERB"} or not tags <= _NO_PARTS_OF_SPEECH
        return tags != {"O"} or (wanted.kind == "ner" and document not in unnamed)

    documents = [(key, list(group)) for key, group in groupby(sentences, lambda sentence: sentence.document)]
    kept = [group for key, group in documents if is_annotated(key, group)]
    return Tagged(list(chain(*kept)), "CoNLL-2012", left_out=len(documents) - len(kept))
