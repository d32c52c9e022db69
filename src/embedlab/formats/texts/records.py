"""A table or a JSON file as rows of cells, and which of its columns a setting means."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats import table, text_columns
from embedlab.formats.json_records import (
    accepted,
    is_json,
    is_of_label_studio,
    label_studio_values,
    read_json_records,
)
from embedlab.formats.source import MAX_RECORD, InputFile, check_size
from embedlab.formats.table import Row
from embedlab.formats.texts import quotes
from embedlab.formats.texts.extra_cells import first_cut_row
from embedlab.inference.tokeniser import clean
from embedlab.system import progress

MAX_LINES, MAX_CHARACTERS = 5_000_000, 1_000_000_000

Column = int | str | None


class Listed(str):
    """The cell of a JSON list. As a text it is the list's tokens, and as a label its `items` count."""

    items: list[str]

    @classmethod
    def of(cls, items: list[str]) -> "Listed":
        cell = cls(" ".join(items))
        cell.items = items
        return cell


@dataclass(frozen=True)
class Records:
    source: InputFile
    names: list[str]  # in lower case; none without a header
    rows: list[Row]  # all of one width, and without their text

    @classmethod
    def read(cls, source: InputFile, known: Collection[str], given: Sequence[Column] = ()) -> "Records":
        """A first row is the header if it has a `known` or a `given` name. A caller may find one without."""
        start = source.start()
        names = [*(name.lower() for name in given if isinstance(name, str)), *known]
        if not start.strip():
            raise EmbedlabError(f"{source} is empty.")
        read = _of_json(source) if is_json(source, start) else _of_table(source, start, names)
        if not (records := cls(source, *read)).rows:
            raise EmbedlabError(f"{source} has a header, and no rows.")
        return records

    @property
    def width(self) -> int:
        return len(self.rows[0].cells)

    def with_header(self) -> "Records":
        progress.once(
            f"{self.source}, line {self.rows[0].line}: {some(self.rows[0].cells)} is taken for a header."
        )
        return Records(self.source, [cell.lower() for cell in self.rows[0].cells], self.rows[1:])

    def named(self, key: str, given: Column, known: Sequence[str]) -> int | None:
        """The column that is `given` for the setting `key`, or else the one with a `known` name.

        The first of those names beats the others, which are equals.
        """
        if given is not None:
            return table.chosen_column(self.source, key, given, self.names, self.width)
        found = [at for at, name in enumerate(self.names) if name == known[0]]
        found = found or [at for at, name in enumerate(self.names) if name in known]
        return found[0] if len(found) == 1 else None

    def phrases(self) -> Sequence[int]:
        """The columns in which many cells hold several words."""
        return text_columns.text_columns(self.rows[:1000], self.width)

    def repeats(self, column: int) -> bool:
        """As labels do, and texts do not."""
        cells = [row.cells[column] for row in self.rows[:1000]]
        return len(cells) > 20 and 4 * len(set(cells)) < len(cells)

    def announce(self, columns: Mapping[int, str], keys: str = "") -> None:
        """Unless the header leaves no doubt."""
        shown = {repr(self.names[at]) if self.names else str(at + 1): what for at, what in columns.items()}
        if any(name[1:-1] not in what for name, what in shown.items()) or not self.names:
            taken = ", ".join(f"column {name} as {what}" for name, what in shown.items())
            progress.once(f"Reading {self.source} with {taken}" + (f"; {keys} name others." if keys else "."))

    def unclear(self, what: str, key: str = "", more: str = "") -> EmbedlabError:
        rows = (Row(0, row.cells, " | ".join(row.cells)) for row in self.rows)
        columns = f"Its columns are {', '.join(map(repr, self.names[:20]))}" if self.names else ""
        advice = f"set {key} to its name or number{more}" if key else "give it a header that does"
        return EmbedlabError(
            f"{self.source} has no column that is plainly {what}: {advice}. "
            f"{columns or f'Its first rows are {table.shown(rows)}'}."
        )

    def without_rejected(self) -> "Records":
        if "answer" not in self.names:
            return self
        at = self.names.index("answer")
        counts = accepted(self.source, [(row.line, row.cells[at]) for row in self.rows])
        return Records(self.source, self.names, list(compress(self.rows, counts)))

    def filled(self, columns: Sequence[int], what: str) -> "Records":
        """Without the rows in which one of those cells is empty."""
        is_filled = [all(row.cells[at].strip() for at in columns) for row in self.rows]
        return self.only(is_filled, what)

    def only(self, is_filled: Sequence[bool], what: str) -> "Records":
        """The rows that are filled. A warning names the others, whose `what` is empty."""
        empty = [row.line for row, filled in zip(self.rows, is_filled, strict=True) if not filled]
        if len(empty) == len(self.rows):
            raise EmbedlabError(f"Every row of {self.source} has an empty {what}.")
        if empty:
            progress.warn(f"{self.source}, {lines(empty)}: left out, for an empty {what}.")
        return Records(self.source, self.names, list(compress(self.rows, is_filled)))


