"""A word and its tags on each line, and an empty line after each sentence, or a column that numbers them."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from embedlab import progress
from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.schemes import scheme_of
from embedlab.formats.source import Source
from embedlab.formats.table import Row, chosen_column, read_table, usual_width
from embedlab.formats.tagged.sentences import Tagged, TaggedSentence, Wanted, span_tags

_WORDS = re.compile(r"(word|token|form)s?|text|wordform")
_TAGS = {
    "pos": re.compile(r"[ux]?pos([ _-]?tags?)?"),
    "chunk": re.compile(r"chunks?([ _-]?tags?)?"),
    "ner": re.compile(r"(ner?|entity)([ _-]?(tag|label)s?)?"),
    "mention": re.compile(r"mentions?"),
}
_ANY_TAG = re.compile(r"((bio|iob2?)[ _-]?)?(tag|label)s?|bio|iob2?")
_SENTENCE = re.compile(r"sent(ence)?[ _.-]?(#|id|idx|no\.?|num(ber)?)?")
_COMMENT = re.compile(r"# ?(newdoc|newpar|(begin|end) document)\b|# [\w.: -]+ =( |$)")
_PHRASES = {"NP", "VP", "PP"}
_MOST_HEADINGS = 5  # rows above the data


class _Sentence(NamedTuple):
    rows: list[Row]
    document: int


def read_columns(source: Source, wanted: Wanted) -> Tagged:
    rows = read_table(source, 2)
    start, names = _header(rows, wanted)
    marker = next((index for index, name in enumerate(names) if _SENTENCE.fullmatch(name)), None)
    sentences = _sentences(source, rows[start:], marker)
    if not sentences:
        return Tagged([], "")
    columns = list(zip(*(row.cells for sentence in sentences for row in sentence.rows), strict=True))
    word = chosen_column(source, "word", wanted.word_column, names, len(columns))
    if word is None:
        word = _word_column(columns, names)
    tag = chosen_column(source, "tag", wanted.tag_column, names, len(columns))
    if tag is None:
        others = [index for index, cells in enumerate(columns) if index not in (word, marker) and any(cells)]
        tag = _tag_column(source, wanted.task, {index: columns[index] for index in others}, names, word)
    if tag == word:
        raise EmbedlabError(f"Column {word + 1} of {source} cannot be both the words and the tags.")

    scheme, result = scheme_of(columns[tag]) if wanted.spans else None, []
    for own, document in sentences:
        for row in own:
            if not row.cells[word]:
                raise FormatError(source, row.line, "the word is empty")
            if not row.cells[tag]:
                raise FormatError(source, row.line, f"{row.cells[word]!r} has no tag")
        words, tags = ([row.cells[column] for row in own] for column in (word, tag))
        if wanted.spans:
            tags = span_tags(source, tags, [row.line for row in own], scheme)
        result.append(TaggedSentence(words, tags, document))
    return Tagged(
        result,
        f"columns, with the words in column {word + 1} and the tags in column {tag + 1}",
        None if names else (len(columns), tag + 1),
    )


def _header(rows: Sequence[Row], wanted: Wanted) -> tuple[int, list[str]]:
    """The first row of data, and the columns' names in lower case, if they have any."""
    given = [name.lower() for name in (wanted.word_column, wanted.tag_column) if isinstance(name, str)]
    for index, row in enumerate(rows[:_MOST_HEADINGS]):
        names = [cell.lower() for cell in row.cells]
        tags = any(pattern.fullmatch(name) for name in names for pattern in (*_TAGS.values(), _ANY_TAG))
        if (tags and any(map(_WORDS.fullmatch, names))) or (given and set(given) & set(names)):
            above = {
                len(other.cells)
                for other in rows[:index]
                if not other.text.startswith("#") and all(other.cells)
            }
            if len(names) not in above:  # or else it is a row of data, with a word such as "Word"
                return index + 1, names
    return 0, []


