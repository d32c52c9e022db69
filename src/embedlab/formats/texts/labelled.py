"""Texts with a class each, and pairs of texts with a rating."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.source import Source
from embedlab.formats.table import number
from embedlab.formats.texts.records import Column, Records

_TEXTS = "text sentence content body message utterance question query review tweet comment document".split()
_LABELS = "label labels category class intent topic target sentiment tag y".split()
_RATINGS = "score rating similarity similarity_score relatedness relatedness_score label gold".split()
_SIDES = [f"{stem}{gap}{{}}" for stem in ("sentence", "text", "question", "s") for gap in ("", "_", " ")]
_FIRST, _SECOND = ([side.format(mark) for side in _SIDES for mark in marks] for marks in ("1a", "2b"))
_ID = re.compile(r"(.*[ _-])?(id|idx|index)|unnamed.*|")


class Labelled(NamedTuple):
    text: str
    label: str


class Rated(NamedTuple):
    first: str
    second: str
    rating: float


def read_labelled(source: Source, text_column: Column = None, label_column: Column = None) -> list[Labelled]:
    records = Records.read(source, [*_TEXTS, *_LABELS], [text_column, label_column])
    text = records.named("task.text_column", text_column, _TEXTS)
    label = records.named("task.label_column", label_column, _LABELS)
    if text is None:
        others = [at for at in range(records.width) if at != label]
        text = _only(others) if others[1:] == [] else _only([at for at in records.phrases() if at != label])
    if text is None:
        raise records.unclear("the text", "task.text_column")
    if label is None:
        label = _only([at for at in _without_ids(records) if at != text])
    if label is None or label == text:
        raise records.unclear("the label", "task.label_column")
    first, *rest = (row.cells for row in records.rows)
    is_odd = len(first[text].split()) < 3 and all(cells[label] != first[label] for cells in rest)
    if rest and is_odd and not records.names:  # names that we do not know
        records = records.with_header()
    rows = records.filled([text], "text").filled([label], "label").rows
    return [Labelled(row.cells[text], row.cells[label]) for row in rows]


def read_rated(
    source: Source, text_columns: Sequence[Column] | None = None, rating_column: Column = None
) -> list[Rated]:
    given = text_columns or [None, None]
    records = Records.read(source, [*_FIRST, *_RATINGS], [*given, rating_column])
    if not records.names and records.rows[1:] and all(number(c) is None for c in records.rows[0].cells):
        records = records.with_header()
    sample = [row.cells for row in records.rows[:1000]]
    numeric = [
        at for at in range(records.width) if 2 * sum(number(c[at]) is not None for c in sample) > len(sample)
    ]
    named = (records.named("task.text_columns", *pair) for pair in zip(given, (_FIRST, _SECOND), strict=True))
    found = [at for at in named if at is not None], [at for at in range(records.width) if at not in numeric]
    if not (texts := next((list(two) for two in (*found, records.phrases()) if len(set(two)) == 2), None)):
        raise records.unclear("one of the two texts", "task.text_columns, as in 'task.text_columns=[1,2]',")
    rating = records.named("task.rating_column", rating_column, _RATINGS)
    if rating is None:
        rating = _only(numeric) if numeric[1:] == [] else _only([*{*numeric} & {*_without_ids(records)}])
    if rating is None:
        raise records.unclear("the rating", "task.rating_column")
    pairs = []
    for row in records.filled(texts, "text").rows:
        if (value := number(row.cells[rating])) is None:
            raise FormatError(source, row.line, f"the rating {row.cells[rating][:40]!r} is not a number")
        pairs.append(Rated(row.cells[texts[0]], row.cells[texts[1]], value))
    return pairs


def _only(columns: Sequence[int]) -> int | None:
    return columns[0] if len(columns) == 1 else None


def _without_ids(records: Records) -> list[int]:
    """The columns, less those that are headed like an id or that count the rows."""

    def is_id(at: int) -> bool:
        values = [number(row.cells[at]) for row in records.rows[:100]]
        counts = len(values) > 6 and values[1:] == [value is None or value + 1 for value in values[:-1]]
        return counts or bool(records.names and _ID.fullmatch(records.names[at]))

    return [at for at in range(records.width) if not is_id(at)]
