"""A teacher that is itself a mean of vectors can be matched exactly, which tests the fit."""

import os
import shutil
from importlib import util

import numpy as np
import pytest

from embedlab import EmbedlabError, Workbench
from embedlab.datasets import sample as offline
from embedlab.experiment import distilling
from embedlab.matrices import unit_rows
from embedlab.models import distilled
from embedlab.models.distilled import Distilled
from embedlab.models.teacher import Teacher
from embedlab.system.runtime import Runtime
from tests.conftest import TOPICS, call, put, results
from tests.training.test_other_device import PLAIN, on_both
from tests.training.test_resume import interrupted

SETTINGS = {"dim": 6, "seed": 1, "epochs": 8, "lr": 0.03, "sentences": 1500, "batch_size": 64, "prior": 0.0}
WORDS = [word for words in TOPICS for word in words]
TABLE = np.random.default_rng(0).normal(size=(40, 6)) * np.random.default_rng(1).uniform(0.2, 3, (40, 1))


def teacher(texts, title=""):
    return np.array([TABLE[list(map(WORDS.index, text.split()))].sum(axis=0) for text in texts], np.float32)


def agreement(embedding):
    """Of its cosines with the teacher's, on texts that are not in the corpus."""
    texts = [" ".join(words) for words in np.random.default_rng(5).choice(WORDS, (60, 3))]
    ours, theirs = (unit_rows(rows) @ unit_rows(rows).T for rows in (embedding.encode(texts), teacher(texts)))
    return np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]


def test_fitting_finds_the_weights_that_a_word_alone_does_not_show(corpus_of):
    corpus = corpus_of("\n".join(map(" ".join, np.random.default_rng(2).choice(WORDS, (1500, 4)))))
    fitted, start = (
        Distilled(corpus, teacher, **SETTINGS | changes).learn("it", Runtime(1))
        for changes in ({}, {"epochs": 1, "lr": 1e-9})
    )
    assert agreement(fitted) > 0.98 and agreement(start) < 0.9
    assert len(start) == 40 and fitted.pooling.weighting == "mean"
    rare = np.linalg.norm(fitted.vectors[20:], axis=1).mean()
    assert np.linalg.norm(fitted.encode("seaside")) == pytest.approx(rare, rel=1e-5)


@pytest.mark.slow
def test_on_another_device_it_gives_the_same(topics, monkeypatch):
    monkeypatch.setattr(distilled, "embedding", lambda ids, table, sparse: table[ids])  # which the fake lacks
    monkeypatch.setattr(Distilled, "configure_optimizers", lambda self: self.adam(self.parameters()))
    settings = SETTINGS | {"epochs": 1, "sentences": 200}
    result, expected = on_both(lambda: Distilled(topics, teacher, **settings).learn("it", PLAIN).vectors)
    np.testing.assert_allclose(result, expected, atol=1e-4)


def test_the_fit_carries_on_from_a_checkpoint_to_the_same_bytes(topics, tmp_path):
    def learn(at, checkpoint):
        runtime = Runtime(1, checkpoint=checkpoint, checkpoint_seconds=0)
        return interrupted(
            Distilled(topics, teacher, **SETTINGS | {"epochs": 2, "sentences": 600}), runtime, at
        )[0]

    with pytest.raises(KeyboardInterrupt):
        learn(13, tmp_path / "place")
    resumed = learn(None, tmp_path / "place")
    assert (
        resumed.vectors.tobytes() == learn(None, None).vectors.tobytes()
        and resumed.provenance["earlier_seconds"]
    )


def test_the_sample_has_each_sentence_once_cuts_long_ones_and_skips_those_of_unknown_words(corpus_of):
    corpus = corpus_of("a b\na b\na\nb a x y\n" + "a b c " * 30, min_count=2)
    found = [" ".join(corpus.words[word] for word in sentence) for sentence in distilled.sample(corpus, 40)]
    assert sorted(found) == ["a b", " ".join(["a b c"] * 10)]


def test_of_each_stretch_the_teacher_gets_the_sentence_with_the_newest_words():
    pool = [(0, 1), (0, 1, 2), (1, 2), (3, 4), (0, 5), (3, 4, 0)]
    assert list(distilled.most_telling(pool, 3)) == [(0, 1, 2), (3, 4), (0, 5)]
    assert list(distilled.most_telling(pool, 7)) == pool


def test_more_dimensions_than_the_teachers_are_refused(topics):
    with pytest.raises(EmbedlabError, match="teacher has 6 dimensions, fewer than dim=7"):
        Distilled(topics, teacher, **SETTINGS | {"dim": 7}).learn("it", Runtime(1))


@pytest.mark.slow
def test_the_teachers_outputs_survive_an_interruption_and_serve_other_settings(
    elsewhere, topics_file, static_model, monkeypatch
):
    monkeypatch.setattr(distilling, "_CHUNK", 100)
    asked, encode = [], Teacher.encode

    def counted(self, texts, update=None):
        asked.append(len(texts))
        if len(asked) == 3:
            raise KeyboardInterrupt
        return encode(self, texts, update)

    def train(**settings):
        return Workbench(topics_file, dim=8, threads=1, teacher="mine", **settings).train(
            "distilled", sentences=250
        )

    monkeypatch.setattr(Teacher, "encode", counted)
    shutil.copytree(static_model, "mine")
    with pytest.raises(KeyboardInterrupt):
        train()
    first, second = train(), train(seed=2)
    assert asked == [40, 100, 100, 100, 50] and first.provenance["digest"] != second.provenance["digest"]
    assert second.provenance["earlier_seconds"] > 0 and second.provenance["teacher"] == "mine"
    put("mine/README.md", "another revision")
    assert train().provenance["revision"] != first.provenance["revision"] and asked[5:] == [40, 100, 100, 50]


@pytest.mark.parametrize(
    ("name", "has_extra", "message"),
    [
        ("nobody/not-cached", False, "install embedlab with its extra `distill`"),
        (
            "nobody/not-cached",
            True,
            "`hf download nobody/not-cached --local-dir FOLDER` and give teacher=FOLDER",
        ),
        ("./mistyped", True, "teacher=./mistyped is no folder"),
    ],
)
@pytest.mark.slow
def test_without_a_teacher_the_rest_of_a_sweep_runs(tmp_path, tickets, monkeypatch, name, has_extra, message):
    find = util.find_spec
    monkeypatch.setattr(
        util, "find_spec", lambda *a: find(*a) if has_extra or a[0] != "sentence_transformers" else None
    )
    settings = f"embedding=distilled,svd task=classify task.train={tickets} dim=4 logger=none teacher={name}"
    done = call(tmp_path, "evaluate", "-m", *settings.split(), status=1)
    assert message in done.stderr and "Recommendation:" in done.stdout
    assert [result["embedding"] for result in results(tmp_path / "multirun").values()] == ["svd"]


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("EMBEDLAB_TEACHER"), reason="EMBEDLAB_TEACHER names no cached teacher")
def test_a_real_teacher_lends_a_tiny_corpus_its_knowledge(elsewhere):
    put("news.txt", "\n".join(offline.paragraphs("news")[:40]))
    bench = Workbench("news.txt", dim=50, threads=1, unknown="zero", teacher=os.environ["EMBEDLAB_TEACHER"])
    vectors = bench.train("distilled", sentences=100)
    assert bench.evaluate(vectors, "ws353").score > 45 and len(vectors.provenance["revision"]) == 40
