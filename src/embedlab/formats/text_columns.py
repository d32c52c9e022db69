"""A corpus whose text stands beside other things: in a table, after line numbers, or among tags."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice, pairwise

from embedlab.formats.prose import in_blocks
from embedlab.formats.source import InputFile, OnRead
from embedlab.formats.tables.columns import PHRASE, Column, number
from embedlab.formats.tables.header import MOST_HEADINGS, Schema
from embedlab.formats.tables.ragged import width_error
from embedlab.formats.tables.read import (
    TABLE_SUFFIXES,
    best_dialect,
    sample_lines,
    sample_table,
    stream_table,
)
from embedlab.formats.tables.roles import Chosen, Given, Role, choose
from embedlab.formats.tagged.columns import ColumnFile
from embedlab.formats.tagged.read import check_tags_fit, format_of, read_tagged
from embedlab.formats.tagged.roles import are_tags, roles_of
from embedlab.formats.tagged.sentences import Wanted

DEFAULT_FIELD = "text"

_NUMBERED = re.compile(
    r"^ *(?:[(\[]?(\d{1,18})(?:[.):\]]?[\t ]+|[:|])|(?:__label__\S+[\t ]+)+)", re.MULTILINE
)
_CLAUSE_END = re.compile(r"[^\W\d_]{2}[.!?,]$")
_ANY_TAGS = Wanted("pos")


def is_numbered(start: str) -> bool:
    """Whether each line begins with its number, or with a class as a number or as fastText writes it."""
    lines = [line for _, line in sample_lines(start) if line.strip()]
    matches = [match for line in lines if (match := _NUMBERED.match(line))]
    if len(matches) < max(len(lines), 2):
        return False
    rests = [match.string[match.end() :] for match in matches]
    if 2 * sum("\t" in rest or not re.search(r"[^\W\d_]", rest) for rest in rests) > len(rests):
        return False
    numbers = [int(match[1]) for match in matches if match[1]]
    counted = len(numbers) > 2 and all(b == a + 1 for a, b in pairwise(numbers))
    return counted or len(lines) >= 20 or not numbers or all("\t" in match[0] for match in matches)


def without_numbers(text: str) -> str:
    return _NUMBERED.sub("", text)


def read_numbered(source: InputFile, on_read: OnRead) -> Iterator[str]:
    return in_blocks(without_numbers(line) for _, line in source.lines(on_read))


def is_table(source: InputFile, start: str, field: str) -> bool:
    """Whether the file is a table.

    Prose has commas too, so that takes a suffix, a header, tabs or a column of numbers.
    """
    has_suffix = source.has_suffix(*TABLE_SUFFIXES)
    table = sample_table(source, _schema(field, "corpus"), sample_lines(start))
    if table.header and not table.guessed:
        return has_suffix or table.width > 1
    rows = [row.cells for row in (*table.guessed, *table.rows) if row.cells]
    rows = list(dropwhile(lambda cells: len(cells) != table.width, rows))
    least = 0.5 if has_suffix and table.separator != "," else 0.9
    if not rows or sum(len(cells) == table.width for cells in rows) < least * len(rows):
        return False
    others = [column for column in table.columns if not column.is_prose]
    if table.width == 1 or not others:
        return has_suffix and table.separator != "\t"
    if has_suffix:
        return True
    cells = [cell for column in others for cell in column.cells]
    if 2 * sum(bool(_CLAUSE_END.search(cell)) for cell in cells) > len(cells):
        return False  # prose with a tab in it: no label or id ends so
    has_numbers = len(rows) > 2 and all(number(cells[0]) is not None for cells in rows[1:])
    return len(others) < table.width and (table.separator == "\t" or has_numbers)


def read_csv(source: InputFile, on_read: OnRead, field: str, section: str) -> Iterator[str]:
    """Each text of the column that `field` names or numbers. The default also finds the only such column."""
    if not source.start().strip():
        return
    schema = _schema(field, section)
    table = stream_table(source, schema, on_read)
    (column,) = choose(source, table.columns, schema.roles)
    for row in chain(table.rows, table.rest):
        if not row.cells or row.cells == table.header:  # of files that were joined
            continue
        if table.width == 1 and len(row.cells) > 1:
            yield row.text
        elif len(row.cells) <= column.index or any(row.cells[table.width :]):
            raise width_error(source, row, table.width, table.separator)
        else:
            yield row.cells[column.index]


def is_tagged(source: InputFile, start: str) -> bool:
    """Whether the words stand among tags, in a form that `task.train` takes."""
    lines = [line for line in sample_lines(start) if line[1].strip() and not line[1].startswith("#")][:500]
    items = [item for _, line in lines for item in line.split()]
    format = format_of(source, _ANY_TAGS)
    if format == "slashed":
        return are_tags([item.rpartition("/")[2].upper() for item in items])
    if format != "columns":
        return True
    if not lines or len(items) > 12 * len(lines):
        return False
    dialect, width = best_dialect(lines, Schema(roles_of(_ANY_TAGS)))
    rows = [row.cells for row in dialect.unchecked_rows(lines)]
    # A row may be wider for a type with a space in it.
    even = [cells for cells in rows if len(cells) == width or (len(cells) > 1 and are_tags(cells[-2:-1]))]
    headings = MOST_HEADINGS if len(even) > 5 else 0
    if len(even) < 0.9 * len(rows) - headings:
        return False
    columns = list(zip(*(even[1:] or even), strict=False))
    if any(2 * sum(bool(PHRASE.search(cell)) for cell in cells) > len(cells) for cells in columns):
        return False
    sizes = [len(set(cells)) for cells in columns]
    has_unknown_tags = len(even) > 200 and "\n\n" in start and 4 * sizes[-1] < max(sizes)
    return has_unknown_tags or any(map(are_tags, columns))


def read_tagged_words(source: InputFile, on_read: OnRead, field: str) -> Iterator[str]:
    """The words of a tagged file, with a sentence on each line. Only a column file is streamed."""
    if format_of(source, _ANY_TAGS) != "columns":
        check_tags_fit([source])
        sentences = read_tagged(source, _ANY_TAGS).sentences
        yield from in_blocks(" ".join(sentence.words) for sentence in sentences)
        return
    file = ColumnFile(source, Wanted("pos", word_column=_given(field)), on_read)
    words = (("\n" if begins else "") + row.cells[file.word] + " " for row, begins, _ in file.rows())
    while block := "".join(islice(words, 1 << 16)):
        yield block


def _given(field: str) -> Given:
    """The column that `field` sets, if it is not the default."""
    if field == DEFAULT_FIELD:
        return None
    return int(field) if re.fullmatch(r"-?[1-9]\d*", field) else field


def _schema(field: str, section: str) -> Schema:
    given = _given(field)
    names = [DEFAULT_FIELD] if given is None else []
    role = Role("the text", f"{section}.field", given, names, by_content=_texts)
    return Schema([role], has_texts=True, is_heading=heads_texts)


def _texts(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    return [column for column in columns if column.is_prose] or columns


def heads_texts(cells: Sequence[str], below: Sequence[Column]) -> bool:
    """Whether a row has no number, and no phrase where the rows below it have their texts."""
    above_texts = [cell for cell, column in zip(cells, below, strict=False) if column.is_prose]
    has_number = any(number(cell) is not None for cell in cells)
    return bool(above_texts) and not has_number and not any(map(PHRASE.search, above_texts))
