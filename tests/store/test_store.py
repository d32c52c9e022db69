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

from embedlab import EmbedlabError
from embedlab.component import ComponentSpec
from embedlab.errors import DivergedError
from embedlab.experiment.corpora import CorpusRecipe
from embedlab.experiment.sources import CombinedSource
from embedlab.experiment.trained import Trained
from embedlab.experiment.workspace import Workspace
from embedlab.models.skipgram import SkipGram
from embedlab.search.evaluators import DevEvaluator
from embedlab.search.tuning import Tuned, TunedTask, best_point
from embedlab.store.entries import Store
from embedlab.store.inventory import inventory
from embedlab.system.runtime import Runtime
from tests.conftest import call
from tests.recipes import TAGGER, ner, result_of

SKIPGRAM = ComponentSpec(
    "skipgram",
    "embedlab.models.skipgram.SkipGram",
    {"epochs": 1, "lr": 0.025, "negatives": 2, "subsample": 0},
)
RANDOM = ComponentSpec("random", "embedlab.models.random.Random")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(Store(tmp_path / "store"), Path(), Runtime(threads=1))


@pytest.fixture
def recipe(topics_file):
    corpus = CorpusRecipe("own", str(topics_file), min_count=1)
    return Trained(SKIPGRAM, corpus, {"dim": 8, "window": 2, "seed": 1})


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


