"""Word benchmarks: pairs with a rating, and analogy questions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.ratings import rating_column as usual_rating_column
from embedlab.formats.source import InputFile, check_size
from embedlab.formats.table import MOST_HEADINGS, Row, chosen_column, number, read_table, usual_width
from embedlab.system import progress

MAX_LINES, MAX_CHARACTERS = 1_000_000, 100_000_000

_WORD_HEADING = re.compile(r"(word|w|term|item)[ _.]?([1-4a-d])|first|second|target|answer", re.IGNORECASE)
_PART_OF_SPEECH = re.compile(r".+-[nvjar]")
_NO_VALUE = re.compile(r"nan|-?inf(inity)?|n/?a|null|none|#.*|\W*", re.IGNORECASE)


class Pair(NamedTuple):
    first: str
    second: str
    rating: float


class Question(NamedTuple):
    """`a` is to `b` as `c` is to `answer`."""

    a: str
    b: str
    c: str
    answer: str
    section: str


def read_pairs(source: InputFile, rating_column: int | str | None = None) -> list[Pair]:
    """Two words and a rating. `#` starts a comment."""
    rows = _data(source, 3, "word pairs")
    width = usual_width(rows)
    full = [row.cells for row in rows if len(row.cells) == width]
    numeric = [
        2 * sum(number(cells[column]) is not None for cells in full) >= len(full) for column in range(width)
    ]
    # The words may follow a row number or the rating, and a header may place them anywhere.
    first = int(width > 2 and numeric[0] and not numeric[1] and (width > 3 or not numeric[2]))
    places = _named_words(rows, 2) or [first, first + 1]
    after = range(max(places) + 1, width) or reversed(range(min(places)))  # or before, if the words come last
    headings = [row for row in rows[:MOST_HEADINGS] if len(row.cells) == width]
    unnumbered = (row for row in headings if all(number(cell) is None for cell in row.cells))
    header = next(filter(_is_header, headings), None) or next(unnumbered, None)
    names = [cell.lower() for cell in header.cells] if header else []
    column = chosen_column(source, "task.rating_column", rating_column, names, width)
    if column is None:
        candidates = [column for column in after if numeric[column]] or [max(places) + 1]
        others = [column for column in range(width) if numeric[column] and column not in places]
        column = usual_rating_column(source, rows, candidates, others, names)

    def cell(row: Row, place: int) -> str:
        return row.cells[place] if place < len(row.cells) else ""

    def is_data(index: int, row: Row) -> bool:
        """Two words are a pair, even without a rating, if they follow a header or the rating is missing."""
        lacking = _NO_VALUE.fullmatch(cell(row, column)) or any(map(_is_header, rows[:index]))
        words = len(row.cells) == width and all(cell(row, place) for place in places)
        return not _is_header(row) and (number(cell(row, column)) is not None or bool(lacking and words))

    start = next((index for index, row in enumerate(rows[: MOST_HEADINGS + 1]) if is_data(index, row)), 0)
    _pass_over(source, rows[:start])
    pairs = []
    for row in rows[start:]:
        words = [cell(row, place) for place in places]
        if column >= len(row.cells) or not all(words):
            raise FormatError(source, row.line, "two words and a rating were expected")
        if (value := number(row.cells[column])) is None:
            raise FormatError(source, row.line, f"the rating {row.cells[column]!r} is not a number")
        if any(row.cells[width:]):
            raise FormatError(source, row.line, f"{len(row.cells)} columns, but most lines have {width}")
        pairs.append(Pair(words[0], words[1], value))
    if all(_PART_OF_SPEECH.fullmatch(word) for pair in pairs for word in pair[:2]):  # as in MEN's lemma form
        return [Pair(pair.first[:-2], pair.second[:-2], pair.rating) for pair in pairs]
    return pairs


def read_questions(source: InputFile) -> list[Question]:
    """Four words a line. A line such as `: family` starts a section, as may a column before the words."""
    rows = _data(source, 4, "analogy questions")
    header = next((index for index, row in enumerate(rows[:MOST_HEADINGS]) if _is_header(row)), -1)
    places, width = _named_words(rows, 4) or range(4), len(rows[header].cells) if header >= 0 else 4
    first = min(places)
    _pass_over(source, rows[: header + 1])
    questions, section = [], ""
    for row in rows[header + 1 :]:
        cells = row.cells
        if cells[0].startswith(":"):
            section = " ".join(filter(None, cells))[1:].strip()
            continue
        words = [cells[place] for place in places if place < len(cells) and cells[place]]
        if len(words) < 4 or any(cells[width:]):
            raise FormatError(
                source, row.line, f"an analogy has 4 words, not {sum(map(bool, cells[first:]))}"
            )
        named = first and number(cells[first - 1]) is None
        questions.append(
            Question(words[0], words[1], words[2], words[3], cells[first - 1] if named else section)
        )
    if not questions:
        raise EmbedlabError(f"{source} holds no analogy questions.")
    return questions


def _data(source: InputFile, least: int, what: str) -> list[Row]:
    check_size([source], "the benchmark", lines=MAX_LINES, characters=MAX_CHARACTERS)
    rows = [row for row in read_table(source, least) if row.cells]
    # "# Word 1" is a comment, but "#tag" may be a word.
    width = usual_width([row for row in rows if not row.cells[0].startswith("#")] or rows)
    rows = [row for row in rows if not _is_comment(row, width)]
    if not rows:
        raise EmbedlabError(f"{source} holds no {what}.")
    return rows


def _is_comment(row: Row, width: int) -> bool:
    first = row.cells[0]
    is_word = re.fullmatch(r"#\w\S*", first) and len(row.cells) == width and not _is_header(row)
    return first.startswith("#") and not is_word


def _is_header(row: Row) -> bool:
    names = [cell.lstrip("# ") for cell in row.cells]
    return sum(bool(re.fullmatch(r"(?i)(word|w|term|item)[ _.]?[1-4a-d]", name)) for name in names) > 1 or [
        name.lower() for name in names[:4]
    ] == list("abcd")


def _named_words(rows: Sequence[Row], count: int) -> list[int] | None:
    """The columns of the words, if a header names that many, in the order of their numbers or letters."""
    for row in filter(_is_header, rows[:MOST_HEADINGS]):
        named = {
            index: match for index, cell in enumerate(row.cells) if (match := _WORD_HEADING.fullmatch(cell))
        }
        if len(named) == count:
            return sorted(named, key=lambda index: (named[index][2] or "z").lower())
        if named and min(named) + count <= len(row.cells):
            return list(range(min(named), min(named) + count))
    return None


def _pass_over(source: InputFile, headings: Sequence[Row]) -> None:
    """One that is not plainly a header could be a faulty first item."""
    if headings and not any(map(_WORD_HEADING.fullmatch, headings[-1].cells)):
        progress.warn(f"{source}, line {headings[-1].line}: {headings[-1].text!r} is taken for a header.")
