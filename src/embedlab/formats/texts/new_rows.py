"""Texts that have no labels yet, a row at a time, each with all else that its row holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.json_records import fields_of, is_json, read_json_records
from embedlab.formats.source import InputFile
from embedlab.formats.tables.columns import Column
from embedlab.formats.tables.dialect import Row
from embedlab.formats.tables.header import Schema, columns_of
from embedlab.formats.tables.ragged import width_error
from embedlab.formats.tables.read import stream_table
from embedlab.formats.tables.roles import Given
from embedlab.formats.text_columns import DEFAULT_FIELD, heads_texts, is_table
from embedlab.formats.texts.labelled import text_columns, text_roles
from embedlab.system import progress

_SETTING = "text.field"
_RECORDS_TO_JUDGE = 1_000


class NewRow(NamedTuple):
    text: str
    values: dict[str, Any]  # by the names of the columns or fields


@dataclass(frozen=True)
class RowReader:
    """Reads the rows of a table, the records of JSON, or the lines of plain text, from a file of any size.

    The text is in the columns that are `given`, or else in the `usual` ones if the file has them all, or
    else is found as in labelled data.
    """

    format: str
    given: Given | Sequence[Given]
    usual: Sequence[str]

    def rows(self, source: InputFile) -> Iterator[NewRow]:
        start = source.start()
        if not start.strip():
            return iter(())
        if self.format == "jsonl" or (self.format == "auto" and is_json(source, start)):
            return self._of_records(source)
        field = str(text_roles(_SETTING, self.given or self.usual)[-1].given or DEFAULT_FIELD)
        is_guessed = self.format == "auto" and any(
            is_table(source, start, name) for name in {field, DEFAULT_FIELD}
        )
        if self.format == "csv" or is_guessed:
            return self._of_table(source)
        return (NewRow(line, {"text": line}) for _, line in source.lines())

    def _of_table(self, source: InputFile) -> Iterator[NewRow]:
        roles = [*text_roles(_SETTING, self.given), *(text_roles(_SETTING, self.usual) if self.usual else ())]
        table = stream_table(source, Schema(roles, has_texts=True, is_heading=heads_texts))
        table.announce_guessed_header()
        texts = self._text_columns(source, table.columns)
        names = _distinct(table.header or [f"column {number}" for number in range(1, table.width + 1)])
        for row in chain(table.rows, table.rest):
            cells = row.cells
            if table.width == 1 and len(cells) != 1:  # an empty text, or one with a separator and no quotes
                cells = [row.text if cells else ""]
            if not cells:
                continue
            if len(cells) <= max(column.index for column in texts) or any(cells[table.width :]):
                raise width_error(source, row, table.width, table.separator)
            cells = (cells + [""] * table.width)[: table.width]
            yield NewRow(
                "\n".join(cells[column.index] for column in texts), dict(zip(names, cells, strict=True))
            )

    def _of_records(self, source: InputFile) -> Iterator[NewRow]:
        records = _named(source)
        first = list(islice(records, _RECORDS_TO_JUDGE))
        names = list(dict.fromkeys(name for _, fields in first for name in fields))
        rows = [Row(0, [fields.get(name, "") for name in names], "") for _, fields in first]
        texts = self._text_columns(source, columns_of(rows, len(names), names))
        for record, fields in chain(first, records):
            yield NewRow("\n".join(fields.get(names[column.index], "") for column in texts), record)

    def _text_columns(self, source: InputFile, columns: Sequence[Column]) -> list[Column]:
        has_usual = set(self.usual) <= {column.name for column in columns}
        found = text_columns(
            source, columns, text_roles(_SETTING, self.given or (self.usual if has_usual else None))
        )
        if not (self.given or (self.usual and has_usual)) and len(columns) > 1:
            named = " and ".join(map(str, found))
            progress.once(f"Reading {source} with column {named} as the text; {_SETTING} names another.")
        return found


def _named(source: InputFile) -> Iterator[tuple[dict[str, Any], dict[str, str]]]:
    """Each record as it is, and its fields as a table's cells."""
    for line, record in read_json_records(source):
        if not isinstance(record, dict):
            raise FormatError(source, line, "a record needs named fields, in braces")
        yield record, dict(fields_of(record))


def _distinct(header: list[str]) -> list[str]:
    """The names, each with the number of its column if an earlier one has it too."""
    return [f"{name} {at + 1}" if name in header[:at] else name for at, name in enumerate(header)]
