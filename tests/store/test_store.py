import hashlib
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from embedlab.experiment.recipes import CONCAT, RANDOM, CorpusRecipe, EmbeddingRecipe, Part, TaskRecipe

from embedlab import EmbedlabError
from embedlab.errors import DivergedError
from embedlab.experiment.lab import Lab
from embedlab.models.skipgram import SkipGram
from embedlab.runtime import Runtime
from embedlab.search.tuning import best_settings
from embedlab.store.entries import Store
from embedlab.store.inventory import contents
from tests.conftest import run

SKIPGRAM = Part(
    "skipgram",
    "embedlab.models.skipgram.SkipGram",
    {"epochs": 1, "lr": 0.025, "negatives": 2, "subsample": 0},
)
TAGGER = {"epochs": 2, "lr": 0.003, "batch_size": 64, "seed": 1}
NER = Part("ner", "embedlab.tasks.tagging.task.SpanTagging", TAGGER)


@pytest.fixture
def lab(tmp_path):
    return Lab(Store(tmp_path / "store"), Path(), Runtime(threads=1))


@pytest.fixture
def recipe(topics_file):
    corpus = CorpusRecipe("own", str(topics_file), min_count=1)
    return EmbeddingRecipe("skipgram", corpus, {"dim": 8, "window": 2, "seed": 1}, (SKIPGRAM,), CONCAT)


def write_note(folder):
    (folder / "note").write_text("whole")
    return {"fact": 1}


def test_an_entry_is_built_once_however_many_want_it(tmp_path):
    def slowly(folder):
        time.sleep(0.3)
        return write_note(folder)

    with ThreadPoolExecutor(4) as pool:
        entries = list(pool.map(lambda _: Store(tmp_path).get("kind", {"a": 1}, slowly), range(4)))
    assert sorted(entry.built for entry in entries) == [False, False, False, True]
    assert all(entry.metadata["fact"] == 1 for entry in entries)


def test_a_failed_build_leaves_nothing(tmp_path):
    def fail(folder):
        write_note(folder)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path).get("kind", {}, fail)
    assert [path for path in (tmp_path / "kind").iterdir() if path.suffix != ".lock"] == []


@pytest.mark.parametrize("name", ["note", "manifest.json"])
def test_a_cut_entry_is_built_again(tmp_path, name):
    (Store(tmp_path).get("kind", {}, write_note).folder / name).write_text("wh")
    entry = Store(tmp_path).get("kind", {}, write_note)
    assert entry.built and (entry.folder / "note").read_text() == "whole"


@pytest.mark.parametrize(
    ("name", "old", "new"), [("note", "whole", "whale"), ("manifest.json", '"fact": 1', '"fact": 7')]
)
def test_damage_that_keeps_the_size_is_seen_too(tmp_path, name, old, new):
    path = Store(tmp_path).get("kind", {}, write_note).folder / name
    path.write_text(path.read_text().replace(old, new))
    entry = Store(tmp_path).get("kind", {}, write_note)
    assert entry.built and entry.metadata["fact"] == 1 and (entry.folder / "note").read_text() == "whole"


