"""Texts with a class each, and pairs of texts with a rating."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.source import InputFile
from embedlab.formats.table import Row, number
from embedlab.formats.texts.records import Column, Listed, Records

_TEXTS = (
    "text sentence content body message utterance question query review tweet comment description".split()
)
_PARTS = "split subset partition set".split()
_TITLES = "title subject headline heading".split()
_CLASSES = "label labels category class intent topic target sentiment accept".split()
_ENDINGS = ["", *(f"{gap}{word}" for gap in ("_", " ", "-", "") for word in ("id", "name", "text", "label"))]
_LABELS = [name + ending for name in _CLASSES for ending in _ENDINGS]
_RATINGS = "score rating similarity similarity_score relatedness relatedness_score label gold".split()
_SIDES = [f"{stem}{gap}{{}}" for stem in ("sentence", "text", "question", "s") for gap in ("", "_", " ")]
_FIRST, _SECOND = ([side.format(mark) for side in _SIDES for mark in marks] for marks in ("1a", "2b"))
_MOST_WORDS_OF_A_NAME = 6
_WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}(?![\w-]*\d)")
_FASTTEXT_LABEL = re.compile(r'(?<!\S)__label__([^\s,;"]+)(?!\S)')
_ID = re.compile(r"(.*[ _-])?(id|idx|index)|unnamed.*|")


class Labelled(NamedTuple):
    text: str
    label: str


class Rated(NamedTuple):
    first: str
    second: str
    rating: float


def read_labelled(
    source: InputFile, text_column: Column | Sequence[Column] = None, label_column: Column = None
) -> list[Labelled]:
    return [row for row, _ in read_with_parts(source, text_column, label_column)]


def read_with_parts(
    source: InputFile, text_column: Column | Sequence[Column] = None, label_column: Column = None
) -> list[tuple[Labelled, str]]:
    """Each row, with its cell in a column that is headed like `split`, or else an empty string.

    Several text columns are joined, in their order. So are the labels of a list, which are one class.
    """
    if text_column is None and label_column is None and is_fasttext(source):
        return _labelled(_of_fasttext(source), [0], 1)
    given = [text_column] if isinstance(text_column, str | int) else list(text_column or ())
    records = Records.read(source, [*_TEXTS, *_LABELS], [*given, label_column])
    label = _named_label(records, label_column)
    texts = [at for column in given if (at := records.named("task.text_column", column, ())) is not None]
    texts = texts or _text_columns(records, label)
    if label is None:
        taken = (*texts, records.named("", None, _PARTS[:1]))
        label = _only([at for at in _without_ids(records, labels=True) if at not in taken])
    if label is None or label in texts:
        raise records.unclear("the label", "task.label_column")
    if not records.names and _begins_with_a_header(records, texts, label):
        records = records.with_header()
        if not given and len(texts) > 1:  # what the header calls them decides after all
            texts = _text_columns(records, label)
    if not given or label_column is None:
        chosen = dict.fromkeys(texts, "the text") | {label: "the label"}
        records.announce(chosen, "task.text_column and task.label_column")
    if records.names[label : label + 1] != ["answer"]:
        records = records.without_rejected()
    return _labelled(records, texts, label)


def is_fasttext(source: InputFile) -> bool:
    """Whether its lines have their labels as words that begin with `__label__`."""
    lines = source.first_lines()
    has_label = [bool(_FASTTEXT_LABEL.search(line)) for line in lines]
    return 2 * sum(has_label) > len(lines) and has_label[0]


def _of_fasttext(source: InputFile) -> Records:
    def cells(line: str) -> list[str]:
        text = " ".join(_FASTTEXT_LABEL.sub("", line).split())
        return [text, Listed.of(_FASTTEXT_LABEL.findall(line))]

    return Records(source, [], [Row(at, cells(line), "") for at, line in source.lines() if line.strip()])


def _labelled(records: Records, texts: Sequence[int], label: int) -> list[tuple[Labelled, str]]:
    def text_of(row: Row) -> str:
        return "\n".join(filter(None, (row.cells[at] for at in texts)))

    def label_of(row: Row) -> str:
        cell = row.cells[label]
        return ", ".join(cell.items) if isinstance(cell, Listed) else cell.strip()

    records = records.only([bool(text_of(row).strip()) for row in records.rows], "text")
    part = records.named("", None, _PARTS)

    def spec_of(row: Row) -> str:
        return "" if part is None or part == label else row.cells[part]

    rows = records.filled([label], "label").rows
    return [(Labelled(text_of(row), label_of(row)), spec_of(row)) for row in rows]


def _named_label(records: Records, given: Column) -> int | None:
    """The column that is given, or named like a label. Several will do if they part the rows alike."""
    if (label := records.named("task.label_column", given, _LABELS)) is not None:
        return label
    if not (named := [at for at, name in enumerate(records.names) if name in _LABELS]):
        return None
    together = {tuple(row.cells[at] for at in named) for row in records.rows}
    if any(len(set(cells)) < len(together) for cells in zip(*together, strict=True)):
        raise records.unclear("the label", "task.label_column")
    return min(named, key=lambda at: number(records.rows[0].cells[at]) is not None)


def _text_columns(records: Records, label: int | None) -> list[int]:
    """The one column that is named like a text or holds one, after any title. Without a header, all such."""
    others = [at for at in range(records.width) if at != label]
    prose = [at for at in records.phrases() if at != label and not records.repeats(at)]
    if prose and not records.names:
        return prose
    names = {at: records.names[at] for at in others if records.names}
    titles = [at for at in prose if names[at] in _TITLES]
    named = [at for at in names if names[at] in _TEXTS]
    plain = [at for at in named if names[at] == _TEXTS[0]]
    fitting = sorted({*prose, *(at for at in named if _holds_words(records, at))} - {*titles})
    text = _only(plain or fitting or titles or named or others)
    if text is None or (titles and text not in (*named, *titles)):  # it may be the answer to the title
        raise records.unclear("the text", "task.text_column", "; a list in square brackets joins several")
    return list(dict.fromkeys([*titles, text]))


def _holds_words(records: Records, column: int) -> bool:
    """Whether most of its cells have a word of letters alone, as ids and empty cells do not."""
    cells = [row.cells[column] for row in records.rows[:1000]]
    return 2 * sum(bool(_WORD.search(cell)) for cell in cells) > len(cells)


def _begins_with_a_header(records: Records, texts: Sequence[int], label: int) -> bool:
    """A header whose names we do not know has a label that no other row has, as few rows do."""
    counts = Counter(row.cells[label] for row in records.rows)
    first, lone = records.rows[0].cells, list(counts.values()).count(1)
    words = max(len(first[at].split()) for at in texts)
    is_odd = counts[first[label]] == 1 and (words < 3 or 20 * lone <= len(records.rows))
    return len(records.rows) > 1 and is_odd and words <= _MOST_WORDS_OF_A_NAME


def read_rated(
    source: InputFile, text_columns: Sequence[Column] | None = None, rating_column: Column = None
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
        chosen = {texts[0]: "one text", texts[1]: "the other", rating: "the rating"}
        records.announce(chosen, "task.text_columns and task.rating_column")
    pairs = []
    for row in records.without_rejected().filled(texts, "text").filled([rating], "rating").rows:
        if (value := number(row.cells[rating])) is None:
            raise FormatError(source, row.line, f"the rating {row.cells[rating][:40]!r} is not a number")
        pairs.append(Rated(row.cells[texts[0]], row.cells[texts[1]], value))
    return pairs


def _only(columns: Sequence[int]) -> int | None:
    return columns[0] if len(columns) == 1 else None


def _without_ids(records: Records, *, labels: bool = False) -> list[int]:
    """The columns, less those that are empty, that count the rows or that are headed like an id.

    Among `labels`, a column such as queue_id stays if its values recur.
    """

    def is_id(at: int) -> bool:
        values = [number(row.cells[at]) for row in records.rows[:100]]
        counts = (
            len(values) > 6
            and values[0] in (0, 1)
            and values == [n + (values[0] or 0) for n in range(len(values))]
        )
        is_headed_so = bool(records.names and _ID.fullmatch(records.names[at]))
        cells = [row.cells[at] for row in records.rows[:1000]]
        recurs = labels and 2 * len(set(cells)) <= len(cells)
        return (
            counts
            or not any(cells)
            or (is_headed_so and not (recurs and records.names[at] not in ("", "id")))
        )

    return [at for at in range(records.width) if not is_id(at)]
