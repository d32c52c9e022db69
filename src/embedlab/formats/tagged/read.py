"""Telling a tagged file's format by its content."""

from collections.abc import Iterable

from embedlab.errors import EmbedlabError
from embedlab.formats import conllu
from embedlab.formats.json_records import is_json
from embedlab.formats.source import InputFile, check_size
from embedlab.formats.tagged import ontonotes, records, treebank
from embedlab.formats.tagged.columns import read_columns
from embedlab.formats.tagged.sentences import Tagged, Wanted
from embedlab.formats.tagged.universal import read_conllu

MAX_LINES, MAX_CHARACTERS = 10_000_000, 500_000_000  # of all the files of a task

FORMATS = {
    "columns": read_columns,
    "conllu": read_conllu,
    "jsonl": records.read_jsonl,
    "trees": treebank.read_trees,
    "slashed": treebank.read_slashed,
    "conll2012": ontonotes.read_conll2012,
}


def check_tags_fit(sources: Iterable[InputFile]) -> None:
    """Raise an error if the files of a task are too large to hold in memory."""
    check_size(sources, "the tagged data", lines=MAX_LINES, characters=MAX_CHARACTERS)


def read_tagged(source: InputFile, wanted: Wanted) -> Tagged:
    """The sentences of a file, in the format that is wanted or that its content shows."""
    format = format_of(source, wanted) if wanted.format == "auto" else wanted.format
    if format not in ("columns", "conllu", "jsonl") and (wanted.word_column or wanted.tag_column):
        raise EmbedlabError(f"task.format={format} takes no task.word_column or task.tag_column.")
    return FORMATS[format](source, wanted)


def format_of(source: InputFile, wanted: Wanted) -> str:
    """The key in FORMATS that the file's content shows."""
    start, lines = source.start(), source.first_lines()
    if is_json(source, start):
        return "jsonl"
    if conllu.is_conllu(source):
        return "conllu"
    if wanted.word_column or wanted.tag_column:
        return "columns"
    if ontonotes.is_conll2012(start, lines):
        return "conll2012"
    if treebank.are_trees(lines):
        return "trees"
    return "slashed" if treebank.are_slashed(lines) else "columns"
