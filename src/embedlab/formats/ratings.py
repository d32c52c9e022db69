"""Which of several columns of numbers is the rating of a pair."""

import re
from collections.abc import Sequence
from statistics import fmean

from embedlab.errors import EmbedlabError
from embedlab.formats.table import Row, number, shown
from embedlab.system import progress

_MEAN = re.compile("mean|average|avg|gold|median|overall|consensus")
_RATING = re.compile("sim|relatedness|score|rating")
_NO_RATING = re.compile(r"(?<![a-z])(sd|std|stdev|var|variance|n|count|freq\w*|conc\w*|time)(?![a-z])")
_RATER = re.compile("rater|annotator|judge|subject|worker|participant")
_ROWS_TO_JUDGE = 200


def rating_column(
    source: object, rows: Sequence[Row], after: Sequence[int], numeric: Sequence[int], names: Sequence[str]
) -> int:
    """The mean of raters, or else the one headed like a rating, or else the first `after` the words."""
    heading = {column: "".join(names[column : column + 1]) for column in (*after, *numeric)}
    fitting = [column for column in heading if not _NO_RATING.search(heading[column])]
    values = [row.cells for row in rows[:_ROWS_TO_JUDGE] if len(row.cells) > max(heading)]
    means = [column for column in fitting if _MEAN.search(heading[column])]
    means = means or [column for column in after if _is_mean(values, column, after)]
    rated = [column for column in fitting if _RATING.search(heading[column])]
    chosen, *others = means or rated or after

    def stem(column: int) -> str:
        return re.sub(r"[\W_]*(\d+|(?<![a-z])[a-z])\W*$", "", heading[column])

    alike = [column for column in others if stem(column) == stem(chosen)]
    if names:
        raters = bool(alike or (others and _RATER.search(heading[chosen])))
    else:  # whole numbers on one short scale
        scale = {number(cells[column]) for cells in values for column in after}
        raters = len(alike) > 1 and len(values) > 2 and scale <= set(range(11))
    if raters and not means:
        raise EmbedlabError(
            f"{source} has the ratings of several raters and no mean, as in {shown(rows)}: add a column "
            "headed mean, or choose one with task.rating_column."
        )
    if others:
        progress.warn(
            f"{source} has several columns of numbers, and column {chosen + 1} is taken for the ratings: "
            "task.rating_column names another."
        )
    return chosen


def _is_mean(rows: Sequence[Sequence[str]], column: int, columns: Sequence[int]) -> bool:
    """Of all the columns before it, or of all after it, to the digits that it has."""

    def fits(raters: Sequence[int]) -> bool:
        found = []
        for cells in rows:
            given = [value for rater in raters if (value := number(cells[rater])) is not None]
            if given and (mean := number(cells[column])) is not None:
                digits = max(len(re.sub(r"^[^.,]*.?", "", cells[column])), 1)
                found.append((abs(fmean(given) - mean) <= 0.51 * 10.0 ** -min(digits, 6), len(set(given))))
        return sum(distinct > 1 for _, distinct in found) > 1 and all(near for near, _ in found[1:])

    place = columns.index(column)
    return any(len(side) > 1 and fits(side) for side in (columns[:place], columns[place + 1 :]))
