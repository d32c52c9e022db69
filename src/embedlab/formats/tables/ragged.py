"""Rows with fewer or more cells than their table: a note after the last column, or a text that was cut."""

from collections.abc import Callable, Sequence

from embedlab.errors import FormatError
from embedlab.formats.tables.columns import Column, number
from embedlab.formats.tables.dialect import BLANKS, Row
from embedlab.formats.tables.header import columns_of
from embedlab.system import progress

_ROWS_TO_JUDGE = 10_000


def fitted_to_width(
    source: object, rows: Sequence[Row], width: int, separator: str, *, may_be_short: bool
) -> list[Row]:
    """The rows, each padded or cut to the width. Raises an error where that could misread one."""
    for row in rows:
        if len(row.cells) < width and not may_be_short:
            raise width_error(source, row, width, separator)
    if row_with_cut_text := _first_cut_row(rows, width, separator):
        raise width_error(source, row_with_cut_text, width, separator)
    if longer := [row.line for row in rows if any(row.cells[width:])]:
        progress.warn(f"{source}, {some_lines(longer)}: the cells after the first {width} are not read.")
    return [
        row if len(row.cells) == width else row._replace(cells=(row.cells + [""] * width)[:width])
        for row in rows
    ]


def width_error(source: object, row: Row, width: int, separator: str) -> FormatError:
    cells = "1 cell" if len(row.cells) == 1 else f"{len(row.cells)} cells"
    cause = f"the row has {cells}, but the table has {width} columns"
    if len(row.cells) > width:
        cause += f"; a text with {'a space' if separator == BLANKS else repr(separator)} needs quotes"
    if separator == "," and any(map(str.isdecimal, row.cells)):
        cause += "; a number with a decimal comma needs quotes, or else counts as two cells"
    return FormatError(source, row.line, cause)


def some_lines(numbers: Sequence[int]) -> str:
    """The first few line numbers for a message, as in "lines 4, 6, 9 and 2 more"."""
    if len(numbers) == 1:
        return f"line {numbers[0]}"
    more = f" and {len(numbers) - 3:,} more" if len(numbers) > 3 else ""
    return f"lines {', '.join(map(str, numbers[:3]))}{more}"


def _first_cut_row(rows: Sequence[Row], width: int, separator: str) -> Row | None:
    """The first row whose extra cells may be part of a text. Those of the others can be passed over.

    A column of numbers or of labels shows where a row's cells belong. After a text only a tab is trusted,
    since texts are full of commas.
    """
    columns = columns_of([row for row in rows if len(row.cells) == width][:_ROWS_TO_JUDGE], width)
    # Every row may end in a separator, and then the columns after the last are empty.
    last = max((column.index for column in columns if any(column.cells)), default=width - 1)
    longer = [row for row in rows if len(row.cells) > width and any(row.cells[last + 1 :])]
    if not (longer and columns[last].cells):
        return next(iter(longer), None)
    tests = {column.index: test for column in columns[: last + 1] if (test := _membership_test(column))}

    def is_whole(cells: list[str]) -> bool:
        extra = max(at for at, cell in enumerate(cells) if cell) - last
        if any(belongs(cells[at + extra]) and not belongs(cells[at]) for at, belongs in tests.items()):
            return False
        if last in tests:
            return tests[last](cells[last]) and not tests[last](cells[last + extra])
        return separator == "\t" and columns[last].is_prose

    return next((row for row in longer if not is_whole(row.cells)), None)


def _membership_test(column: Column) -> Callable[[str], bool] | None:
    """A test of whether a cell could belong to a column of numbers or of labels. None for other columns."""
    if all(number(cell) is not None for cell in column.cells):
        return lambda cell: number(cell) is not None
    values = set(column.cells)
    return values.__contains__ if 2 * len(values) <= len(column.cells) else None
