"""Going on from pretrained vectors."""

import numpy as np
import pytest

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.matrices import unit_rows
from tests.conftest import TOPICS, call

NEW = [topic[9] for topic in TOPICS]


@pytest.fixture
def pretrained(tmp_path):
    """At a scale of its own, with a word in two cases, one that the corpus lacks, and without four of its."""
    words = [word for topic in TOPICS for word in topic[:9]]
    vectors = np.eye(4, 8).repeat(9, axis=0) + 0.1 * np.random.default_rng(0).normal(size=(36, 8))
    embedding = Embedding(["Sea0", "moon", *words], 100 * np.vstack([vectors[0] + 0.1, np.ones(8), vectors]))
    embedding.save(tmp_path / "start.vec")
    return embedding


@pytest.fixture
def bench(tmp_path, topics_file):
    return Workbench(topics_file, store=tmp_path / "store", dim=8, threads=1)


@pytest.mark.parametrize("model", ["skipgram", "cbow", "structured", "joint", "deps", "glove", "cslm"])
@pytest.mark.slow
def test_new_words_join_the_space_of_the_old(tmp_path, bench, pretrained, model):
    settings = {"hidden": 16, "batch_size": 128, "epochs": 2} if model == "cslm" else {"epochs": 10}
    trained = bench.train(model, init=tmp_path / "start.vec", **settings)
    assert trained.words[:38] == pretrained.words and sorted(trained.words[38:]) == sorted(NEW)
    np.testing.assert_array_equal(trained["moon"], pretrained["moon"])
    change = trained["sea0"] - pretrained["sea0"]
    assert change.any()
    np.testing.assert_allclose(trained["Sea0"] - pretrained["Sea0"], change, atol=1e-3)
    assert (unit_rows(trained.vectors[:38]) * unit_rows(pretrained.vectors)).sum(axis=1).mean() > 0.7
    for word, topic in zip(NEW, TOPICS, strict=True):
        assert pretrained.nearest(trained[word], 1)[0][0].lower() in topic


def test_the_key_follows_the_files_content(tmp_path, bench, pretrained):
    first = bench.train("cbow", init=tmp_path / "start.vec", epochs=1)
    Embedding(pretrained.words, -pretrained.vectors).save(tmp_path / "start.vec")
    assert bench.train("cbow", init=tmp_path / "start.vec", epochs=1)["moon"][0] == -first["moon"][0]


@pytest.mark.parametrize(
    ("words", "dim", "message"), [(["sea0"], 5, "set dim=5"), (["sea0_NOUN"], 8, "words like .'sea0_NOUN'")]
)
def test_vectors_that_cannot_serve_are_refused(tmp_path, bench, words, dim, message):
    Embedding(words, np.ones((1, dim))).save(tmp_path / "other.vec")
    with pytest.raises(EmbedlabError, match=message):
        bench.train("skipgram", init=tmp_path / "other.vec")


def test_the_export_cannot_replace_the_file_that_it_goes_on_from(tmp_path, small, pretrained):
    before = (tmp_path / "start.vec").read_bytes()
    done = call(tmp_path, "train", *small, "model.init=start.vec", "export=start.vec", status=1)
    assert "model.init" in done.stderr and (tmp_path / "start.vec").read_bytes() == before


def test_they_are_centred_only_on_request(tmp_path, topics_file, pretrained):
    bench = Workbench(topics_file, store=tmp_path / "store", dim=8, threads=1, centre=True)
    trained = bench.train("glove", init=tmp_path / "start.vec", epochs=1)
    np.testing.assert_allclose(trained.vectors.mean(axis=0), 0, atol=1e-3)
