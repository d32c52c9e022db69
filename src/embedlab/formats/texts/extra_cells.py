"""Rows with more cells than their table: a note after the last column, or a text that its separator cut."""

from collections.abc import Callable, Sequence

from embedlab.formats.table import Row, number
from embedlab.formats.text_columns import text_columns

_ROWS_TO_JUDGE = 10_000

Fits = Callable[[str], bool]


def first_cut_row(rows: Sequence[Row], width: int, separator: str) -> Row | None:
    """The first row whose extra cells may be part of a text. Those of the others can be passed over.

    A column of numbers or of labels shows where a row's cells belong. After a text only a tab is trusted,
    since texts are full of commas.
    """
    regular = [row for row in rows if len(row.cells) == width][:_ROWS_TO_JUDGE]
    # Every row may end in a separator, and then the columns after the last are empty.
    last = next((at for at in reversed(range(width)) if any(row.cells[at] for row in regular)), width - 1)
    longer = [row for row in rows if len(row.cells) > width and any(row.cells[last + 1 :])]
    if not (longer and regular):
        return next(iter(longer), None)
    columns = enumerate(zip(*(row.cells[: last + 1] for row in regular), strict=True))
    known = {at: fits for at, cells in columns if (fits := _test_of(cells))}
    ends_in_text = separator == "\t" and last in text_columns(regular, width)

    def is_whole(cells: list[str]) -> bool:
        extra = max(at for at, cell in enumerate(cells) if cell) - last
        if any(fits(cells[at + extra]) and not fits(cells[at]) for at, fits in known.items()):
            return False
        if last in known:
            return known[last](cells[last]) and not known[last](cells[last + extra])
        return ends_in_text

    return next((row for row in longer if not is_whole(row.cells)), None)


def _test_of(cells: Sequence[str]) -> Fits | None:
    """Whether a cell could belong to a column of numbers, or of values that recur. None for other columns."""
    if all(number(cell) is not None for cell in cells):
        return lambda cell: number(cell) is not None
    values = set(cells)
    return values.__contains__ if 2 * len(values) <= len(cells) else None
