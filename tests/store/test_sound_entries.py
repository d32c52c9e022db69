"""The store serves nothing that was made with other settings, and nothing that cannot be scored."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.config.specs import spec_of, with_grid
from embedlab.experiment.workspace import Workspace
from embedlab.inference.subwords import Subwords
from embedlab.search.tuning import best_point
from embedlab.store import vectors as stored_vectors
from embedlab.store.entries import Store
from embedlab.store.inventory import inventory
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Score
from embedlab.tasks.similarity import Similarity
from tests.recipes import job_of

SVD = {"name": "svd", "_target_": "embedlab.models.svd.SVD", "smoothing": 0.75, "power": 0.5}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(Store(tmp_path), Path(), Runtime(threads=1))


@pytest.fixture
def recipe(topics_file):
    job = job_of(f"corpus.path={topics_file}", "min_count=1", "dim=4", "window=2", "effort=classic")
    return lambda node: replace(job, settings=replace(job.settings, model=node)).model()


@pytest.fixture(scope="module")
def shared_store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def bench(shared_store, topics_file):
    return Workbench(topics_file, store=shared_store, dim=4, threads=1)


def stored_names(root):
    return {item.name for item in inventory(Store(root)) if item.kind == "embedding"}


def test_a_setting_with_a_grid_stays_in_a_models_key(workspace, recipe, capsys):
    tuned = SVD | {"tune": True, "power_grid": [0, 1]}
    plain, same, other = (recipe(node).source.entry(workspace) for node in (SVD, tuned, tuned | {"power": 1}))
    assert plain.key == same.key != other.key and "tune does nothing for svd" in capsys.readouterr().err
    assert recipe(tuned).unscored(workspace).result.settings["models.svd.power"] == 0.5


def test_and_in_the_key_of_a_task_that_a_search_goes_by(workspace):
    def identity(lr):
        job = job_of("embedding=best", "combination=auto", "task=ner", "tagger.tune=true", f"tagger.lr={lr}")
        return job.embedding().source.identity(workspace, [])

    assert identity(1) != identity(2)


@dataclass
class Named:
    tune: bool
    cell_grid: list


class Open:
    def __init__(self, **settings): ...


@pytest.mark.parametrize("kind", ["Named", "Open"])
def test_a_class_gets_its_own_settings_of_those_names(kind):
    own = {"tune": True, "cell_grid": [3, 3] if kind == "Named" else 3}
    part, grid = with_grid(spec_of({"name": "mine", "_target_": f"{__name__}.{kind}", **own}, "model"), "")
    assert (part.settings, grid) == (own, {})


def test_a_class_that_does_not_take_them_is_spared_them():
    node = {"name": "cbow", "_target_": "embedlab.models.cbow.CBOW", "tune": True}
    assert with_grid(spec_of(node, "model"), "")[0].settings == {}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("settings", [{"power": 100}, {"power": 20}, {"smoothing": 1000}])
@pytest.mark.slow
def test_a_model_out_of_range_is_not_stored(bench, shared_store, settings):
    with pytest.raises(EmbedlabError, match=f"lower the model's {min(settings)}"):
        bench.train("svd", **settings)
    assert stored_names(shared_store) <= {"vectors"}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("combination", "settings"),
    [
        *((name, {"weights": [1e300, 1]}) for name in ("concat", "pca", "average", "autoencoder")),
        *(("concat", {"weights": [value] * 2}) for value in (1e25, 1e-30)),
        *(("blend", own) for own in ({"geometry": [1e300, 1]}, {"power": 1e4}, {"taper": 1000})),
    ],
)
@pytest.mark.slow
def test_nor_is_a_combination(bench, shared_store, combination, settings):
    vectors = Embedding(list("abcdefgh"), np.random.default_rng(0).normal(size=(8, 4)))
    with pytest.raises(EmbedlabError, match=f"(lower|bring) .*combination.{min(settings)}"):
        bench.combine([vectors, vectors], combination, **settings)
    assert stored_names(shared_store) == {"vectors"}  # the source alone


def test_nor_are_vectors_from_python_whose_lengths_overflow(bench):
    with pytest.raises(EmbedlabError, match="out of range"):
        bench.evaluate(Embedding(["a"], [[1e25]]))


def test_nor_are_ngrams_that_hold_nan(tmp_path):
    ngrams = Subwords(np.array([[1], [np.nan]], np.float32), 3, 6, True)
    with pytest.raises(EmbedlabError, match="out of range"):
        stored_vectors.save_embedding(Embedding(["a"], [[1]], {}, ngrams), tmp_path)


def test_what_an_earlier_release_stored_is_refused_too(workspace, recipe, monkeypatch):
    def unchecked(embedding, folder, *_):
        monkeypatch.setattr(stored_vectors, "check_range", lambda *_: None)
        metadata = stored_vectors.save_embedding(embedding, folder)
        monkeypatch.undo()
        return {key: value for key, value in metadata.items() if key != "largest_value"}

    monkeypatch.setattr("embedlab.experiment.sources.save_embedding", unchecked)
    for _ in range(2):
        with pytest.raises(EmbedlabError, match="lower the model's power"):
            recipe(SVD | {"power": 20}).source.entry(workspace)
        assert len(list(workspace.store.root.glob("embedding/*/vectors.npy"))) == 1


def test_nan_is_no_score_and_wins_no_tuning(bench, monkeypatch):
    monkeypatch.setattr(Similarity, "evaluate", lambda *_: Score("spearman", np.nan, (np.nan, np.nan), 1, {}))
    result = bench.evaluate(Embedding(["a"], [[1]]))
    assert (result.score, result.ci95) == (None, None) and "nan" in result.details["reason"]
    best, _ = best_point("it", {"lr": [np.nan, 1]}, lambda settings: settings["lr"])
    assert best == {"lr": 1}