def check_fit(sources: Sequence[InputFile]) -> None:
    check_size(sources, "the task's texts", lines=MAX_LINES, characters=MAX_CHARACTERS)


def lines(numbers: Sequence[int]) -> str:
    return f"line{'s' * bool(numbers[1:])} {some(numbers)}"


def some(items: Sequence[object]) -> str:
    """The first few, for a message."""
    shown = ", ".join(repr(item[:60] if isinstance(item, str) else item) for item in items[:3])
    return shown + f" and {len(items) - 3:,} more" * (len(items) > 3)


def _of_table(source: InputFile, start: str, names: Sequence[str]) -> tuple[list[str], list[Row]]:
    if separator := quotes.single_quoted(start):
        start = quotes.double_quoted(start, separator)
    heading = next((name for name in names if text_columns.is_headed(start, name)), "text")
    if not (found := text_columns.find_table(start, heading, insist=True)):
        raise EmbedlabError(f"{source} is no CSV, TSV or JSON Lines: its rows have no usual number of cells.")
    dialect, width, (first, *others) = found
    header = [cell.lower() for cell in first.cells] if heading in map(str.lower, first.cells) else []
    if header:
        at, rest = header.index(heading), [row.cells for row in others if row.cells != first.cells]
        is_a_label = any(cells[at : at + 1] == [first.cells[at]] for cells in rest)  # as `question` may be
        header = [] if is_a_label and sum(name in names for name in header) == 1 < width else header
    if separator:
        text = quotes.double_quoted("".join(source.blocks()), separator)
        read = table.Dialect(separator, True, MAX_RECORD).rows(source, enumerate(text.split("\n"), 1))
    else:
        read = table.read_as(source, dialect, width, lambda position: None, MAX_RECORD)
    rows = [
        row._replace(text="")
        for row in read
        if row.cells and not (header and (row.line <= first.line or row.cells == first.cells))
    ]
    return header, _of_one_width(source, rows, width, dialect.separator)


def _of_one_width(source: InputFile, rows: list[Row], width: int, separator: str) -> list[Row]:
    """A row may lack its last tabs, which editors strip, or have more cells after its own."""
    short = next((row for row in rows if len(row.cells) < width and separator != "\t"), None)
    if row := short or first_cut_row(rows, width, separator):
        cause = f"the row has {len(row.cells)} cells, but most have {width}"
        raise FormatError(
            source, row.line, cause if short else f"{cause}; a text with {separator!r} needs quotes"
        )
    if longer := [row.line for row in rows if any(row.cells[width:])]:
        progress.warn(f"{source}, {lines(longer)}: the cells after the first {width} are not read.")
    return [
        row if len(row.cells) == width else Row(row.line, (row.cells + [""] * width)[:width], "")
        for row in rows
    ]


def _of_json(source: InputFile) -> tuple[list[str], list[Row]]:
    """`a.b` names a field inside another."""
    records: list[tuple[int, dict[str, str]]] = []
    for line, record in read_json_records(source):
        if not isinstance(record, dict):
            raise FormatError(source, line, "a record needs named fields, in braces")
        if is_of_label_studio(record):
            values = label_studio_values(record) or ()
            choices = [choice for value in values for choice in value.get("choices", ())]
            record = {**record["data"], "label": choices}
        records.append((line, dict(_fields(record))))
    names = list(dict.fromkeys(name for _, record in records[:1000] for name in record))[:1000]
    return names, [Row(line, [record.get(name, "") for name in names], "") for line, record in records]


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict) and not prefix:
            yield from _fields(value, f"{name}.")
        else:
            yield f"{prefix}{name}".lower(), _cell(value)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return Listed.of(list(map(_cell, value)))
    if isinstance(value, float) and (value.is_integer() or value != value):  # as pandas writes 1, and none
        return str(int(value)) if value == value else ""
    if isinstance(value, str):
        return clean(value).strip(" \t")
    return "" if value is None else json.dumps(value)
