"""Who beats whom on each task, and over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from embedlab.results.comparable import comparable
from embedlab.results.grid import Column, Grid, Row, by_task
from embedlab.results.result import CEILING
from embedlab.results.statistics import Difference, holm, scored_share


class Gain(NamedTuple):
    """Of a combination, over the source that it leads by least."""

    source: Row
    difference: Difference
    significant: bool  # over every source


@dataclass(frozen=True)
class Ranking:
    """One task's rows, best first. All their pairs are one family for Holm's correction."""

    rows: list[Row]
    differences: dict[tuple[Row, Row], Difference]
    unranked: list[Row]  # they have a score, but on items that do not bear comparison
    lacks_evidence: bool  # whether that is, for some, because their items are not known

    @classmethod
    def of(cls, scored: Sequence[Row], column: Column) -> "Ranking":
        """The order is by wins on shared items, so that leaving out hard items is no way to come first."""
        rows, pairs = comparable(scored, column)
        tested = {pair: difference.p for pair, difference in pairs.items() if difference.p is not None}
        for pair, adjusted in zip(tested, holm(list(tested.values())), strict=True):
            pairs[pair] = pairs[pair]._replace(adjusted=adjusted)
        pairs |= {(other, one): difference.reversed() for (one, other), difference in pairs.items()}
        unranked = [row for row in scored if row not in rows]
        blind = any(not run.outcomes for row in unranked for run in row.cells[column].runs)
        ranking = cls(list(rows), pairs, unranked, blind)
        shares = {row: scored_share(row.cells[column].replicates) for row in rows}
        ranking.rows.sort(key=lambda row: (ranking.rank(row, rows), -shares[row], -(row.score(column) or 0)))
        return ranking

    def rank(self, row: Row, among: Sequence[Row]) -> float:
        """From 1. Equals share their places."""
        gaps = [self.differences[row, other].points for other in among if other is not row]
        return 1 + sum(0.5 if abs(gap) < 1e-9 else gap < 0 for gap in gaps)

    def above(self, one: Row, other: Row) -> bool:
        """Significantly."""
        difference = self.differences.get((one, other), Difference(0))
        return difference.significant and difference.points > 0

    def behind(self, row: Row) -> Difference:
        """The best's lead over it."""
        return self.differences.get((self.rows[0], row), Difference(0))

    @property
    def level(self) -> list[Row]:
        """Those that were tested against the best, and are not significantly different from it."""
        return [row for row in self.rows[1:] if row not in self.untested and not self.behind(row).significant]

    @property
    def ahead(self) -> list[Row]:
        """Where coverage differs, one that is above fewer rows can still be above the first."""
        return [row for row in self.rows[1:] if self.above(row, self.rows[0])]

    @property
    def beaten(self) -> list[Row]:
        return [row for row in self.rows[1:] if self.above(self.rows[0], row)]

    @property
    def untested(self) -> list[Row]:
        return [row for row in self.rows[1:] if self.behind(row).p is None]


@dataclass(frozen=True)
class Standings:
    grid: Grid

    @cached_property
    def rankings(self) -> dict[Column, Ranking]:
        """For each column in which anything has a score. A teacher stands outside the contest."""
        scored = {column: self.grid.scored(column) for column in self.grid.columns}
        scored = {c: [row for row in rows if row.role != CEILING] or rows for c, rows in scored.items()}
        return {column: Ranking.of(rows, column) for column, rows in scored.items() if rows}

    @cached_property
    def contested(self) -> list[Column]:
        """The columns in which more than random vectors have a rank."""
        return [c for c, ranking in self.rankings.items() if not all(row.is_random for row in ranking.rows)]

    @cached_property
    def tasks(self) -> list[list[Column]]:
        return by_task(self.contested)

    @cached_property
    def mean_ranks(self) -> dict[Row, float]:
        """Of the rows that have a rank on every task, best first. Of equals, the smaller comes first."""
        rows = [row for row in self.grid.rows if all(row in self.rankings[c].rows for c in self.contested)]
        if not self.contested:
            return {}
        ranks = {
            row: fmean(fmean(self.rankings[c].rank(row, rows) for c in task) for task in self.tasks)
            for row in rows
        }
        return {row: ranks[row] for row in sorted(rows, key=lambda row: (ranks[row], row.dim))}

    def gain(self, row: Row, column: Column) -> Gain | None:
        """None unless it is a combination that has a rank, as all its sources do."""
        if row.score(column) is None or not (sources := self.grid.sources(row, column)):
            return None
        if not {row, *sources} <= set(self.rankings[column].rows):
            return None
        over = {source: self.rankings[column].differences[row, source] for source in sources}
        closest = min(over, key=lambda source: over[source].points)
        return Gain(
            closest, over[closest], all(self.rankings[column].above(row, source) for source in sources)
        )