def test_any_file_that_is_cut_short_gives_the_same_score_again(lab, recipe, topic_tags):
    task = TaskRecipe(replace(NER, settings={**TAGGER, "epochs": 1}), None, topic_tags)
    expected = lab.evaluate(recipe, task).result
    for path in sorted(lab.store.root.glob("*/*/*")):
        size = path.stat().st_size
        os.truncate(path, size // 2)
        result = lab.evaluate(recipe, task).result
        assert (result.score, result.key) == (
            expected.score,
            expected.key,
        ) and path.stat().st_size > size // 2


def test_each_entry_records_its_settings_inputs_and_libraries(lab, recipe, topic_tags):
    lab.evaluate(recipe, TaskRecipe(NER, None, topic_tags))
    corpus, embedding, score = (
        json.loads(p.read_text()) for p in sorted(lab.store.root.glob("*/*/manifest.json"))
    )
    assert corpus["recipe"]["sha256"] == [hashlib.sha256(Path(recipe.corpus.path).read_bytes()).hexdigest()]
    assert embedding["recipe"]["settings"] == {**SKIPGRAM.settings, **recipe.shared}
    assert embedding["recipe"]["corpus"] == lab.corpus(recipe.corpus).key
    assert (score["recipe"]["vectors"], score["recipe"]["settings"]) == (embedding["facts"]["digest"], TAGGER)
    assert {own["facts"]["libraries"]["numpy"] for own in (corpus, embedding, score)} == {np.__version__}


def test_a_model_that_diverged_is_not_trained_again(lab, recipe, monkeypatch):
    wild = replace(recipe, sources=(replace(SKIPGRAM, settings={**SKIPGRAM.settings, "lr": 1e20}),))
    for _ in range(2):
        with pytest.raises(EmbedlabError, match="diverged"):
            lab.embedding(wild)
        monkeypatch.setattr(SkipGram, "learn", None)


def test_the_store_command_lists_and_removes(lab, recipe, topic_tags, tmp_path):
    lab.evaluate(recipe, TaskRecipe(NER, None, topic_tags))
    key = lab.embedding(replace(recipe, sources=(RANDOM,))).key
    (lab.store.root / "embedding/notes.txt").write_text("mine")
    *lines, total = run(tmp_path, "store", "store=store").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["corpus", "embedding", "embedding", "score"]
    size = sum(path.stat().st_size for path in lab.store.root.glob("*/*/*"))
    assert total == f"4 entries, {size / 1e6:.1f} MB, in store" and "ner: f1 " in lines[-1]
    assert (
        "did you mean score" in run(tmp_path, "store", "store=store", f"remove={key},scores", status=1).stderr
    )
    assert "Removed 2 entries" in run(tmp_path, "store", "store=store", f"remove={key[:8]},score").stdout
    assert [item.name for item in contents(lab.store)] == [recipe.corpus.path, "skipgram"]
    run(tmp_path, "store", "store=store", "remove=embedding")
    assert (lab.store.root / "embedding/notes.txt").exists() and lab.embedding(recipe).built


def test_an_entry_of_a_newer_format_is_refused_and_kept(tmp_path):
    manifest = Store(tmp_path).get("kind", {}, write_note).folder / "manifest.json"
    manifest.write_text(json.dumps({"format": 99}))
    with pytest.raises(EmbedlabError, match="newer embedlab"):
        Store(tmp_path).get("kind", {}, write_note)
    assert json.loads(manifest.read_text()) == {"format": 99}


def test_whatever_shapes_the_vectors_builds_anew(lab, recipe, monkeypatch):
    assert lab.embedding(recipe).built
    changed = [
        *(replace(recipe, shared={**recipe.shared, key: 3}) for key in recipe.shared),
        *(
            replace(recipe, corpus=replace(recipe.corpus, **c))
            for c in ({"min_count": 2}, {"lowercase": False})
        ),
        replace(recipe, sources=(replace(SKIPGRAM, settings={**SKIPGRAM.settings, "negatives": 3}),)),
    ]
    assert all(lab.embedding(other).built for other in changed)
    assert not lab.embedding(recipe).built
    monkeypatch.setattr(SkipGram, "version", SkipGram.version + 1)
    assert lab.embedding(recipe).built


def test_threads_and_the_files_place_do_not(lab, recipe, tmp_path):
    lab.embedding(recipe)
    moved = replace(recipe.corpus, path=shutil.copy(recipe.corpus.path, tmp_path / "moved"))
    entry = replace(lab, runtime=Runtime(threads=2)).embedding(replace(recipe, corpus=moved))
    assert not entry.built and entry.metadata["threads"] == 1


def test_an_edit_that_keeps_size_and_time_is_still_seen(lab, tmp_path, monkeypatch):
    monkeypatch.setattr("embedlab.digests._CLOCK_TICK_NS", 0)  # so that the first digest is remembered
    path = tmp_path / "text"
    path.write_text("a a b")
    stat = path.stat()
    corpus = CorpusRecipe("own", str(path), min_count=1)
    assert lab.corpus(corpus).metadata["words"] == 2
    time.sleep(0.05)
    path.write_text("a c b")
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert lab.corpus(corpus).metadata["words"] == 3


def test_a_score_follows_the_content_of_its_vectors_and_data(lab, recipe, topic_tags, tmp_path, monkeypatch):
    task = TaskRecipe(NER, None, (*topic_tags[:2], str(shutil.copy(topic_tags[2], tmp_path))))
    first = lab.evaluate(recipe, task).result
    assert lab.evaluate(recipe, task).result == first

    Path(task.files[2]).write_text("sea1 B-SEA\n")
    edited = lab.evaluate(recipe, task).result
    assert (first.details["tokens"], edited.details["tokens"]) == (240, 1)

    # The same recipe, trained again, gives other vectors, as it does on several threads.
    shutil.rmtree(lab.embedding(recipe).folder)
    monkeypatch.setattr(SkipGram, "vectors", lambda self: -self.inputs[:, : self.dim])
    assert lab.evaluate(recipe, task).result.key != edited.key


def test_a_stored_job_replays_its_curves(lab, recipe, topic_tags):
    runs = [], []
    for points in runs:
        runtime = Runtime(threads=1, on_point=lambda *point, points=points: points.append(point))
        replace(lab, runtime=runtime).evaluate(recipe, TaskRecipe(NER, None, topic_tags))
    assert runs[0] == runs[1] and {curve for curve, _ in runs[0]} == {"skipgram", "tagger"}


def test_tuning_the_tagger_takes_the_best_on_dev(lab, recipe, topic_tags):
    part = replace(NER, grid={"lr": [1e-9, 0.01], "batch_size": [32, 4096]})
    result = lab.evaluate(recipe, TaskRecipe(part, None, topic_tags)).result
    assert result.details["tagger"] == {**TAGGER, "lr": 0.01, "batch_size": 32}
    trials = [trial["dev_score"] for trial in result.details["tuning"]]
    assert len(trials) == 4 and result.details["dev_score"] == max(filter(None, trials))


def test_tuning_the_autoencoder_looks_at_dev_and_not_at_test(lab, recipe, topic_tags):
    settings = {"dim": 2, "epochs": 60, "lr": 1.0, "batch_size": 40, "seed": 1}
    part = Part("autoencoder", "embedlab.combine.autoencoder.Autoencoder", settings, {"lr": [1e-9, 0.03]})
    train, dev, test = topic_tags

    def tuned(*files):
        judge = TaskRecipe(NER, None, files)
        return lab.embedding(replace(recipe, sources=(SKIPGRAM, RANDOM), combination=part, tuning_task=judge))

    metadata = tuned(train, dev, test).metadata
    untrained, trained = (trial["dev_score"] for trial in metadata["tuning"])
    assert trained > untrained and metadata["settings"]["lr"] == 0.03
    assert not tuned(train, dev, train).built
    assert tuned(train, test, test).built


def test_a_trial_that_diverges_only_loses():
    def score(settings):
        if settings["lr"] > 2:
            raise DivergedError("it", "lr")
        return settings["lr"]

    assert best_settings(Part("it", "", {"a": 0}, {"lr": [1, 2, 3]}), score)[0] == {"a": 0, "lr": 2}
