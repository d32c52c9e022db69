"""Texts with a class each, and pairs of texts with a rating."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.json_records import Listed
from embedlab.formats.source import InputFile
from embedlab.formats.tables.columns import Column, number
from embedlab.formats.tables.dialect import Row
from embedlab.formats.tables.header import Schema, heads_numbers
from embedlab.formats.tables.read import load_table
from embedlab.formats.tables.roles import Chosen, Given, Role, announce, choose
from embedlab.formats.texts.records import without_empty, without_rejected

_TEXTS = "text|sentence|content|body|message|utterance|question|query|review|tweet|comment|description"
TITLES = "title|subject|headline|heading"
_LABELS = "(labels?|category|class|intent|topic|target|sentiment|accept)([_ -]?(id|name|text|label))?"
_RATINGS = "rating|(similarity|relatedness)(_score)?|label|gold"
_SIDE = "(sentence|text|question|s)[_ ]?"
_MOST_WORDS_OF_A_NAME = 6
_WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}(?![\w-]*\d)")
_FASTTEXT_LABEL = re.compile(r'(?<!\S)__label__([^\s,;"]+)(?!\S)')


class Labelled(NamedTuple):
    text: str
    label: str


class LabelledFile(NamedTuple):
    rows: list[tuple[Labelled, str]]  # each with its cell in a column that is headed like `split`, or else ""
    text_columns: list[str]  # the names of those that were joined into the text; none without a header


class Rated(NamedTuple):
    first: str
    second: str
    rating: float


def read_labelled(
    source: InputFile, text_column: Given | Sequence[Given] = None, label_column: Given = None
) -> list[Labelled]:
    """The texts and labels of a table, a JSON file or fastText's lines."""
    return [row for row, _ in read_with_parts(source, text_column, label_column).rows]


def read_with_parts(
    source: InputFile, text_column: Given | Sequence[Given] = None, label_column: Given = None
) -> LabelledFile:
    """Several text columns are joined, in their order. So are the labels of a list, which are one class."""
    if text_column is None and label_column is None and is_fasttext(source):
        return LabelledFile(_labelled(source, _fasttext_rows(source), [0], 1, None), [])
    roles = [*text_roles("task.text_column", text_column), _LABEL.set_to(label_column)]
    table = load_table(source, Schema(roles, has_texts=True, is_heading=_heads_labels))
    *texts, label = choose(source, table.columns, roles)
    if roles[0].given is None:
        titles = _titles_besides(table.columns, [*texts, label])
        texts = [*titles, *texts]
        roles = [_TEXT for _ in titles] + roles
    announce(source, roles, [*texts, label])
    parts = table.named("split") or table.named("subset|partition|set")
    part = parts[0].index if len(parts) == 1 and parts[0] != label else None
    rows = table.rows if label.name == "answer" else without_rejected(table)
    found = _labelled(source, rows, [column.index for column in texts], label.index, part)
    return LabelledFile(found, [column.name for column in texts if column.name])


def text_roles(setting: str, given: Given | Sequence[Given]) -> list[Role]:
    """A role for each column that the setting names as a part of the text, or for one that is to be found."""
    columns = [given] if isinstance(given, str | int) else list(given or [None])
    return [replace(_TEXT, setting=setting, given=column) for column in columns]


def text_columns(source: InputFile, columns: Sequence[Column], roles: Sequence[Role]) -> list[Column]:
    """The columns to join into the text of a table without labels. They are found as in one with labels."""
    texts = choose(source, columns, roles)
    return [*_titles_besides(columns, texts), *texts] if roles[0].given is None else texts


def read_rated(
    source: InputFile, text_columns: Sequence[Given] | None = None, rating_column: Given = None
) -> list[Rated]:
    """The pairs of a table with two texts and a rating in each row."""
    one, other = text_columns or (None, None)
    advice = "give both, as in 'task.text_columns=[1,2]'"
    roles = [
        Role("one text", "task.text_columns", one, [f"{_SIDE}[1a]"], by_content=_side, advice=advice),
        Role("the other text", "task.text_columns", other, [f"{_SIDE}[2b]"], by_content=_side, advice=advice),
        Role("the rating", "task.rating_column", rating_column, ["score", _RATINGS], by_content=_ratings),
    ]
    table = load_table(source, Schema(roles, has_texts=True, is_heading=heads_numbers))
    columns = choose(source, table.columns, roles)
    if table.width > 3:
        announce(source, roles, columns)
    first, second, rating = (column.index for column in columns)
    rows = without_rejected(table)
    rows = without_empty(source, rows, "text", lambda row: row.cells[first].strip() and row.cells[second])
    pairs = []
    for line, cells, _ in without_empty(source, rows, "rating", lambda row: row.cells[rating]):
        if (value := number(cells[rating])) is None:
            raise FormatError(source, line, f"the rating {cells[rating][:40]!r} is not a number")
        pairs.append(Rated(cells[first], cells[second], value))
    return pairs


