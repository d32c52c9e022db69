"""Which rows of a task get a rank. Word tasks leave out the items that an embedding lacks."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from embedlab.results.grid import Cell, Column, Row
from embedlab.results.statistics import Difference, Sampler, scored_share
from embedlab.tasks.outcomes import Mask

_OF_THE_BENCHMARK = 0.02
_FEWEST_ITEMS = 20  # or half of a smaller benchmark
_OF_THE_WIDER = 0.2  # of the items of whichever of two rows covers more

Pairs = dict[tuple[Row, Row], Difference]


def comparable(scored: Sequence[Row], column: Column) -> tuple[list[Row], Pairs]:
    """Rows of which every two can be compared, and their differences.

    Of two that cannot, the one that covers fewer items goes, and both if they cover as many.
    """
    cells = {row: row.cells[column] for row in scored}
    shares = {row: scored_share(cell.replicates) for row, cell in cells.items()}
    items = {row: covered for row, cell in cells.items() if (covered := _items(cell)) is not None}
    rows = [
        row for row in scored if (_enough(items[row]) if row in items else shares[row] >= _OF_THE_BENCHMARK)
    ]
    if rows[1:] and any(shares[row] < 1 for row in rows):  # it then matters which items a row has
        rows = [row for row in rows if row in items]

    sampler, pairs, dropped = Sampler(), {}, set[Row]()
    for one, other in combinations(rows, 2):
        enough = one not in items or other not in items or _share_enough(items[one], items[other])
        if enough and (difference := sampler.compare(cells[one].replicates, cells[other].replicates)):
            pairs[one, other] = difference
        else:
            dropped |= {row for row in (one, other) if shares[row] == min(shares[one], shares[other])}
    kept = {pair: difference for pair, difference in pairs.items() if dropped.isdisjoint(pair)}
    return [row for row in rows if row not in dropped], kept


def _items(cell: Cell) -> Mask | None:
    """Those that all its runs cover. None without their evidence."""
    covered = [run.outcomes.covered for run in cell.runs if run.outcomes]
    if len(covered) < len(cell.runs) or len(set(map(len, covered))) > 1:
        return None
    return np.asarray(np.logical_and.reduce(covered))


def _enough(items: Mask) -> bool:
    return bool(items.sum() >= max(_OF_THE_BENCHMARK * len(items), min(_FEWEST_ITEMS, len(items) / 2)))


def _share_enough(one: Mask, other: Mask) -> bool:
    if len(one) != len(other):
        return bool(one.all() and other.all())
    return _enough(both := one & other) and bool(both.sum() >= _OF_THE_WIDER * max(one.sum(), other.sum()))
