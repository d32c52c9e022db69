"""A corpus whose text stands beside other things: in a table, after line numbers, or among tags."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats import table
from embedlab.formats.prose import in_blocks
from embedlab.formats.source import MAX_RECORD, InputFile, OnRead
from embedlab.formats.table import MOST_HEADINGS, Dialect, Row
from embedlab.formats.tagged import choice
from embedlab.formats.tagged.columns import Columns
from embedlab.formats.tagged.read import check_tags_fit, format_of, read_tagged
from embedlab.formats.tagged.sentences import Wanted

DEFAULT_FIELD = "text"

_TABLES = {".csv", ".tsv", ".tab", ".psv"}
_NUMBERED = re.compile(
    r"^ *(?:[(\[]?(\d{1,18})(?:[.):\]]?[\t ]+|[:|])|(?:__label__\S+[\t ]+)+)", re.MULTILINE
)
_PHRASE = re.compile(r"([^\W\d_]\S*\s+(\S+\s+)?){2}\S*[^\W\d_]|[^\W\d_a-zA-Z]{12}")
_CLAUSE_END = re.compile(r"[^\W\d_]{2}[.!?,]$")
_ANY_TAGS = Wanted("pos")


class _Table(NamedTuple):
    dialect: Dialect
    width: int
    rows: list[Row]  # the first ones, from the header on


def is_numbered(start: str) -> bool:
    """Whether each line begins with its number, or with a class as a number or as fastText writes it."""
    lines = [line for line in _whole(start) if line.strip()]
    matches = [match for line in lines if (match := _NUMBERED.match(line))]
    rests = [match.string[match.end() :] for match in matches]
    if len(matches) < max(len(lines), 2) or 2 * sum(
        "\t" in rest or not re.search(r"[^\W\d_]", rest) for rest in rests
    ) > len(rests):
        return False
    numbers = [int(match[1]) for match in matches if match[1]]
    counted = len(numbers) > 2 and all(b == a + 1 for a, b in pairwise(numbers))
    return counted or len(lines) >= 20 or not numbers or all("\t" in match[0] for match in matches)


def without_numbers(text: str) -> str:
    return _NUMBERED.sub("", text)


def read_numbered(source: InputFile, on_read: OnRead) -> Iterator[str]:
    return in_blocks(without_numbers(line) for _, line in source.lines(on_read))


def is_table(source: InputFile, start: str, field: str) -> bool:
    """Prose has commas too, so it takes a suffix, a header, tabs or a column of numbers to tell a table."""
    named = bool(_TABLES & {suffix.lower() for suffix in source.name.suffixes})
    if not (found := find_table(start, field)):
        return False
    if _header(found.rows[:1], field) is not None:
        return named or found.width > 1
    texts = text_columns(found.rows, found.width)
    if found.width == 1 or len(texts) == found.width:
        return named and found.dialect.separator != "\t"
    numbers = len(found.rows) > 2 and all(table.number(row.cells[0]) is not None for row in found.rows[1:])
    others = [cell for row in found.rows for i, cell in enumerate(row.cells) if i not in texts]
    if not named and 2 * sum(bool(_CLAUSE_END.search(cell)) for cell in others) > len(others):
        return False  # prose with a tab in it: no label or id ends so
    return named or (bool(texts) and (found.dialect.separator == "\t" or numbers))


def read_csv(source: InputFile, on_read: OnRead, field: str, section: str) -> Iterator[str]:
    """`field` is the name of the column, or its number. The default also finds the only one with text."""
    start, key = source.start(), f"{section}.field"
    if not start.strip():
        return
    if not (found := find_table(start, field, insist=True)):
        raise EmbedlabError(f"{source} has no columns of equal number: read it with {section}.format=prose.")
    dialect, width, first = found
    names, texts = [cell.lower() for cell in first[0].cells], text_columns(found.rows, found.width)
    if (column := _header(first[:1], field)) is None:
        if re.fullmatch(r"-?[1-9]\d*", field):
            column = table.chosen_column(source, key, int(field), names, width)
        elif field == DEFAULT_FIELD and (len(texts) == 1 or width == 1):
            column = min(texts, default=0)
        if column is None:
            raise EmbedlabError(
                f"No header of {source} names {key}={field}: set that to the name or number of the column "
                f"with the text. The first rows are {table.shown(first)}."
            )
    headed = not _PHRASE.search(names[column]) and all(table.number(name) is None for name in names)
    skipped = first[0].line - 1 + (names[column] == field.lower() or (headed and column in texts))

    def cells() -> Iterator[str]:
        for row in table.read_as(source, dialect, width, on_read, MAX_RECORD):
            if row.line <= skipped or not row.cells or (skipped and row.cells == first[0].cells and headed):
                continue
            if width == 1 and row.cells[1:]:
                yield row.text
            elif len(row.cells) <= column or any(row.cells[width:]):
                cause = f"{len(row.cells)} columns, but line {first[0].line} has {width}"
                raise FormatError(
                    source, row.line, f"{cause}; a text with {dialect.separator!r} needs quotes"
                )
            else:
                yield row.cells[column]

    yield from in_blocks(cells())


def is_tagged(source: InputFile, start: str) -> bool:
    """Whether the words stand among tags, in a form that `task.train` takes."""
    lines = [line for line in _whole(start) if line.strip() and not line.startswith("#")][:500]
    format = format_of(source, _ANY_TAGS)
    if format != "columns":
        tags = [item.rpartition("/")[2] for line in lines for item in line.split()]
        return format != "slashed" or choice.are_tags([tag.upper() for tag in tags])
    if not lines or sum(len(line.split()) for line in lines) > 12 * len(lines):
        return False
    numbered = list(enumerate(lines, 1))
    dialect, width = table.best_dialect(numbered, 2)
    rows = [row.cells for row in dialect.records(numbered)]
    even = [cells for cells in rows if len(cells) == width or any(map(choice.are_tags, zip(cells[-2:-1])))]
    columns = list(zip(*even[1:] or even, strict=False))
    if width < 2 or len(even) < 0.9 * len(rows) - MOST_HEADINGS * (len(even) > 5):
        return False
    if any(2 * sum(map(bool, map(_PHRASE.search, cells))) > len(cells) for cells in columns):
        return False
    sizes = [len(set(cells)) for cells in columns]
    unknown = (
        len(even) > 200 and "\n\n" in start and 4 * sizes[-1] < max(sizes)
    )  # tags of no set that we know
    return unknown or any(map(choice.are_tags, columns))


def read_tagged_words(source: InputFile, on_read: OnRead, field: str) -> Iterator[str]:
    if format_of(source, _ANY_TAGS) != "columns":
        check_tags_fit([source])
        yield from in_blocks(
            " ".join(sentence.words) for sentence in read_tagged(source, _ANY_TAGS).sentences
        )
        return
    column: int | str | None = None if field == DEFAULT_FIELD else field
    with suppress(ValueError):
        column = int(field)
    file = Columns(source, Wanted("pos", word_column=column), on_read)
    words = ("\n" * begins + f"{row.cells[file.word]} " for row, begins, _ in file.rows())
    while block := "".join(islice(words, 1 << 16)):
        yield block


def _whole(start: str) -> list[str]:
    """Its lines, without a last one that may be cut."""
    lines = start.split("\n")
    return lines[:-1] if len(start) > 60_000 and lines[1:] else lines


def find_table(start: str, field: str, *, insist: bool = False) -> _Table | None:
    """By the separator under which a header names the field, or else the one that gives even rows."""
    lines = [line for line in enumerate(_whole(start), 1) if not re.fullmatch("sep=.", line[1])][:500]
    found = []
    for dialect in (
        Dialect(mark, quoted, MAX_RECORD) for mark in "\t,;|" for quoted in {False, '"' in start}
    ):
        if dialect.separator not in start and dialect.separator != ",":
            continue
        rows = [row for row in dialect.records(lines) if row.cells]
        width = table.usual_width(rows)
        places = (i for i, row in enumerate(rows[: MOST_HEADINGS + 1]) if _header([row], field) is not None)
        header = next((i for i in places if not i or len(rows[i].cells) == width > 1), None)
        width = width if header is None else len(rows[header].cells)
        begin = header or next((i for i, row in enumerate(rows) if len(row.cells) == width), 0)
        if rows := rows[begin:]:
            share = sum(len(row.cells) == width for row in rows) / len(rows)
            if header is not None or (
                share >= (0.5 if insist else 0.9) and (begin <= MOST_HEADINGS or insist)
            ):
                is_cleanly_quoted = dialect.quoted and not any(
                    dialect.has_stray_quote(row.text) for row in rows
                )
                rank = header is not None, width > 1, share, is_cleanly_quoted, dialect.quoted
                found.append((rank, _Table(dialect, width, rows)))
    return max(found, key=lambda option: option[0])[1] if found else None


def _header(rows: Iterable[Row], field: str) -> int | None:
    """The column that the first row calls so."""
    names = [cell.lower() for row in rows for cell in row.cells]
    return names.index(field.lower()) if field.lower() in names and not field.isdecimal() else None


def is_headed(start: str, field: str) -> bool:
    """Whether that is a cell of the first line that has several, or of a line above it."""
    lines = start.split("\n", MOST_HEADINGS + 2)[: MOST_HEADINGS + 2]
    for line in (line for line in lines if not line.startswith("sep=")):
        cells = list(filter(None, (cell.strip(' "').lower() for cell in re.split(r"[\t,;|]", line))))
        if field.lower() in cells or cells[1:]:
            return field.lower() in cells
    return False


def text_columns(rows: Sequence[Row], width: int) -> Sequence[int]:
    """Those in which many cells hold several words."""
    full = [row.cells for row in rows[1:] or rows if len(row.cells) == width]
    counts = (sum(bool(_PHRASE.search(cell[:300])) for cell in cells) for cells in zip(*full, strict=True))
    return [index for index, count in enumerate(counts) if 3 * count > len(full)]
