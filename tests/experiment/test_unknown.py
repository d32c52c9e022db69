"""Vectors for unseen words, from any embedding."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import Embedding, Workbench, matrices
from embedlab.inference import ngrams
from embedlab.inference.ngrams import ngrams_of
from embedlab.inference.unseen_tensors import from_tensors, to_tensors
from embedlab.models.ngram_fitting import averaging_matrix, common_ngrams, fitted_ngrams, fitted_table
from tests.conftest import TOPICS, put

WORDS = [word for topic in TOPICS for word in topic]


@pytest.fixture
def clustered():
    """Each topic's words lie round a centre of their own."""
    random = np.random.default_rng(0)
    return Embedding(WORDS, np.eye(4, 6).repeat(10, axis=0) + 0.05 * random.normal(size=(40, 6)) + 1)


@pytest.fixture
def pairs(tmp_path):
    """Half of them have a word that no embedding has."""
    rows = [
        f"{one[n]}{'x' * (n % 2)}\t{other[n + 1]}\t{int(one is other)}"
        for one in TOPICS
        for other in TOPICS
        for n in range(4)
    ]
    return put(tmp_path / "pairs.tsv", "\n".join(rows))


def test_the_ngrams_of_a_word():
    assert ngrams_of("Il-6", 3, 4) == [" Xx-d", "<il", "<il-", "il-", "il-6", "l-6", "l-6>", "-6>"]


@given(st.text(min_size=1, max_size=300))
def test_any_word_has_few_ngrams_and_a_finite_vector_that_survives_saving(word):
    fitted = fitted_ngrams(WORDS[:12], np.eye(12, 3, dtype=np.float32))
    vector = fitted.vectors([word])
    assert len(ngrams_of(word, 1, 6)) <= ngrams.MOST and np.isfinite(vector).all()
    np.testing.assert_array_equal(from_tensors(to_tensors(fitted)).vectors([word]), vector)


def test_the_fit_is_that_of_ridge_regression(clustered):
    fitted = fitted_table(common := common_ngrams(WORDS, 2, 4), WORDS, clustered.vectors)
    means, centre = averaging_matrix(common, WORDS).toarray(), clustered.vectors.mean(axis=0)
    square = means.T @ means + matrices._RIDGE_PENALTY * np.eye(means.shape[1])
    np.testing.assert_allclose(
        fitted - centre, np.linalg.solve(square, means.T @ (clustered.vectors - centre)), atol=1e-3
    )


def test_all_pairs_are_scored_and_coverage_is_still_that_of_the_vocabulary(tmp_path, clustered, pairs):
    zero, subwords = (
        Workbench(store=tmp_path / "store", unknown=name).evaluate(clustered, "similarity", path=pairs)
        for name in ("zero", "subwords")
    )
    assert zero.coverage == subwords.coverage == 0.5 and zero.key != subwords.key
    assert subwords.score > 70 and np.ptp(subwords.ci95) < np.ptp(zero.ci95)


def test_ngrams_are_fitted_when_first_needed_and_then_stored(tmp_path, clustered, monkeypatch):
    clustered.save(tmp_path / "a.vec")
    bench = Workbench(store=tmp_path / "store", unknown="subwords")
    bench.load(tmp_path / "a.vec").save(tmp_path / "b.vec")
    assert not (tmp_path / "store/ngrams").exists()
    bench.load(tmp_path / "a.vec").save(tmp_path / "b.safetensors")
    monkeypatch.setattr("embedlab.models.ngram_fitting.fitted_table", None)
    for name in "a.vec", "b.safetensors":
        loaded = bench.load(tmp_path / name)
        assert loaded.nearest(loaded.unseen.vectors(["farm77"])[0], 1)[0][0] in TOPICS[1]


@pytest.mark.slow
def test_zero_holds_for_a_model_with_subwords_too(tmp_path, topics_file, pairs):
    def scored(**settings):
        bench = Workbench(topics_file, store=tmp_path / "store", dim=8, threads=1, **settings)
        return bench.evaluate(bench.train("joint", epochs=1), "similarity", path=pairs)

    own, zero = scored(), scored(unknown="zero")
    assert own.provenance["digest"] == zero.provenance["digest"] and not (tmp_path / "store/ngrams").exists()
    assert np.ptp(own.ci95) < np.ptp(zero.ci95) and own.coverage == zero.coverage == 0.5


@pytest.mark.slow
def test_a_combination_is_fitted_unless_all_its_sources_have_subwords(tmp_path, topics_file):
    bench = Workbench(topics_file, store=tmp_path / "store", dim=8, threads=1)
    joint, other, glove = bench.train("joint", epochs=1), bench.train("joint", epochs=2), bench.train("glove")
    both = bench.combine([joint, other]).unseen.vectors(["sky77"])
    np.testing.assert_allclose(both[:, :8], joint.unseen.vectors(["sky77"]))
    mixed = bench.combine([joint, glove]).unseen.vectors(["sky77"])
    assert glove.nearest(mixed[0, 8:], 1)[0][0] in TOPICS[3]