def is_fasttext(source: InputFile) -> bool:
    """Whether the file's lines have their labels as words that begin with `__label__`."""
    has_label = [bool(_FASTTEXT_LABEL.search(line)) for line in source.first_lines()]
    return 2 * sum(has_label) > len(has_label) and has_label[0]


def _fasttext_rows(source: InputFile) -> list[Row]:
    def cells(line: str) -> list[str]:
        text = " ".join(_FASTTEXT_LABEL.sub("", line).split())
        return [text, Listed.of(_FASTTEXT_LABEL.findall(line))]

    return [Row(at, cells(line), "") for at, line in source.lines() if line.strip()]


def _labelled(
    source: InputFile, rows: Sequence[Row], texts: Sequence[int], label: int, part: int | None
) -> list[tuple[Labelled, str]]:
    def text_of(row: Row) -> str:
        return "\n".join(filter(None, (row.cells[at] for at in texts)))

    def label_of(row: Row) -> str:
        cell = row.cells[label]
        return ", ".join(cell.items) if isinstance(cell, Listed) else cell.strip()

    rows = without_empty(source, rows, "text", text_of)
    rows = without_empty(source, rows, "label", lambda row: row.cells[label])
    return [(Labelled(text_of(row), label_of(row)), "" if part is None else row.cells[part]) for row in rows]


def _holds_texts(column: Column) -> bool:
    """Whether the column is prose, and not labels of several words, which recur."""
    return column.is_prose and not (len(column.cells) > 20 and column.recurs(4))


def _is_title(column: Column) -> bool:
    """Whether the column is joined to the text. Without a header, every column of texts is."""
    return (column.name is None or column.is_named(TITLES)) and _holds_texts(column)


def _titles_besides(columns: Sequence[Column], taken: Sequence[Column]) -> list[Column]:
    return [column for column in columns if _is_title(column) and column not in taken]


def _texts(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The columns that are named like a text or hold one, titles aside. Without a header, the last such."""
    titles = list(filter(_is_title, columns))
    if titles and titles[0].name is None:
        return titles[-1:]
    named = [column for column in columns if column.is_named(_TEXTS)]
    bodies = [
        column
        for column in columns
        if column not in titles and (_holds_texts(column) or (column in named and _holds_words(column)))
    ]
    if titles and not set(bodies) <= set(named):  # such a text may be the answer to the title
        return []
    return bodies or titles or named or columns


def _holds_words(column: Column) -> bool:
    """Whether most cells have a word of letters alone, as ids and empty cells do not."""
    return 2 * sum(bool(_WORD.search(cell)) for cell in column.sample) > len(column.sample)


def _labels(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The columns that are no title, split or id. One such as queue_id stays if its values recur."""

    def is_id(column: Column) -> bool:
        return column.is_id and not (
            column.name not in ("", "id") and any(column.sample) and column.recurs(2)
        )

    return [
        column for column in columns if not (is_id(column) or _is_title(column) or column.name == "split")
    ]


def _names_among_ids(columns: Sequence[Column]) -> Column | None:
    """The column of class names, if the columns all hold the same labels, as names or as ids. Else None."""
    if not all(column.is_named(_LABELS) for column in columns):
        return None
    classes = set(zip(*(column.cells for column in columns), strict=True))
    if any(len(set(column.cells)) < len(classes) for column in columns):
        return None
    return min(columns, key=lambda column: number(column.cells[0]) is not None)


def _heads_labels(cells: Sequence[str], below: Sequence[Column]) -> bool:
    """Whether a row is short and has a label that no other row has, which is rare in a row of data."""
    pairs = [(cell, column) for cell, column in zip(cells, below, strict=False) if cell]
    if not pairs or any(cell in column.cells for cell, column in pairs):
        return False
    above_texts = [cell for cell, column in pairs if _holds_texts(column)] or cells
    words = max(len(cell.split()) for cell in above_texts)
    lone = min(list(Counter(column.cells).values()).count(1) for _, column in pairs)
    return words < 3 or (words <= _MOST_WORDS_OF_A_NAME and 20 * (lone + 1) <= len(below[0].cells) + 1)


def _side(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The next text of a pair, if just as many columns are not numeric, or else are prose, as are missing."""
    missing = chosen[:2].count(None)
    words = [column for column in columns if not column.is_numeric]
    prose = [column for column in columns if column.is_prose]
    return next((fitting[:1] for fitting in (words, prose) if len(fitting) == missing), [])


def _ratings(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    return [column for column in columns if column.is_numeric and not column.is_id]


_TEXT = Role(
    "the text",
    "task.text_column",
    names=["text"],
    hints=[_TEXTS],
    by_content=_texts,
    advice="a list in square brackets joins several",
)
_LABEL = Role(
    "the label", "task.label_column", names=["label", _LABELS], by_content=_labels, prefer=_names_among_ids
)
