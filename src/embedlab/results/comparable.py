"""Which rows of a task get a rank. Word tasks leave out the items that an embedding lacks."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from embedlab.results.grid import Cell, Column, Row
from embedlab.results.statistics import Difference, Sampler, scored_share
from embedlab.tasks.outcomes import Mask

_LEAST_SHARE = 0.02  # of a benchmark's items
_FEWEST_ITEMS = 20  # or half of a smaller benchmark
_LEAST_OVERLAP = 0.2  # of the items of whichever of two rows covers more

Differences = dict[tuple[Row, Row], Difference]


def comparable(scored: Sequence[Row], column: Column) -> tuple[list[Row], Differences]:
    """The rows of which every two can be compared, and the difference of each such pair.

    Of two rows that cannot be compared, the one that covers fewer items goes, or both if they cover as many.
    """
    cells = {row: row.cells[column] for row in scored}
    shares = {row: scored_share(cell.replicates) for row, cell in cells.items()}
    items = {row: _covered_items(cell) for row, cell in cells.items()}
    rows = [row for row in scored if _covers_enough(items[row], shares[row])]
    if len(rows) > 1 and any(shares[row] < 1 for row in rows):  # it then matters which items a row has
        rows = [row for row in rows if items[row] is not None]

    sampler = Sampler()
    differences: Differences = {}
    dropped: set[Row] = set()
    for one, other in combinations(rows, 2):
        difference = None
        if _overlap_enough(items[one], items[other]):
            difference = sampler.compare(cells[one].replicates, cells[other].replicates)
        if difference:
            differences[one, other] = difference
        else:
            dropped |= {row for row in (one, other) if shares[row] == min(shares[one], shares[other])}
    kept = {pair: difference for pair, difference in differences.items() if dropped.isdisjoint(pair)}
    return [row for row in rows if row not in dropped], kept


def _covered_items(cell: Cell) -> Mask | None:
    """The items that all of the cell's runs cover, or None if some run lacks its evidence."""
    covered = [run.outcomes.covered for run in cell.runs if run.outcomes]
    if len(covered) < len(cell.runs) or len(set(map(len, covered))) > 1:
        return None
    return np.asarray(np.logical_and.reduce(covered))


def _covers_enough(items: Mask | None, share: float) -> bool:
    return share >= _LEAST_SHARE if items is None else _are_enough(items)


def _are_enough(items: Mask) -> bool:
    return bool(items.sum() >= max(_LEAST_SHARE * len(items), min(_FEWEST_ITEMS, len(items) / 2)))


def _overlap_enough(one: Mask | None, other: Mask | None) -> bool:
    """Whether two rows share enough items. Where those are not known, the rows' whole scores will do."""
    if one is None or other is None:
        return True
    if len(one) != len(other):
        return bool(one.all() and other.all())
    both = one & other
    return _are_enough(both) and bool(both.sum() >= _LEAST_OVERLAP * max(one.sum(), other.sum()))
