"""Word benchmarks: pairs with a rating, and analogy questions."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from statistics import fmean
from typing import NamedTuple

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import InputFile, check_size
from embedlab.formats.tables.columns import Column, number
from embedlab.formats.tables.dialect import Row
from embedlab.formats.tables.header import Schema, heads_numbers
from embedlab.formats.tables.read import load_table, stream_table
from embedlab.formats.tables.roles import Chosen, Given, Role, choose, next_column

MAX_LINES, MAX_CHARACTERS = 1_000_000, 100_000_000

_WORD = "(word|w|term|item)[ _.]?"
_MEAN = ".*(mean|average|avg|gold|median|overall|consensus).*"
_RATING = ".*(sim|relatedness|score|rating).*"
_NO_RATING = r".*(?<![a-z])(sd|std|stdev|var|variance|n|count|freq\w*|conc\w*|time)(?![a-z]).*"
_RATER = ".*(rater|annotator|judge|subject|worker|participant).*"
_PART_OF_SPEECH = re.compile(r".+-[nvjar]")
_ROWS_TO_JUDGE = 200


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


def read_pairs(source: InputFile, rating_column: Given = None) -> list[Pair]:
    """The pairs of a table with two words and a rating in each row. `#` starts a comment."""
    check_size([source], "the benchmark", lines=MAX_LINES, characters=MAX_CHARACTERS)
    roles = [
        Role("the first word", names=[f"{_WORD}[1a]"], by_content=_first_word, advice="head it word1"),
        Role("the second word", names=[f"{_WORD}[2b]"], by_content=_second_word, advice="head it word2"),
        Role(
            "the rating",
            "task.rating_column",
            rating_column,
            hints=[_MEAN, _RATING],
            by_content=_ratings,
            prefer=_first_unless_raters,
            advice="if there are several raters, add a column headed mean",
        ),
    ]
    table = load_table(source, Schema(roles, least_names=2, is_heading=heads_numbers, is_ragged=True))
    columns = choose(source, table.columns, roles)

    def is_units(row: Row) -> bool:
        """Whether the row has no words and no rating, as one of units below the header has."""
        first, second, rating = (row.cells[column.index] for column in columns)
        return not (first or second) and number(rating) is None

    pairs = []
    for row in dropwhile(is_units, table.rows):
        first, second, rating = (row.cells[column.index] for column in columns)
        if not (first and second and rating):
            raise FormatError(source, row.line, "two words and a rating were expected")
        if (value := number(rating)) is None:
            raise FormatError(source, row.line, f"the rating {rating!r} is not a number")
        pairs.append(Pair(first, second, value))
    if all(_PART_OF_SPEECH.fullmatch(word) for pair in pairs for word in pair[:2]):  # as in MEN's lemma form
        return [Pair(pair.first[:-2], pair.second[:-2], pair.rating) for pair in pairs]
    return pairs


def read_questions(source: InputFile) -> list[Question]:
    """The questions of a table of four words. A line such as `: family` names a section, as may a column."""
    check_size([source], "the benchmark", lines=MAX_LINES, characters=MAX_CHARACTERS)
    names = f"{_WORD}[1a]", f"{_WORD}[2b]", f"{_WORD}[3c]", f"{_WORD}[4d]|target|answer"
    roles = [
        Role(f"word {place}", names=[name], by_content=next_column, advice="an analogy has 4 words")
        for place, name in enumerate(names, 1)
    ]
    table = stream_table(source, Schema(roles, least_names=2))
    width = table.width if table.header else 4
    places = [column.index for column in choose(source, table.columns, roles)]
    first = min(places)
    questions, section = [], ""
    for line, cells, _ in table.without_comments():
        if cells[0].startswith(":"):
            section = " ".join(filter(None, cells))[1:].strip()
            continue
        words = [cells[place] for place in places if place < len(cells) and cells[place]]
        if len(words) < 4 or any(cells[width:]):
            raise FormatError(source, line, f"an analogy has 4 words, not {sum(map(bool, cells[first:]))}")
        has_section = first > 0 and number(cells[first - 1]) is None
        a, b, c, answer = words
        if [word.lower() for word in words] != list("abcd") or table.header:  # which is a header too
            questions.append(Question(a, b, c, answer, cells[first - 1] if has_section else section))
    if not questions:
        raise EmbedlabError(f"{source} holds no analogy questions.")
    return questions


def _first_word(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The first column, or the second if the first holds row numbers or the rating."""
    numeric = [column.is_numeric for column in columns]
    if numeric[:2] == [True, False] and (len(numeric) > 3 or numeric[2:] == [False]):
        return columns[1:2]
    return columns[:1]


def _second_word(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The column after the first word's. Under a header it is not numeric, and may come before."""
    words = [column for column in columns if column.name is None or not column.is_numeric] or columns
    return next_column(words, chosen) or words[:1]


def _ratings(columns: Sequence[Column], chosen: Chosen) -> Sequence[Column]:
    """The means of raters, or else the columns headed like a rating, or else the numbers beside the words."""
    last_word = max(column.index for column in chosen if column)
    beside = [column for column in columns if column.index > last_word] or columns[::-1]
    numeric = [column for column in beside if column.is_numeric]
    named = [
        column
        for column in dict.fromkeys([*numeric, *columns])
        if column.is_numeric and not column.is_named(_NO_RATING)
    ]
    return (
        [column for column in named if column.is_named(_MEAN)]
        or [column for column in numeric if _is_mean(column, numeric)]
        or [column for column in named if column.is_named(_RATING)]
        or numeric
        or beside[:1]
    )


def _first_unless_raters(columns: Sequence[Column]) -> Column | None:
    """The first of the columns, or None if they look like the ratings of several raters."""
    first = columns[0]
    if first.name is None:  # whole numbers on one short scale
        scale = {number(cell) for column in columns for cell in column.cells[:_ROWS_TO_JUDGE]}
        are_raters = len(columns) > 2 and len(first.cells) > 2 and scale <= set(range(11))
    else:  # names that differ in a last number or letter
        stems = [re.sub(r"[\W_]*(\d+|(?<![a-z])[a-z])\W*$", "", column.name or "") for column in columns]
        are_raters = (stems[0] in stems[1:] or first.is_named(_RATER)) and not first.is_named(_MEAN)
    return None if are_raters else first


def _is_mean(column: Column, columns: Sequence[Column]) -> bool:
    """Whether the column is the mean of all those before it or of all those after it, to its own digits."""

    def is_mean_of(raters: Sequence[Column]) -> bool:
        disagreements = 0
        for place, cell in enumerate(column.cells[:_ROWS_TO_JUDGE]):
            ratings = [value for rater in raters if (value := number(rater.cells[place])) is not None]
            if not ratings or (mean := number(cell)) is None:
                continue
            digits = min(max(len(re.sub(r"^[^.,]*.?", "", cell)), 1), 6)
            if abs(fmean(ratings) - mean) > 0.51 * 10.0**-digits:
                return False
            disagreements += len(set(ratings)) > 1
        return disagreements > 1

    place = columns.index(column)
    return is_mean_of(columns[:place]) or is_mean_of(columns[place + 1 :])
