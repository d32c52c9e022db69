"""Tables whose cells are in single quotes, as Weka and SQL dumps write them, rewritten with double ones."""

import re

from embedlab.formats.source import MAX_RECORD
from embedlab.formats.table import Dialect, evenness

_LINES_TO_JUDGE = 200


def single_quoted(start: str) -> str | None:
    """The separator of a table that begins so, if single quotes quote its cells and are no part of them."""
    lines = [line for line in start.split("\n") if line.strip()][:_LINES_TO_JUDGE]
    even = {}
    for separator in "\t,;|":
        rewritten = double_quoted("\n".join(lines), separator).split("\n")
        if changed := sum(new != old for new, old in zip(rewritten, lines, strict=True)):
            before, after = (_even_lines(some, separator) for some in (lines, rewritten))
            if 2 * after > len(lines) and (after > before or (after == before and 2 * changed > len(lines))):
                even[separator] = after
    return max(even, key=even.__getitem__, default=None)


def double_quoted(text: str, separator: str) -> str:
    """A quote inside a cell may be doubled, escaped with a backslash, or left as it is."""
    start, end = f"(?:^|(?<=[{separator}]))", f" *(?:[{separator}]|$)"
    in_double_quotes = rf'"(?:[^"]|"")*+"(?={end})'
    in_single_quotes = rf"'((?:[^'\\]|\\.|''|'(?!{end}))*+)'(?={end})"

    def rewritten(cell: re.Match[str]) -> str:
        if cell[1] is None:
            return cell[0]
        return '"' + re.sub(r"['\\](['\\])", r"\1", cell[1]).replace('"', '""') + '"'

    return re.sub(f"{start} *(?:{in_double_quotes}|{in_single_quotes})", rewritten, text, flags=re.MULTILINE)


def _even_lines(lines: list[str], separator: str) -> int:
    numbered = list(enumerate(lines, 1))
    return max(evenness(numbered, Dialect(separator, quoted, MAX_RECORD), 2)[0] for quoted in (False, True))
