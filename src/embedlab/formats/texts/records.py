"""What the readers of texts share: a limit on their size, and leaving out the rows that do not count."""

from collections.abc import Callable, Sequence
from itertools import compress

from embedlab.errors import EmbedlabError
from embedlab.formats.json_records import accepted
from embedlab.formats.source import InputFile, check_size
from embedlab.formats.tables.dialect import Row
from embedlab.formats.tables.ragged import some_lines
from embedlab.formats.tables.read import Table
from embedlab.system import progress

MAX_LINES, MAX_CHARACTERS = 5_000_000, 1_000_000_000


def check_fit(sources: Sequence[InputFile]) -> None:
    """Raise an error if the files of a task are too large to hold in memory."""
    check_size(sources, "the task's texts", lines=MAX_LINES, characters=MAX_CHARACTERS)


def without_rejected(table: Table) -> list[Row]:
    """The rows, without those that Prodigy's column `answer` marks as rejected or ignored."""
    answers = table.named("answer")
    if not answers:
        return table.rows
    counts = accepted(table.source, [(row.line, row.cells[answers[0].index]) for row in table.rows])
    return list(compress(table.rows, counts))


def without_empty(
    source: InputFile, rows: Sequence[Row], what: str, cell_of: Callable[[Row], str]
) -> list[Row]:
    """The rows whose `cell_of` is not blank. A warning names the others, and calls that cell `what`."""
    kept, empty = [], []
    for row in rows:
        if cell_of(row).strip():
            kept.append(row)
        else:
            empty.append(row.line)
    if not kept:
        raise EmbedlabError(f"Every row of {source} has an empty {what}.")
    if empty:
        progress.warn(f"{source}, {some_lines(empty)}: left out, for an empty {what}.")
    return kept


def some(items: Sequence[object]) -> str:
    """The first few items, for a message."""
    shown = ", ".join(repr(item[:60] if isinstance(item, str) else item) for item in items[:3])
    return f"{shown} and {len(items) - 3:,} more" if len(items) > 3 else shown
