"""What a command does not wait for."""

import json
import os
import subprocess
import sys

import pytest

from embedlab.config.options import Options
from embedlab.models import declared
from tests.conftest import call, run
from tests.recipes import job_of


def logged(folder):
    (found,) = folder.glob("wandb/offline-run-*")
    command = [sys.executable, "-m", "wandb", "leet", "summary", found]
    return json.loads(subprocess.check_output(command, env=os.environ | {"WANDB_ERROR_REPORTING": "false"}))


@pytest.mark.slow
def test_an_answer_from_the_store_imports_no_heavy_library_and_is_still_a_wandb_run(
    tmp_path, small, topic_tags
):
    command = [
        "evaluate",
        *small,
        "embedding=custom",
        "embedding.sources=[cbow,cslm,svd]",
        "combination=autoencoder",
    ]
    command += [
        "task=ner",
        f"task.train={topic_tags[0]}",
        "tagger.epochs=1",
        "effort=standard",
        "models.cbow.epochs=1",
    ]
    command += ["models.cslm.epochs=1", "combination.epochs=1", "tagger.lr=0.002"]
    first = call(tmp_path, *command, "logger=none").stdout
    command += ["hydra.run.dir=job", "+hydra.job.env_set.WANDB_MODE=offline"]  # which wins over the shell's
    done = run(tmp_path, *command, PYTHONPROFILEIMPORTTIME="1", WANDB_MODE="disabled")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    heavy = {
        "torch",
        "pytorch_lightning",
        "numba",
        "gensim",
        "scipy.sparse",
        "scipy.special",
        "sklearn",
    }
    assert "embedlab.cli.jobs" in imported and not imported & heavy
    assert done.stdout.splitlines()[0] == first.splitlines()[0]
    score = json.loads((tmp_path / "job/result.json").read_text())["score"]
    assert logged(tmp_path / "job")["summary"]["score"] == pytest.approx(score)


@pytest.mark.parametrize("name", Options().names("model"))
def test_a_declaration_says_all_that_its_class_does(monkeypatch, name):
    part = job_of(f"model={name}", command="train").model().source.model

    kind, declaration = part.load(), part.declaration()
    assert issubclass(kind, declaration) and declaration.__module__ == declared.__name__
    for name in "store_id version key_defaults standard scaled_by uses_trainer shared".split():
        assert getattr(kind, name) == getattr(declaration, name)
    for name in "has_teacher", "needs":
        assert getattr(kind, name, None) == getattr(declaration, name, None)
    rules = {name for base in kind.__mro__ for name in vars(base).get("rules", {})}
    assert rules == part.rules().keys() <= part.parameters()[0] and part.identity()["class"] == part.target

    monkeypatch.delitem(sys.modules, kind.__module__)
    part.check("model.")
    assert kind.__module__ not in sys.modules


def test_an_answer_from_the_store_says_when_it_has_another_precision(tmp_path, small, topic_tags):
    command = [
        "evaluate",
        *small,
        "embedding=random",
        "task=ner",
        f"task.train={topic_tags[0]}",
        "tagger.epochs=1",
        "logger=none",
    ]
    said = [
        call(tmp_path, *command, f"+trainer.precision={asked}").stderr
        for asked in ("32-true", 32, "bf16-mixed")
    ]
    assert ["has ner as it was trained in 32-true" in text for text in said] == [False, False, True]
