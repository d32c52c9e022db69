"""Who beats whom on each task, and over all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from embedlab.results.comparable import Differences, comparable
from embedlab.results.grid import Column, Grid, Row, by_task
from embedlab.results.statistics import TIE, Difference, holm, scored_share


class Gain(NamedTuple):
    """A combination's lead over the source that it leads by least."""

    source: Row
    difference: Difference
    significant: bool  # whether it leads every source significantly


@dataclass(frozen=True)
class Ranking:
    """One task's rows, best first. All their pairs are one family for Holm's correction."""

    rows: list[Row]
    differences: Differences  # of every two ranked rows, in both orders
    unranked: list[Row]  # rows with a score, but on items that do not bear comparison
    lacks_evidence: bool  # whether some of those are unranked because their items are not known

    @classmethod
    def of(cls, scored: Sequence[Row], column: Column) -> "Ranking":
        """The rows ordered by wins on shared items, so that leaving out hard items is no way to be first."""
        rows, differences = comparable(scored, column)
        tested = {pair: found.p for pair, found in differences.items() if found.p is not None}
        for pair, adjusted in zip(tested, holm(list(tested.values())), strict=True):
            differences[pair] = differences[pair]._replace(adjusted=adjusted)
        differences |= {(other, one): found.reversed() for (one, other), found in differences.items()}
        unranked = [row for row in scored if row not in rows]
        lacks_evidence = any(not run.outcomes for row in unranked for run in row.cells[column].runs)
        ranking = cls(list(rows), differences, unranked, lacks_evidence)
        shares = {row: scored_share(row.cells[column].replicates) for row in rows}
        ranking.rows.sort(key=lambda row: (ranking.rank(row, rows), -shares[row], -(row.score(column) or 0)))
        return ranking

    def rank(self, row: Row, among: Sequence[Row]) -> float:
        """The row's rank among those rows, counted from 1. Equal rows share their places."""
        leads = [self.differences[row, other].points for other in among if other is not row]
        losses = sum(lead <= -TIE for lead in leads)
        ties = sum(abs(lead) < TIE for lead in leads)
        return 1 + losses + ties / 2

    def above(self, one: Row, other: Row) -> bool:
        """Whether `one` is significantly above `other`."""
        return self.differences.get((one, other), Difference(0)).is_win

    def behind(self, row: Row) -> Difference:
        """The first row's lead over this row."""
        return self.differences.get((self.rows[0], row), Difference(0))

    def is_at_the_top(self, row: Row) -> bool:
        """Whether the row is the first, or was tested against the first and is not significantly below it."""
        return row in (*self.rows[:1], *self.ahead, *self.level)

    @property
    def level(self) -> list[Row]:
        """The rows that were tested against the first, and are not significantly different from it."""
        return [row for row in self.rows[1:] if row not in self.untested and not self.behind(row).significant]

    @property
    def ahead(self) -> list[Row]:
        """The rows that are significantly above the first, which can happen where coverage differs."""
        return [row for row in self.rows[1:] if self.above(row, self.rows[0])]

    @property
    def beaten(self) -> list[Row]:
        """The rows that are significantly below the first."""
        return [row for row in self.rows[1:] if self.above(self.rows[0], row)]

    @property
    def untested(self) -> list[Row]:
        """The rows that could not be tested against the first."""
        return [row for row in self.rows[1:] if self.behind(row).p is None]


@dataclass(frozen=True)
class Standings:
    """The rankings of a grid's rows, from which every table and verdict is made."""

    grid: Grid

    @cached_property
    def rankings(self) -> dict[Column, Ranking]:
        """The ranking of each column in which anything has a score. A teacher is ranked only if alone."""
        rankings = {}
        for column in self.grid.columns:
            if scored := self.grid.scored(column):
                contestants = [row for row in scored if not row.is_teacher]
                rankings[column] = Ranking.of(contestants or scored, column)
        return rankings

    @cached_property
    def contested(self) -> list[Column]:
        """The columns in which some row other than random vectors has a rank."""
        return [
            column
            for column, ranking in self.rankings.items()
            if not all(row.is_random for row in ranking.rows)
        ]

    @cached_property
    def tasks(self) -> list[list[Column]]:
        """The contested columns, grouped by task and data set."""
        return by_task(self.contested)

    @cached_property
    def mean_ranks(self) -> dict[Row, float]:
        """The mean rank of each row that has a rank on every task: best first, and of equals the smaller."""
        if not self.contested:
            return {}
        rankings = [self.rankings[column] for column in self.contested]
        rows = [row for row in self.grid.rows if all(row in ranking.rows for ranking in rankings)]

        def rank_on(task: list[Column], row: Row) -> float:
            return fmean(self.rankings[column].rank(row, rows) for column in task)

        ranks = {row: fmean(rank_on(task, row) for task in self.tasks) for row in rows}
        return {row: ranks[row] for row in sorted(rows, key=lambda row: (ranks[row], row.dim))}

    def gain(self, row: Row, column: Column) -> Gain | None:
        """A combination's gain over its sources, or None unless it and all of them have a rank."""
        if row.score(column) is None:
            return None
        ranking = self.rankings[column]
        sources = self.grid.sources(row, column)
        if not sources or not {row, *sources} <= set(ranking.rows):
            return None
        closest = min(sources, key=lambda source: ranking.differences[row, source].points)
        is_significant = all(ranking.above(row, source) for source in sources)
        return Gain(closest, ranking.differences[row, closest], is_significant)
