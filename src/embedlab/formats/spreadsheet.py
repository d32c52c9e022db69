"""Writing CSV in which a user's text stays text, though a spreadsheet would take it for a formula."""

import csv
import io
import re
from collections.abc import Iterable

from embedlab.formats.tables.columns import number

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")  # noqa: RUF001


def as_csv(rows: Iterable[Iterable[str]], separator: str = ",") -> str:
    """The rows as lines of CSV."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def inert(cell: str) -> str:
    """The cell, after an apostrophe if it begins as a formula does. A plain number stays as it is."""
    return f"'{cell}" if FORMULA.match(cell) and number(cell.strip()) is None else cell
