from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from embedlab import Embedding
from embedlab.datasets import catalogue, sample
from embedlab.formats.benchmarks import Pair, Question
from embedlab.system.runtime import Runtime
from embedlab.tasks import analogy
from embedlab.tasks.analogy import Analogy
from embedlab.tasks.intervals import estimate
from embedlab.tasks.outcomes import Questions
from embedlab.tasks.similarity import Similarity

RUNTIME = Runtime(threads=1)
PLAIN = Embedding(["river", "stream", "hill", "café"], [[1, 0, 0], [0.8, 0.6, 0], [0, 1, 0], [0, 0.6, -0.8]])


def load(name, task):
    return catalogue.find(name, task).load(Path())


def as_gensim(embedding):
    vectors = KeyedVectors(embedding.dim)
    vectors.add_vectors(list(embedding.words), embedding.vectors)
    return vectors


@pytest.fixture(scope="module")
def cased():
    """Vectors that solve some of the analogies. Some words are missing, and some come in two cases."""
    random = np.random.default_rng(0)
    vectors, offsets = {}, {}
    for question in load("google", "analogy"):
        offset = offsets.setdefault(question.section, random.normal(size=16))
        base = vectors.setdefault(question.a, random.normal(size=16))
        vectors.setdefault(question.b, base + offset + 0.5 * random.normal(size=16))
    for pair in load("ws353", "ws353") + load("simlex", "simlex"):
        base = vectors.setdefault(pair.first, random.normal(size=16))
        vectors.setdefault(pair.second, pair.rating / 10 * base + random.normal(size=16))
    for word in list(vectors)[::7]:
        vectors[word.upper()] = vectors[word] + 0.2 * random.normal(size=16)
    words = random.permutation(list(vectors))[100:].tolist()
    return Embedding(words, np.array([vectors[word] * random.uniform(0.5, 2) for word in words]))


@pytest.mark.parametrize("candidates", [300_000, 1500])
@pytest.mark.slow
def test_analogy_equals_gensims(cased, candidates, monkeypatch):
    monkeypatch.setattr(analogy, "_BLOCK", 1000)
    ours = Analogy(load("google", "analogy"), candidates).evaluate(cased, RUNTIME)
    path = sample.gensim_file("questions-words.txt")
    share, sections = as_gensim(cased).evaluate_word_analogies(path, restrict_vocab=candidates)
    theirs = {
        s["section"]: (len(s["correct"]), len(s["correct"]) + len(s["incorrect"])) for s in sections[:-1]
    }
    assert 20 < ours.score < 80 and ours.score == pytest.approx(100 * share)
    assert {name: (s["correct"], s["covered"]) for name, s in ours.details["sections"].items()} == theirs
    assert ours.coverage == sum(covered for _, covered in theirs.values()) / 19_544
    semantic, syntactic = ours.details["semantic"], ours.details["syntactic"]
    assert (semantic["questions"], syntactic["questions"]) == (8_869, 10_675)
    assert syntactic["correct"] == sum(
        right for name, (right, _) in theirs.items() if name.startswith("gram")
    )
    assert ours.ci95[0] < ours.score < ours.ci95[1]


def test_3cosmul_equals_gensims(cased, monkeypatch):
    monkeypatch.setattr(analogy, "_EPSILON", 1e-6)  # gensim's
    lower = Embedding(words := [w for w in cased.words if w.islower()], cased.vectors[cased.rows(words)])
    questions = [own for own in load("google", "analogy")[::7] if all(word in lower for word in own[:4])]
    theirs = as_gensim(lower)
    right = np.array(
        [theirs.most_similar_cosmul([b, c], [a], topn=1)[0][0] == d for a, b, c, d, _ in questions]
    )
    ours, added = (Analogy(questions, method=method).outcomes(lower).right for method in ("mul", "add"))
    assert (ours == right).all() and (added != right).sum() > 50


@pytest.mark.parametrize(("name", "file"), [("ws353", "wordsim353.tsv"), ("simlex", "simlex999.txt")])
def test_similarity_equals_gensims(cased, name, file):
    ours = Similarity(load(name, name)).evaluate(cased, RUNTIME)
    _, spearman, unknown = as_gensim(cased).evaluate_word_pairs(sample.gensim_file(file))
    assert ours.score == pytest.approx(100 * spearman.statistic, abs=1e-3)
    assert ours.coverage < 1 and ours.coverage == pytest.approx(1 - unknown / 100)
    assert ours.ci95[0] < ours.score < ours.ci95[1]


def test_similarity_by_hand():
    rows = [("River", "stream", 9.5), ("river", "hill", 2.25), ("stream", "hill", 4), ("stream", "café", 3)]
    pairs = [Pair(*row) for row in [*rows, ("river", "stream", 8.5), ("river", "quay", 5)]]
    score = Similarity(pairs).evaluate(PLAIN, RUNTIME)
    assert (round(score.score, 2), score.coverage) == (97.47, 5 / 6)


@given(st.lists(st.tuples(st.integers(1, 80), st.integers(0, 5)), min_size=1, max_size=20))
def test_spearman_handles_ties_as_scipy_does(rows):
    degrees, ratings = np.array(rows).T
    angles = np.radians(np.arange(81))
    embedding = Embedding(list(map(str, range(81))), np.column_stack([np.cos(angles), np.sin(angles)]))
    score = Similarity([Pair("0", str(angle), rating) for angle, rating in rows]).evaluate(embedding, RUNTIME)
    if len(rows) < 3 or np.ptp(degrees) == 0 or np.ptp(ratings) == 0:
        assert score.score is None
    else:
        assert score.score == pytest.approx(100 * spearmanr(-degrees, ratings).statistic)


@pytest.mark.parametrize("task", [Similarity([Pair("quay", "pier", 8)]), Analogy([Question(*"abcd", "s")])])
def test_nothing_covered_is_no_score_rather_than_zero(task):
    score = task.evaluate(PLAIN, RUNTIME)
    assert (score.score, score.ci95, score.coverage) == (None, None, 0)
    assert score.details["reason"]


def test_a_question_word_is_never_the_answer_and_all_misses_leave_doubt():
    score = Analogy([Question("river", "stream", "hill", "hill", "")] * 4).evaluate(PLAIN, RUNTIME)
    assert score.score == 0
    assert score.ci95 == pytest.approx((0, 48.99), abs=0.01)  # Wilson's interval for 0 of 4


def test_the_analogy_interval_allows_for_questions_that_share_a_pair():
    # Of 20 pairs, crossed, the first 10 are always answered: 380 questions, but only 20 metadata.
    crossed = [(i, j) for i in range(20) for j in range(20) if i != j]
    low, high = estimate(Questions(np.array(crossed), np.array([j < 10 for _, j in crossed], float))).interval
    assert (low, high) == pytest.approx((28, 72), abs=5)  # 50 ± 1.96 * 50 / sqrt(20), not / sqrt(380)