@pytest.mark.slow
def test_any_file_that_is_cut_short_gives_the_same_score_again(workspace, recipe, topic_tags):
    task = ner(topic_tags, epochs=1)
    expected = result_of(workspace, recipe, task)
    for path in sorted(workspace.store.root.glob("*/*/*")):
        size = path.stat().st_size
        os.truncate(path, size // 2)
        result = result_of(workspace, recipe, task)
        assert (result.score, result.key) == (
            expected.score,
            expected.key,
        ) and path.stat().st_size > size // 2


def test_each_entry_records_its_settings_inputs_and_libraries(workspace, recipe, topic_tags):
    result_of(workspace, recipe, ner(topic_tags))
    corpus, embedding, score = (
        json.loads(p.read_text()) for p in sorted(workspace.store.root.glob("*/*/manifest.json"))
    )
    assert corpus["recipe"]["sha256"] == [hashlib.sha256(Path(recipe.corpus.path).read_bytes()).hexdigest()]
    assert embedding["recipe"]["settings"] == {**SKIPGRAM.settings, **recipe.shared}
    assert embedding["recipe"]["corpus"] == recipe.corpus.entry(workspace).key
    assert (score["recipe"]["vectors"], score["recipe"]["settings"]) == (embedding["facts"]["digest"], TAGGER)
    assert {own["facts"]["libraries"]["numpy"] for own in (corpus, embedding, score)} == {np.__version__}


def test_a_model_that_diverged_is_not_trained_again(workspace, recipe, monkeypatch):
    wild = recipe.updated({"lr": 1e20})
    for _ in range(2):
        with pytest.raises(EmbedlabError, match="diverged"):
            wild.entry(workspace)
        monkeypatch.setattr(SkipGram, "learn", None)


@pytest.mark.slow
def test_the_store_command_lists_and_removes(workspace, recipe, topic_tags, tmp_path):
    result_of(workspace, recipe, ner(topic_tags))
    key = replace(recipe, model=RANDOM).entry(workspace).key
    (workspace.store.root / "embedding/notes.txt").write_text("mine")
    *lines, total = call(tmp_path, "store", "store=store").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["corpus", "embedding", "embedding", "score"]
    size = sum(path.stat().st_size for path in workspace.store.root.glob("*/*/*"))
    assert total == f"4 entries, {size / 1e6:.1f} MB, in store" and "ner: f1 " in lines[-1]
    assert (
        "did you mean score"
        in call(tmp_path, "store", "store=store", f"remove={key},scores", status=1).stderr
    )
    assert "Removed 2 entries" in call(tmp_path, "store", "store=store", f"remove={key[:8]},score").stdout
    assert [item.name for item in inventory(workspace.store)] == [recipe.corpus.path, "skipgram"]
    call(tmp_path, "store", "store=store", "remove=embedding")
    assert (workspace.store.root / "embedding/notes.txt").exists() and recipe.entry(workspace).built


def test_an_entry_of_a_newer_format_is_refused_and_kept(tmp_path):
    manifest = Store(tmp_path).get("kind", {}, write_note).folder / "manifest.json"
    manifest.write_text(json.dumps({"format": 99}))
    with pytest.raises(EmbedlabError, match="newer embedlab"):
        Store(tmp_path).get("kind", {}, write_note)
    assert json.loads(manifest.read_text()) == {"format": 99}


def test_whatever_shapes_the_vectors_builds_anew(workspace, recipe, monkeypatch):
    assert recipe.entry(workspace).built
    changed = [
        *(replace(recipe, shared={**recipe.shared, key: 3}) for key in recipe.shared),
        *(
            replace(recipe, corpus=replace(recipe.corpus, **c))
            for c in ({"min_count": 2}, {"lowercase": False})
        ),
        recipe.updated({"negatives": 3}),
    ]
    assert all(other.entry(workspace).built for other in changed)
    assert not recipe.entry(workspace).built
    monkeypatch.setattr("embedlab.models.declared.SkipGram.version", SkipGram.version + 1)
    assert recipe.entry(workspace).built


def test_threads_and_the_files_place_do_not(workspace, recipe, tmp_path):
    recipe.entry(workspace)
    moved = replace(recipe.corpus, path=shutil.copy(recipe.corpus.path, tmp_path / "moved"))
    entry = replace(recipe, corpus=moved).entry(replace(workspace, runtime=Runtime(threads=2)))
    assert not entry.built and entry.metadata["threads"] == 1


def test_an_edit_that_keeps_size_and_time_is_still_seen(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("embedlab.system.digests._CLOCK_TICK_NS", 0)  # so that the first digest is remembered
    path = tmp_path / "text"
    path.write_text("a a b")
    stat = path.stat()
    corpus = CorpusRecipe("own", str(path), min_count=1)
    assert corpus.entry(workspace).metadata["words"] == 2
    time.sleep(0.05)
    path.write_text("a c b")
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert corpus.entry(workspace).metadata["words"] == 3


def test_a_score_follows_the_content_of_its_vectors_and_data(
    workspace, recipe, topic_tags, tmp_path, monkeypatch
):
    task = ner(files := (*topic_tags[:2], str(shutil.copy(topic_tags[2], tmp_path))))
    first = result_of(workspace, recipe, task)
    assert result_of(workspace, recipe, task) == first

    Path(files[2]).write_text("sea1 B-SEA\n")
    task = ner(files)
    edited = result_of(workspace, recipe, task)
    assert (first.details["tokens"], edited.details["tokens"]) == (240, 1)

    # The same recipe, trained again, gives other vectors, as it does on several threads.
    shutil.rmtree(recipe.entry(workspace).folder)
    monkeypatch.setattr(SkipGram, "vectors", lambda self: -self.inputs[:, : self.dim])
    assert result_of(workspace, recipe, task).key != edited.key


def test_a_stored_job_replays_its_curves(workspace, recipe, topic_tags):
    runs = [], []
    for points in runs:
        runtime = Runtime(threads=1, on_point=lambda *point, points=points: points.append(point))
        result_of(replace(workspace, runtime=runtime), recipe, ner(topic_tags))
    assert runs[0] == runs[1] and {curve for curve, _ in runs[0]} == {"skipgram", "tagger"}


def test_tuning_the_tagger_takes_the_best_on_dev(workspace, recipe, topic_tags):
    task, grid = ner(topic_tags), {"lr": [1e-9, 0.01], "batch_size": [32, 4096]}
    result = result_of(workspace, recipe, TunedTask(task.spec, task.origin, choices=grid))
    assert result.details["tagger"] == {**TAGGER, "lr": 0.01, "batch_size": 32}
    trials = [trial["dev_score"] for trial in result.details["tuning"]]
    assert len(trials) == 4 and result.details["dev_score"] == max(filter(None, trials))


def test_tuning_the_autoencoder_looks_at_dev_and_not_at_test(workspace, recipe, topic_tags):
    settings = {"dim": 2, "epochs": 60, "lr": 1.0, "batch_size": 40, "seed": 1}
    part = ComponentSpec("autoencoder", "embedlab.combine.autoencoder.Autoencoder", settings)
    train, dev, test = topic_tags

    def tuned(*files):
        combined = CombinedSource(part, [recipe, replace(recipe, model=RANDOM)])
        return Tuned(combined, [DevEvaluator(ner(files))], {"lr": [1e-9, 0.03]}).entry(workspace)

    metadata = tuned(train, dev, test).metadata
    untrained, trained = (trial["dev_score"] for trial in metadata["tuning"])
    assert trained > untrained and metadata["settings"]["lr"] == 0.03
    assert not tuned(train, dev, train).built
    assert tuned(train, test, test).built


def test_tuning_wraps_a_model_as_it_does_a_combination(workspace, recipe, topic_tags):
    entry = Tuned(recipe, [DevEvaluator(ner(topic_tags))], {"lr": [1e-4, 0.05]}).entry(workspace)
    untrained, trained = (trial["dev_score"] for trial in entry.metadata["tuning"])
    assert trained > untrained
    assert entry.metadata["digest"] == recipe.updated({"lr": 0.05}).entry(workspace).metadata["digest"]


def test_a_trial_that_diverges_only_loses():
    def score(settings):
        if settings["lr"] > 2:
            raise DivergedError("it", "lr")
        return settings["lr"]

    assert best_point("it", {"lr": [1, 2, 3]}, score)[0] == {"lr": 2}
