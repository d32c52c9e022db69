"""What users of Hydra and Lightning expect, from a folder outside the checkout."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from embedlab import EmbedlabError, Workbench
from embedlab.component import ComponentSpec
from embedlab.datasets import catalogue
from embedlab.effort import ByEffort
from embedlab.system.runtime import Runtime
from embedlab.tasks.similarity import Similarity
from tests.conftest import ROOT, embedlab, put, results
from tests.recipes import job_of, with_sample_corpus

CLASSES = "tests.cli.users_classes"
OWN = "--config-dir mine corpus.path=text.txt min_count=1 dim=3 threads=1 logger=none"


@pytest.fixture(autouse=True)
def home(elsewhere):
    put("text.txt", "a b c d\n" * 50)
    put("tags.txt", "".join(f"a B-X\nb{number} O\n\n" for number in range(30)))
    put("mine/model/flat.yaml", f"name: flat\n_target_: {CLASSES}.Constant\nepochs: few\nlr: -2")
    put("mine/combination/scaled.yaml", f"name: scaled\n_target_: {CLASSES}.Scaled\npower: 'on'")
    put("mine/task/width.yaml", f"name: width\n_target_: {CLASSES}.Width\nbatch_size: 0.5")
    put("mine/task/dev.yaml", f"name: dev\n_target_: {CLASSES}.WidthWithDev")


def result(line):
    embedlab(f"{line} hydra.run.dir=run")
    return json.loads(Path("run/trained.json" if line.startswith("train") else "run/result.json").read_text())


def fault(line):
    with pytest.raises((EmbedlabError, SystemExit)) as caught:
        embedlab(line)
    return str(caught.value)


def shown(line, capsys):
    embedlab(line)
    return yaml.safe_load(capsys.readouterr().out)


def test_a_users_model_is_evaluated_as_it_was_trained_by_a_task_without_data():
    trained = result(f"train {OWN} model=flat")
    scored = result(f"evaluate {OWN} embedding=flat task=width floor=false")
    assert (scored["score"], scored["provenance"]["digest"]) == (1.5, trained["provenance"]["digest"])
    assert len(list(Path("outputs/store/embedding").glob("*/vectors.npy"))) == 1
    bench = Workbench("text.txt", config_dir="mine", dim=2)
    assert bench.train("flat", lr=7)["a"].tolist() == [7, 7]


def test_a_task_of_a_new_name_that_needs_data_says_so():
    put("mine/task/pairs.yaml", "name: pairs\n_target_: embedlab.tasks.similarity.Similarity\npath: null")
    assert "set task.dataset or task.path" in fault(f"evaluate {OWN} embedding=flat task=pairs")


@pytest.mark.slow
def test_a_class_is_checked_by_its_rules_and_no_others():
    line = f"evaluate {OWN} embedding=custom embedding.sources=[flat,flat] combination=scaled task=width"
    for setting, message in {
        "models.flat.epochs=3": "models.flat.epochs must be few or many, not 3",
        "combination.power=1": "combination.power must be on or off, not 1",
        "+task.colour=red": "There is no setting task.colour",
    }.items():
        assert message in fault(f"{line} {setting}")
    assert result(line)["score"] == 3  # with lr=-2, epochs=few, power=on and batch_size=0.5


@pytest.mark.parametrize(
    "name", ["saved", "saved.yaml", "saved --config-dir mine", "saved --config-path mine"]
)
@pytest.mark.slow
def test_a_saved_file_of_settings_runs_and_overrides_win(name):
    text = "corpus: {path: text.txt}\nmin_count: 1\ndim: 4\nlogger: none\nembedding: random\nseed: 5"
    put("mine/saved.yaml" if "mine" in name else "saved.yaml", text)
    found = result(f"evaluate --config-name {name} dim=6")
    assert (found["embedding"], found["seed"], found["provenance"]["dim"]) == ("random", 5, 6)


@pytest.mark.slow
def test_the_config_that_a_job_saved_runs_that_job_again():
    first = result(f"evaluate {OWN} embedding=random task=ner task.train=tags.txt tagger.epochs=1")
    shutil.copy("run/.hydra/config.yaml", "again.yaml")
    assert result("evaluate --config-name again")["key"] == first["key"]


def test_the_resolved_settings_that_are_shown_can_be_saved_and_mean_the_same(capsys):
    given = "corpus.path=text.txt embedding=deps"
    embedlab(f"evaluate {given} --cfg job --resolve")
    text = put("shown.yaml", capsys.readouterr().out).read_text()
    assert "context_min_count: effort:min_count:10\n" in text
    model = job_of("--config-name=shown").embedding().source.model
    assert model == job_of(*given.split()).embedding().source.model
    assert model.settings["context_min_count"] == ByEffort("min_count", 10)


def test_a_faulty_file_of_settings_is_named():
    put("typo.yaml", "windw: 3")
    put("broken.yaml", "dim: [")
    assert "did you mean window" in fault("evaluate --config-name typo")
    assert "broken is not a YAML file" in fault("evaluate --config-name broken")
    assert "There is no file of settings absent" in fault("evaluate --config-name absent")


@pytest.mark.parametrize("choice", ["data: {}", "defaults: [evaluate, override data: {}, _self_]"])
def test_data_counts_as_chosen_in_a_file_too(choice, capsys):
    put("open.yaml", choice.format("open"))
    both = [shown(f"evaluate {how} --cfg job --resolve", capsys) for how in ("data=open", "-cn open")]
    assert both[0] == both[1]
    put("sample.yaml", choice.format("sample"))
    line = f"{OWN} embedding=random task=pos"
    assert "needs labels" in fault(f"evaluate {line}")
    assert job_of(*line.split(), "-cn", "sample").task().origin.dataset == "sample"


def test_the_config_is_shown_whole_or_in_part(capsys):
    assert shown("evaluate --cfg job -p tagger --resolve data=open effort=classic", capsys)["epochs"] == 4
    assert shown("study --cfg job --resolve dim=7 task=pos,ner", capsys)["combination"]["name"] == "concat"
    assert shown("train --cfg hydra -p hydra.job", capsys)["name"] == "train"
    assert not Path("outputs").exists()


@pytest.mark.parametrize("sweep", ["", "-m"])
@pytest.mark.slow
def test_under_chdir_inputs_and_the_store_stay_and_the_export_goes_with_the_job(sweep):
    folders = "hydra.run.dir=out/0 hydra.sweep.dir=out hydra.job.chdir=true"
    embedlab(f"evaluate {sweep} {OWN} embedding=random task=ner task.train=tags.txt export=a.vec {folders}")
    assert Path("out/0/a.vec").read_text().startswith("4 3\n") and Path("out/0/result.json").exists()
    assert list(Path().rglob("store")) == [Path("outputs/store")] and Path(
        "out/report.html"
    ).exists() == bool(sweep)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("embedlab evaluate embedding=gl", "embedding=glove"),
        ("embedlab train model=cb", "model=cbow"),
        ("embedlab study tagger.ep", "tagger.epochs="),
        ("embedlab ev", "evaluate"),
    ],
)
def test_tab_completion(line, expected, monkeypatch, capsys):
    monkeypatch.setenv("COMP_LINE", line)
    embedlab("-sc query=bash")
    assert expected in capsys.readouterr().out.split()


@pytest.mark.slow
def test_trainer_flags_that_change_the_result_are_in_the_key():
    put("text.txt", "a b c d\n" * 20_000)
    line = f"train {OWN} model=cbow model.subsample=0"
    stopping = "'+trainer.callbacks=[{_target_: pytorch_lightning.callbacks.EarlyStopping, monitor: loss}]'"
    plain, neutral, limited, stopped = (
        result(f"{line} {flag}")
        for flag in ("", "+trainer.enable_progress_bar=false", "+trainer.limit_train_batches=3", stopping)
    )
    assert plain["key"] == neutral["key"] and len({plain["key"], limited["key"], stopped["key"]}) == 3
    assert limited["settings"]["models.cbow.trainer.limit_train_batches"] == 3
    assert limited["provenance"]["digest"] != plain["provenance"]["digest"]
    untrained = [result(f"train {OWN} model=flat {flag}")["key"] for flag in ("", "+trainer.max_steps=3")]
    assert untrained[0] == untrained[1]
    assert "did you mean trainer.max_steps" in fault(f"{line} +trainer.max_step=3")


OPTUNA = "evaluate -m hydra/sweeper=optuna hydra.sweeper.n_jobs=1 hydra.sweep.dir=out floor=false logger=none"


def optimum():
    return yaml.safe_load(Path("out/optimization_results.yaml").read_text())


@pytest.mark.slow
def test_optuna_raises_the_dev_score_and_never_sees_the_test_score():
    trials = "hydra.sweeper.n_trials=4 hydra.sweeper.sampler.seed=1 hydra.sweeper.storage=sqlite:///trials.db"
    embedlab(f"{OPTUNA} {trials} --config-dir mine corpus.path=text.txt embedding=flat task=dev dim=2,9")
    assert {found["score"] for found in results(Path("out")).values()} == {2, 9}
    assert (optimum()["best_params"], optimum()["best_value"]) == ({"dim": 2}, -2)
    with closing(sqlite3.connect("trials.db")) as database:
        assert database.execute("select count(*) from trials").fetchone() == (4,)


@pytest.mark.slow
def test_a_word_benchmark_gives_a_sweeper_its_search_part():
    with_sample_corpus("outputs/store")
    embedlab(f"{OPTUNA} hydra.sweeper.n_trials=1 embedding=random task=ws353 'seed=choice(1)'")
    pairs = catalogue.find("ws353", "similarity").load(Path())
    expected = Similarity(Similarity.dev_view(pairs)).evaluate(Workbench().train("random"), Runtime())
    (found,) = results(Path("out")).values()
    assert optimum()["best_value"] == pytest.approx(expected.score) != found["score"]
    assert found["details"]["pairs"] + expected.details["pairs"] == len(pairs)


@pytest.mark.slow
def test_tagging_gives_a_sweeper_its_dev_score():
    put("wrong.txt", "a O\nb B-X\n")
    files = "task.train=tags.txt task.test=wrong.txt corpus.path=text.txt dim=3 tagger.batch_size=8"
    embedlab(
        f"{OPTUNA} hydra.sweeper.n_trials=1 embedding=random task=ner {files} 'tagger.lr=interval(0.01,0.02)'"
    )
    assert [optimum()["best_value"], *(found["score"] for found in results(Path("out")).values())] == [100, 0]


@pytest.mark.parametrize("how", ["combination=auto", "+task.tune=true +task.batch_size_grid=[1,2]"])
def test_nothing_is_chosen_by_a_task_without_a_dev_score(how):
    assert "has no dev data" in fault(f"evaluate {OWN} embedding=flat task=width {how}")


@pytest.mark.slow
def test_nor_by_a_sweeper(capsys):
    own = "--config-dir mine corpus.path=text.txt embedding=flat task=width"
    fault(f"{OPTUNA} hydra.sweeper.n_trials=1 {own} dim=2,9")
    assert "has no dev data" in capsys.readouterr().err and not results(Path("out"))


def test_released_targets_resolve_to_classes_of_the_same_identity():
    for target in (ROOT / "tests/stores/targets.txt").read_text().split():
        kind = ComponentSpec("it", target).load()
        assert getattr(kind, "store_id", target) == target and kind.__name__ == target.rpartition(".")[2]