def _sentences(source: Source, rows: Sequence[Row], marker: int | None) -> list[_Sentence]:
    """All their rows have the same width. In the column `marker`, a new value starts a sentence."""
    width = max(2, usual_width([row for row in rows if not row.text.startswith("#")] or rows))
    sentences, document, mark = [_Sentence([], 0)], 0, ""
    for row in chain(rows, [Row(0, [], "")]):
        cells, within = row.cells, bool(sentences[-1].rows)
        odd = len(cells) != width and not within and re.match(r"#\s*\S", row.text)
        if odd or (_COMMENT.match(row.text) and (len(cells) != width or not within or "document" in cells)):
            document += "newdoc" in row.text or "begin document" in row.text
            continue
        if not cells or "-DOCSTART-" in cells[:2]:
            document, mark = document + bool(cells), "" if cells else mark
            sentences += [_Sentence([], 0)] * within
            continue
        if len(cells) == 1:
            raise FormatError(source, row.line, f"{cells[0]!r} has no tag")
        if len(cells) < width or any(cells[width:]):
            usual = next((other.line for other in rows if len(other.cells) == width), None)
            if usual is None:
                bare = next(other for other in rows if len(other.cells) == 1)
                raise FormatError(source, bare.line, f"{bare.cells[0]!r} has no tag")
            raise FormatError(source, row.line, f"{len(cells)} columns, but line {usual} has {width}")
        if marker is not None and marker < width and cells[marker] not in ("", mark):
            mark = cells[marker]
            sentences += [_Sentence([], 0)] * within
        elif marker is not None and mark and mark in cells[marker : marker + 1] and not within:
            sentences.pop()  # the empty row before this one was astray
        if not sentences[-1].rows:
            sentences[-1] = _Sentence([], document)
        sentences[-1].rows.append(row if len(cells) == width else row._replace(cells=cells[:width]))
    return sentences[:-1]


def _word_column(columns: list[tuple[str, ...]], names: list[str]) -> int:
    """The one so named, or else the first that is neither empty nor all numbers."""
    if named := [index for index, name in enumerate(names[: len(columns)]) if _WORDS.fullmatch(name)]:
        return named[0]
    numbers = (all(re.fullmatch(r"[\d.-]*", cell) for cell in cells) for cells in columns[:-1])
    return next((index for index, are_numbers in enumerate(numbers) if not are_numbers), 0)


def _tag_column(
    source: Source, task: str, columns: dict[int, tuple[str, ...]], names: list[str], word: int
) -> int:
    """The one so named, or else the last that holds the task's kind of tags."""
    if not columns:
        raise EmbedlabError(f"{source} has words but no column of tags.")
    last = max(columns)
    columns = {
        index: cells for index, cells in columns.items() if not set(cells) <= {"", "-", "_"}
    } or columns
    named = {index: names[index] for index in columns if index < len(names)}
    if own := [index for index, name in named.items() if _TAGS[task].fullmatch(name)]:
        return own[-1]
    spans = {index for index, cells in columns.items() if scheme_of(cells)}
    if task == "pos":
        spans = {index for index in spans if _are_plainly_spans(set(columns[index]))}
        fitting = [index for index in columns if index not in spans and index > word]
        if not fitting:
            raise EmbedlabError(
                f"The last column of {source} holds spans, not the tags that task=pos needs. If they are, "
                "insist with task.tag_column=-1."
            )
    else:
        phrases = {index for index in spans if any(tag[2:] in _PHRASES for tag in set(columns[index]))}
        fitting = sorted((phrases if task == "chunk" else spans - phrases) or spans or [last])
        if task == "ner" and fitting[-1] in phrases:
            progress.warn(f"The tags of {source} look like chunks, not like named entities.")
    fitting = [index for index in fitting if _ANY_TAG.fullmatch(named.get(index, ""))] or fitting
    if len(fitting) > 1:
        progress.warn(
            f"Columns {' and '.join(str(index + 1) for index in fitting)} of {source} could each hold "
            "the tags. The last is taken: task.tag_column names another."
        )
    return fitting[-1]


def _are_plainly_spans(tags: set[str]) -> bool:
    """Tags of single words may look like spans too, as NEG and O do, or B-NR and E-NR."""
    scheme = scheme_of(tags)
    if any(tag[:2] == "B-" and tag[2:] in _PHRASES for tag in tags):
        return True
    return scheme == "brackets" or (
        scheme != "bare" and "O" in tags and any(re.search("[-_]", tag) for tag in tags)
    )
