"""Seeded simulations, in which the truth is known, and checks against independent tools."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from embedlab.results.result import Result
from embedlab.results.runs import Run
from embedlab.results.statistics import Sampler, holm, summarise
from embedlab.tasks import intervals
from embedlab.tasks.outcomes import Outcomes, Pairs, Questions, Sentences
from tests.made_up import tagged

TRIALS = 400  # so a rate of 5% has a standard error of 1.1


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(intervals, "_RESAMPLES", 200)
    monkeypatch.setattr(intervals, "_AT_A_TIME", 200)


# Each world draws test items, and gives the systems that it is asked for by their skill. At 0, the true score
# is the second value. Items differ in how hard they are, which is what pairing is for.


def sentences(random):
    words, ease = random.integers(3, 25, 120), random.normal(size=120)

    def system(skill=0.0):
        right = random.binomial(words, stats.norm.cdf(1 + skill + ease / 2 + random.normal(size=120) / 4))
        return Sentences(np.column_stack([right, words, words]))

    return system, 100 * stats.norm.cdf(1 / (1 + 1 / 4 + 1 / 16) ** 0.5)


def pairs(random):
    ratings, shared = random.normal(size=(2, 120))
    rho = 1 / (1 + 1 + 0.25) ** 0.5
    return (
        lambda skill=0.0: Pairs(ratings, (1 + skill) * ratings + shared + random.normal(size=120) / 2),
        600 / np.pi * np.arcsin(rho / 2),
    )


CROSSED = np.array([(i, j) for i in range(80) for j in range(80) if i != j and i // 10 == j // 10])


def questions(random):
    """Eight sections of ten word pairs. A system knows some pairs better than others."""
    ease = random.normal(size=80) / 2

    def system(skill=0.0):
        known = ease + random.normal(size=80) / 2
        return Questions(
            CROSSED, 1.0 * (skill + known[CROSSED].sum(axis=1) > random.normal(size=len(CROSSED)))
        )

    return system, 50


def run(outcomes, interval=True):
    found = intervals.estimate(outcomes) if interval else None
    numbers = (found.score, list(found.interval)) if found else (0, None)
    return Run(Result("", "", "", "", 1, "", *numbers, 1, {}), outcomes)


@pytest.mark.parametrize("world", [sentences, pairs, questions])
@pytest.mark.slow
def test_intervals_cover_the_truth_and_equal_systems_differ_one_time_in_twenty(world, quick):
    random, covered, found = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        system, truth = world(random)
        first, second = run(system()), run(system(), False)
        covered += first.result.ci95[0] <= truth <= first.result.ci95[1]
        found += Sampler().compare([[first]], [[second]]).p < 0.05
    assert 0.915 <= covered / TRIALS <= 0.98 and 0.025 <= found / TRIALS <= 0.08


def test_the_variance_of_seeds_counts(quick):
    """Equal systems whose runs differ by more than the test items can explain."""
    random, covered, found, naive = np.random.default_rng(1), 0, 0, 0
    for _ in range(TRIALS // 2):
        system, truth = sentences(random)
        first = [[run(system(random.normal() / 10))] for _ in range(3)]
        second = [[run(system(random.normal() / 10), False)] for _ in range(3)]
        low, high = summarise(first).interval
        covered += low <= truth <= high
        found += Sampler().compare(first, second).p < 0.05
        naive += Sampler().compare(first[:1], second[:1]).p < 0.05
    assert (
        0.9 <= 2 * covered / TRIALS <= 0.99 and 0.015 <= 2 * found / TRIALS <= 0.09 < 0.2 < 2 * naive / TRIALS
    )


def test_pairing_finds_a_difference_that_overlapping_intervals_hide():
    first, second = run(tagged(520, 480)), run(tagged(500, 500))
    difference = Sampler().compare([[first]], [[second]])
    assert first.result.ci95[0] < second.result.score and difference.points == pytest.approx(2)
    theirs = stats.ttest_rel(first.outcomes.counts[:, 0], second.outcomes.counts[:, 0]).confidence_interval()
    assert difference.p < 0.001 and difference.interval == pytest.approx(100 * np.array(theirs), abs=0.06)


@pytest.mark.parametrize(("first", "second", "p"), [(4, 0, 2 / 16), (4, 4, 1), (3, 2, 1)])
def test_a_few_items_prove_nothing(first, second, p):
    assert Sampler().compare([[run(tagged(first, 4 - first))]], [[run(tagged(second, 4 - second))]]).p == p


def test_one_word_pair_proves_nothing_however_many_questions_it_is_in():
    first, second = (run(Questions(CROSSED, 1.0 * (lost != CROSSED).all(axis=1))) for lost in (-1, 0))
    assert Sampler().compare([[first]], [[second]]).p == 1


def test_no_interval_claims_certainty_or_leaves_the_scale():
    assert summarise([[run(Pairs(np.arange(9.0), np.arange(9.0)))]]).interval is None
    assert Sampler().compare([[run(tagged(9))]], [[run(tagged(0, 9))]]).interval is None
    assert Sampler().compare([[run(tagged(3, 1))]], [[run(tagged(0, 4))]]).interval[1] == 100


def test_only_the_items_that_both_cover_are_compared():
    ratings = np.arange(40.0)
    cosines = np.where(ratings < 20, ratings, -ratings)
    whole, easy = run(Pairs(ratings, cosines)), run(Pairs(ratings, np.where(ratings < 20, cosines, np.nan)))
    difference = Sampler().compare([[easy]], [[whole]])
    assert easy.result.score > 99 and whole.result.score < 0
    assert (difference.points, difference.p, difference.items) == (0, 1, 20)


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), max_size=12))
def test_holm_lies_between_no_correction_and_bonferronis_and_keeps_the_order(values):
    adjusted = holm(values)
    assert all(p <= own <= min(1, p * len(values)) for p, own in zip(values, adjusted, strict=True))
    assert [own for _, own in sorted(zip(values, adjusted, strict=True))] == sorted(adjusted)


@pytest.mark.parametrize("outcomes", [tagged(3, 2), Pairs(np.arange(4.0), np.array([0.1, np.nan, 0.5, 0.3]))])
def test_outcomes_read_back(outcomes):
    np.testing.assert_equal(vars(Outcomes.from_plain(outcomes.plain())), vars(outcomes))
