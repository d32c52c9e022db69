"""Rows that cover other items of a benchmark."""

from dataclasses import replace

import numpy as np
import pytest

from embedlab.report import plots, tables, verdict
from embedlab.report.overview import overview
from embedlab.report.page import page
from embedlab.results.runs import Run
from embedlab.results.sweeps import SweepResults
from embedlab.tasks.outcomes import Pairs
from tests.made_up import scored, standings, tagged

RATINGS = np.arange(1000.0)


def covering(name, items, noise, task="men", **options):
    cosines = np.full(1000, np.nan)
    cosines[items] = (RATINGS + noise * np.random.default_rng(0).normal(size=1000))[items]
    return scored(name, Pairs(RATINGS, cosines), task, **options)


def places(own):
    return {record["name"]: record["place"] for record in tables.leaderboard(own)}


@pytest.fixture(scope="module")
def wide():
    noises = {"good": 200, "poor": 600}
    return [covering(n, np.s_[:], noise, task) for task in ("men", "rw") for n, noise in noises.items()]


@pytest.mark.parametrize("step", [100, 10])
def test_a_row_that_covers_little_gets_no_rank_and_changes_no_other(wide, step):
    runs = [*(covering("tiny", np.s_[::step], 1, task) for task in ("men", "rw")), *wide]
    own, without = standings(*runs), standings(*wide)
    assert places(own) == {"tiny": None, "good": 1, "poor": 2}
    assert str(verdict.by_task(own)[0]) == (
        f"{verdict.by_task(without)[0]} Not ranked, for too few shared items: tiny (covers {100 // step}%)."
    )
    assert {row.name: rank for row, rank in own.mean_ranks.items()} == {"good": 1, "poor": 2}
    assert str(verdict.all_rounder(own)).endswith("Left out, for a missing rank: tiny.")
    pairs = list(tables.comparisons(own))
    assert pairs[0] == next(tables.comparisons(without)) and pairs[1]["difference"] is None
    good, poor, tiny = (line.marks[0] for line in overview(own).lines)
    assert (tiny, good.length, poor.length) == (("(100.0)", "unranked", 0), 100, 6)
    bar = plots.intervals(*next(iter(own.rankings.items()))).bars[-1]
    assert (bar.name, bar.places) == ("tiny", None) and ">not ranked<" in page(SweepResults(runs), own)


@pytest.mark.parametrize("items", [(np.s_[:500], np.s_[500:]), (np.s_[::100], np.s_[::100])])
def test_without_enough_shared_items_nothing_comes_first(items):
    runs = [covering("a", items[0], 1), covering("b", items[1], 500)]
    own = standings(*runs)
    assert places(own) == {"a": None, "b": None}
    assert "No embedding has a rank. Not ranked" in page(SweepResults(runs), own)


def test_a_combination_of_few_items_gains_nothing(wide):
    own = standings(*wide[:2], covering("mix", np.s_[::100], 1, of=["good", "poor"]))
    assert [record["gain"] for record in tables.leaderboard(own)] == [None] * 3


def test_the_overview_goes_by_the_shared_items():
    whole = Pairs(RATINGS, np.where(RATINGS < 500, RATINGS, -RATINGS))
    own = standings(scored("whole", whole, "men"), covering("easy", np.s_[:500], 50))
    assert [(line.name, line.marks[0].length) for line in overview(own).lines] == [
        ("whole", 100),
        ("easy", 6),
    ]


def test_whole_scores_are_not_compared_when_their_items_are_unknown(wide):
    own = standings(Run(covering("old", np.s_[:900], 1).result), *wide[:2])
    assert places(own) == {"old": None, "good": 1, "poor": 2}


def test_a_tagger_is_ranked_whatever_its_coverage_and_nan_is_no_score():
    rare, other = scored("rare", tagged(9, 1), coverage=0.01), scored("other", tagged(5, 5))
    nan = replace(other, result=replace(other.result, embedding="nan", score=float("nan")))
    assert places(standings(nan, rare, other)) == {"nan": None, "rare": 1, "other": 2}
