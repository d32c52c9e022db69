"""Texts with a class each, and pairs of texts with a rating."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.source import Source
from embedlab.formats.table import number
from embedlab.formats.texts.records import Column, Records

_TEXTS = (
    "text sentence content body message utterance question query review tweet comment description".split()
)
_LABELS = "label labels category class intent topic target sentiment".split()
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
    label = records.named("task.label_column", label_column, _LABELS)
    if (text := records.named("task.text_column", text_column, _TEXTS[:1])) is None:
        others = [at for at in range(records.width) if at != label]
        prose = [at for at in records.phrases() if at != label and not records.repeats(at)]
        text = _only(prose or others)
        text = records.named("", None, _TEXTS) if text is None and not prose else text
    if text is None:
        raise records.unclear("the text", "task.text_column")
    if label is None:
        label = _only([at for at in _without_ids(records) if at != text])
    if label is None or label == text:
        raise records.unclear("the label", "task.label_column")
    # A header whose names we do not know has a label that no other row has, as few rows do.
    counts = Counter(row.cells[label] for row in records.rows)
    first, lone = records.rows[0].cells, list(counts.values()).count(1)
    is_odd = counts[first[label]] == 1 and (len(first[text].split()) < 3 or 20 * lone <= len(records.rows))
    if records.rows[1:] and is_odd and not records.names:
        records = records.with_header()
    if text_column is None or label_column is None:
        records.announce({"the text": text, "the label": label}, "task.text_column and task.label_column")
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
        rating = _only([at for at in _without_ids(records) if at in numeric])
    if rating is None:
        raise records.unclear("the rating", "task.rating_column")
    if records.width > 3 and None in (text_columns, rating_column):
        chosen = {"one text": texts[0], "the other": texts[1], "the rating": rating}
        records.announce(chosen, "task.text_columns and task.rating_column")
    pairs = []
    for row in records.filled(texts, "text").filled([rating], "rating").rows:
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
        counts = (
            len(values) > 6
            and values[0] in (0, 1)
            and values == [n + (values[0] or 0) for n in range(len(values))]
        )
        return counts or bool(records.names and _ID.fullmatch(records.names[at]))

    return [at for at in range(records.width) if not is_id(at)]
