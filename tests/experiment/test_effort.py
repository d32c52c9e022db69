"""What `effort` sets, what it leaves to the user, and what it warns of."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab import Embedding, EmbedlabError, Workbench, effort
from embedlab.experiment.health import mean_cosine
from embedlab.experiment.trained import Trained
from embedlab.inference.steps import transformed
from embedlab.matrices import whitening_steps
from embedlab.models.skipgram import SkipGram
from tests.conftest import call, put, results
from tests.recipes import compose


@pytest.fixture
def small(small):
    return [setting for setting in small if setting != "effort=classic"]


@pytest.fixture
def ner(topic_tags):
    return [
        "task=ner",
        *(f"task.{key}={path}" for key, path in zip(("train", "dev", "test"), topic_tags, strict=True)),
    ]


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        *(([], "classic"), (["data=sample"], "classic"), (["data=paper", "corpus.path=a"], "classic")),
        *(
            (["data=open"], "standard"),
            (["corpus.path=a"], "standard"),
            (["data=open", "effort=classic"], "classic"),
        ),
    ],
)
@pytest.mark.slow
def test_the_default_follows_the_data(overrides, expected):
    assert compose("evaluate", overrides)["effort"] == expected


@given(st.integers(1, 10**11), st.integers(1, 10**11))
def test_the_rule_passes_through_its_values_and_never_turns_back(one, other):
    values = 60, 30, 15, 5
    assert tuple(effort.by_size(values, size) for size in effort.SIZES) == values
    assert 60 >= effort.by_size(values, min(one, other)) >= effort.by_size(values, max(one, other)) >= 5


def test_between_two_sizes_a_value_goes_as_a_power():
    assert effort.by_size((1e-2, 1e-4, 1e-5, 1e-5), round(200_000 * 10**0.5)) == 1e-3


@pytest.mark.slow
def test_a_result_records_what_was_used_and_the_users_settings_win(tmp_path, small, ner):
    call(tmp_path, "evaluate", *small, *ner, "logger=none", "models.skipgram.lr=0.0123")
    (result,) = results(tmp_path).values()
    settings, epochs = result["settings"], SkipGram.standard["epochs"][0]
    assert (settings["effort"], settings["unknown"], settings["min_count"]) == ("standard", "subwords", 1)
    assert (settings["models.skipgram.epochs"], settings["models.skipgram.lr"]) == (epochs, 0.0123)
    assert result["provenance"]["settings"]["epochs"] == epochs
    assert settings["tagger.epochs"] == result["details"]["tagger"]["epochs"] == 40
    assert "effort:" not in json.dumps(result) and "collapsed" not in str(result["warnings"])


def test_a_setting_that_copies_one_left_to_effort_gets_its_number(tmp_path, topics_file):
    put(
        tmp_path / "conf/model/mine.yaml",
        "defaults: [deps, _self_]\nname: mine\nnegatives: ${min_count}\nepochs: 1\n",
    )
    bench = Workbench(topics_file, config_dir=tmp_path / "conf", store=tmp_path / "store", dim=8)
    assert bench.train("mine").provenance["settings"]["negatives"] == 1


def test_a_failed_job_keeps_to_the_row_of_its_embedding(tmp_path, small):
    grid = ["embedding=skipgram", "task=ws353,ner", "models.skipgram.epochs=1", "logger=none"]
    call(tmp_path, "evaluate", "-m", *small, *grid, "hydra.sweep.dir=it", status=1)
    names = {line.split(",")[0] for line in (tmp_path / "it/tables.csv").read_text().splitlines()[1:]}
    assert names == {"random", "skipgram"}


@pytest.mark.parametrize("model", ["glove", "joint", "fasttext"])
@pytest.mark.slow
def test_centring_moves_unseen_words_with_the_rest(tmp_path, topics_file, model):
    plain, centred = (
        Workbench(topics_file, store=tmp_path, dim=8, threads=1, centre=centre, whiten=0).train(
            model, epochs=2
        )
        for centre in (False, True)
    )
    mean = plain.vectors.mean(axis=0)
    np.testing.assert_allclose(centred.vectors, plain.vectors - mean, atol=1e-5)
    np.testing.assert_allclose(
        *(e.unseen.vectors(["sky77"]) - m for e, m in ((centred, 0), (plain, mean))), atol=1e-3
    )


def test_whitening_evens_out_the_directions_and_leaves_empty_ones_empty():
    rows = (np.random.default_rng(0).normal(size=(5000, 3)) * [16, 4, 0] + 5).astype(np.float32)
    spreads = transformed(rows, whitening_steps(rows, True, 0.5)).std(axis=0)
    assert spreads[0] / spreads[1] == pytest.approx(2, rel=0.05) and spreads[2] < 1e-4


@given(st.integers(20, 60), st.floats(0, 3))
def test_the_mean_cosine_is_that_of_all_pairs(count, offset):
    rows = np.random.default_rng(count).normal(size=(count, 5)) + offset
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    assert mean_cosine(rows) == pytest.approx((unit @ unit.T)[np.triu_indices(count, 1)].mean(), abs=1e-4)


@pytest.mark.slow
def test_bad_vectors_are_named_in_the_terminal_the_result_and_the_report(tmp_path, small, ner, monkeypatch):
    def collapsed(self, title, runtime):
        noise = np.random.default_rng(0).normal(size=(40, 1))
        return Embedding(self.corpus.words, np.ones((40, 8)) + 0.01 * noise * np.eye(8)[0])

    monkeypatch.setattr(SkipGram, "learn", collapsed)
    done = call(tmp_path, "evaluate", "-m", *small, *ner, "logger=none", "hydra.sweep.dir=it")
    collapse, below = next(iter(results(tmp_path).values()))["warnings"]
    assert (
        "collapsed, to a mean cosine of 1.00: raise" in collapse
        and "not above random vectors on the dev data of ner" in below
    )
    for text in done.stderr, " ".join(done.stdout.split()), (tmp_path / "it/report.html").read_text():
        assert collapse[:50] in text and below[:50] in text
    classic = call(tmp_path, "train", *small, "effort=classic", "logger=none")
    assert "set effort=standard" in classic.stderr


def thorough(tmp_path, topics_file, topic_tags, *more):
    task = [
        "task=ner",
        f"task.train={topic_tags[0]}",
        f"task.dev={topic_tags[1]}",
        f"task.test={topic_tags[2]}",
    ]
    settings = [f"corpus.path={topics_file}", "dim=8", "threads=1", "effort=thorough", "tagger.epochs=1"]
    settings += ["models.skipgram.epochs=1", "floor=false", "logger=none", "hydra.run.dir=it"]
    call(tmp_path, "evaluate", *settings, *task, *more)
    return results(tmp_path)[tmp_path / "it"]


@pytest.mark.slow
def test_a_search_leaves_given_settings_alone_and_carries_on(tmp_path, topics_file, topic_tags, monkeypatch):
    built, build = [], Trained.build

    def counted(self, inputs, runtime):
        if len(built) == 2 and not (tmp_path / "stopped").exists():
            put(tmp_path / "stopped")
            raise KeyboardInterrupt
        built.append(dict(self.model.settings))
        return build(self, inputs, runtime)

    monkeypatch.setattr(Trained, "build", counted)
    with pytest.raises((KeyboardInterrupt, AssertionError)):
        thorough(tmp_path, topics_file, topic_tags)
    result = thorough(tmp_path, topics_file, topic_tags)
    trials = result["provenance"]["tuning"]
    assert len(built) == len(trials) + 1 > 4  # each trial once, and then the chosen settings
    assert {settings["epochs"] for settings in built} == {1}
    chosen = {name: result["settings"][f"models.skipgram.{name}"] for name in trials[0]["settings"]}
    (winner,) = (trial for trial in trials if trial["settings"] == chosen)
    assert winner["dev_scores"]["ner"] >= trials[0]["dev_scores"]["ner"]
    assert winner["dev_scores"]["ner"] == pytest.approx(result["details"]["dev_score"])
    assert (
        max(trial["dev_scores"]["ner"] for trial in trials)
        <= winner["dev_scores"]["ner"] + 0.1 * trials[0]["margins"]["ner"]
    )


def test_a_search_keeps_to_its_time(tmp_path, topics_file, topic_tags):
    assert (
        len(thorough(tmp_path, topics_file, topic_tags, "thorough.seconds=0.001")["provenance"]["tuning"])
        == 1
    )


@pytest.mark.slow
def test_a_search_on_word_benchmarks_is_scored_on_the_rest(tmp_path):
    search = {"thorough": {"seconds": 0.001}, "auto": {"tasks": ["ws353"]}}
    text = (
        "tiger cat book paper computer keyboard plane car train telephone television radio money bank stock"
    )
    bench = Workbench([text.split()] * 200, effort="thorough", dim=4, threads=1, store=tmp_path, **search)
    vectors = bench.train("cbow", epochs=1)
    assert bench.evaluate(vectors, "ws353").settings["hold_out"]


def test_an_unknown_effort_is_refused():
    with pytest.raises(EmbedlabError, match="did you mean standard"):
        compose("train", ["effort=standart"])


@pytest.mark.parametrize(
    ("tokens", "whiten"), [(300, 1), (15_000, 1), (54_000, 0.39), (195_000, 0.15), (10**9, 0.15)]
)
def test_less_text_is_whitened_more(tokens, whiten):
    assert effort.post_processing(tokens, 15_000) == {"centre": True, "whiten": whiten}


def test_full_whitening_lifts_a_faint_direction_and_no_empty_one():
    rows = (np.random.default_rng(0).normal(size=(500, 3)) * [1, 0.01, 0]).astype(np.float32)
    steps = whitening_steps(rows, centre=True, whiten=1)
    first, faint, _ = transformed(rows, steps).std(axis=0)
    assert faint == pytest.approx(first, rel=0.01) and abs(steps[-1][1][2, 2]) == pytest.approx(10)
