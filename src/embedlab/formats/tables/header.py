"""What a reader expects of a table, and finding the table's header by that."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from embedlab.formats.tables.columns import Column, number
from embedlab.formats.tables.dialect import Row
from embedlab.formats.tables.roles import Role

MOST_HEADINGS = 5  # rows above the data

_NO_VALUE = re.compile(r"nan|-?inf(inity)?|n/?a|null|none|#.*|\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Schema:
    """What a reader declares of the tables that it reads."""

    roles: Sequence[Role]
    has_texts: bool = False  # whether a cell may hold a whole text, so that spaces are no separator
    least_names: int = 1  # roles that a header must name, since data may have a word that is such a name
    is_heading: Callable[[Sequence[str], Sequence[Column]], bool] = lambda cells, below: False
    """Whether a first row without known names is unlike the columns below it, and so is no data."""
    is_ragged: bool = False  # whether rows, the header too, may lack their last cells


def columns_of(rows: Sequence[Row], width: int, header: Sequence[str] = ()) -> list[Column]:
    """The columns of the rows that have the width, named by the cells of the header if there is one."""
    full = [row.cells for row in rows if len(row.cells) == width]
    names = [cell.lower().lstrip("#") or cell for cell in header] + [""] * width
    return [Column(at, names[at] if header else None, [cells[at] for cells in full]) for at in range(width)]


def named_header(rows: Sequence[Row], width: int, schema: Schema) -> Row | None:
    """The row near the top that has the roles' names, known or given. `width` is that of most rows."""
    rows = [row for row in rows if row.cells]
    if not schema.has_texts:
        rows = [row for row in rows if not row.text.startswith("# ")]
    found = []
    is_below_data = False
    for place, row in enumerate(rows[: MOST_HEADINGS + 1]):
        if _has_names(row, rows[place + 1 :], schema, is_below_data):
            if len(row.cells) == width and (width > 1 or not place):
                return row
            if not place or not schema.has_texts:
                found.append(row)
        if len(row.cells) == width and all(row.cells) and not row.text.startswith("#"):
            is_below_data = True
    return found[0] if found else None


def unnamed_headings(rows: Sequence[Row], width: int, separator: str, schema: Schema) -> list[Row]:
    """The rows at the top that are no data, going by their content: any titles, and then any header."""
    rows = [row for row in rows if row.cells and (schema.has_texts or not row.text.startswith("# "))]
    headings = []
    for place, row in enumerate(rows[:-1][:MOST_HEADINGS]):
        # Editors strip a row's last tabs.
        is_short = len(row.cells) < width and (separator != "\t" or len(row.cells) == 1)
        is_a_title = schema.has_texts and is_short
        if not (is_a_title or schema.is_heading(row.cells, columns_of(rows[place + 1 :], width))):
            break
        headings.append(row)
        if schema.has_texts and spans_table(row.cells, width):
            break  # short texts could pass for headings, one after another
    return headings


def spans_table(cells: Sequence[str], width: int) -> bool:
    """Whether a row is no title, which is narrower than the table or fills only one cell."""
    return len(cells) == width and sum(map(bool, cells)) >= min(width, 2)


def heads_numbers(cells: Sequence[str], below: Sequence[Column]) -> bool:
    """An `is_heading` for a table with numbers: whether the row has words or nothing in their place."""
    numeric = [column.index for column in below if column.is_numeric]
    values = [cell for at, cell in enumerate(cells) if at in numeric]
    numbers = [value for value in map(number, values) if value is not None]
    has_word = any(number(value) is None and not _NO_VALUE.fullmatch(value) for value in values)
    if numbers:  # a header may number its raters
        return has_word and len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))
    is_filled = spans_table(cells, len(below)) and all(cell or at in numeric for at, cell in enumerate(cells))
    return bool(numeric) and (has_word or not is_filled)


def _has_names(row: Row, below: Sequence[Row], schema: Schema, is_below_data: bool) -> bool:
    """Whether the row has the roles' names, and not just a word of the data that is spelt like one."""
    columns = columns_of([], len(row.cells), row.cells)
    given = {role.given.lower() for role in schema.roles if isinstance(role.given, str)}
    by_role = [
        [column for column in columns if any(map(column.is_named, [*role.names, *role.hints]))]
        for role in schema.roles
    ]
    set_by_user = [column for column in columns if column.name in given]
    if sum(map(bool, by_role)) < schema.least_names and not set_by_user:
        return False
    if not schema.has_texts:
        return not is_below_data

    def recurs(column: Column) -> bool:  # as the label `question` would
        at = slice(column.index, column.index + 1)
        return any(other.cells[at] == row.cells[at] and other.cells != row.cells for other in below)

    known, *others = set(set_by_user).union(*by_role)
    if others or len(columns) == 1:
        return True
    is_a_best_name = any(known.is_named(role.names[0]) for role in schema.roles if role.names)
    return not recurs(known) and (not is_below_data or is_a_best_name or known in set_by_user)
