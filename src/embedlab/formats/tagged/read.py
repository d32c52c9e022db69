"""Telling a tagged file's format by its content."""

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats import conllu, prose
from embedlab.formats.source import Source
from embedlab.formats.tagged import ontonotes, treebank
from embedlab.formats.tagged.columns import read_columns
from embedlab.formats.tagged.sentences import Tagged, Wanted
from embedlab.formats.tagged.universal import read_conllu

_READERS = {
    "columns": read_columns,
    "conllu": read_conllu,
    "trees": treebank.read_trees,
    "slashed": treebank.read_slashed,
    "conll2012": ontonotes.read_conll2012,
}


def read_tagged(source: Source, wanted: Wanted) -> Tagged:
    format = _format_of(source, wanted) if wanted.format == "auto" else wanted.format
    if format not in ("columns", "conllu") and (wanted.word_column or wanted.tag_column):
        raise EmbedlabError(f"task.format={format} takes no task.word_column or task.tag_column.")
    return _READERS[format](source, wanted)


def _format_of(source: Source, wanted: Wanted) -> str:
    start, lines = source.start(), source.first_lines()
    if prose.is_jsonl(start):
        raise FormatError(source, 1, "tags are not read from JSON: give a word and its tag on each line")
    if conllu.is_conllu(source):
        return "conllu"
    if wanted.word_column or wanted.tag_column:
        return "columns"
    if ontonotes.is_conll2012(start, lines):
        return "conll2012"
    if treebank.are_trees(lines):
        return "trees"
    return "slashed" if treebank.are_slashed(lines) else "columns"
