"""What a command does not wait for, and the processes that work beside it."""

import json
import os
import subprocess
import sys
from functools import partial

import pytest

from embedlab import EmbedlabError, aside
from embedlab.cli import wandb_process
from embedlab.component import Part
from embedlab.config.options import Options
from embedlab.experiment import corpora
from embedlab.experiment.lab import Lab
from embedlab.experiment.tracking import Job
from embedlab.models import declared
from embedlab.runtime import Runtime
from embedlab.store.entries import Store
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
    command += ["models.cslm.epochs=1", "combination.epochs=1"]
    first = call(tmp_path, *command, "logger=none").stdout
    command += ["hydra.run.dir=job", "+hydra.job.env_set.WANDB_MODE=offline"]  # which wins over the shell's
    done = run(tmp_path, *command, PYTHONPROFILEIMPORTTIME="1", WANDB_MODE="disabled")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    heavy = {
        "torch",
        "pytorch_lightning",
        "numba",
        "wandb",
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
    part = job_of(f"model={name}", command="train")
    part = part.trained(part["model"]).source.model

    def said():
        names = "version key_defaults standard scaled_by uses_trainer".split()
        others = [
            getattr(part.declaration(), name, None) for name in ("shared", "has_teacher", "reads_spellings")
        ]
        return part.identity(), part.rules(), [*map(part.declared, names)], others

    kind, whole = part.load(), said()
    assert part.rules().keys() <= part.parameters()[0] and whole[0]["class"] == part.target
    monkeypatch.delitem(sys.modules, kind.__module__)
    assert part.declaration() is getattr(declared, kind.__name__) and said() == whole
    part.check("model.")
    assert kind.__module__ not in sys.modules


@pytest.mark.slow
def test_a_large_corpus_is_read_beside_the_imports_to_the_same_bytes(tmp_path, topics_file, monkeypatch):
    monkeypatch.setattr(corpora, "_LARGE", 0)
    (bad := tmp_path / "bad.conllu").write_text(topics_file.read_text().replace("\n3\t", "\n4\t", 1))
    done = []

    def files(path, store, **options):
        lab = Lab(Store(tmp_path / store), tmp_path, Runtime(2))
        entry = corpora.CorpusRecipe("it", str(path), "effort:min_count:1").entry(lab, **options)
        return entry.key, {file.name: file.read_bytes() for file in entry.folder.glob("[!m]*")}

    assert files(topics_file, "a", meanwhile=lambda: done.append(1)) == files(topics_file, "b") and done == [
        1
    ]
    with pytest.raises(EmbedlabError, match=r"bad\.conllu, line 3: word 3 was expected"):
        files(bad, "a", meanwhile=list)


def test_a_process_that_dies_is_an_error_and_one_that_is_not_waited_for_is_ended():
    with pytest.raises(EmbedlabError, match="that was reading it has ended early, with status 1"):
        aside.call(partial(os._exit, 1), list, "reading it")
    with pytest.raises(ZeroDivisionError):
        aside.call(input, lambda: 1 / 0, "waiting")
    assert aside.started[-1].poll() is not None


def test_a_job_goes_on_without_its_wandb_process(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("WANDB_MODE", raising=False)
    wandb_process.start()
    aside.started[-1].kill()
    logger = Part("wandb", "embedlab.experiment.tracking.WandbTracker")
    tracker = wandb_process.tracker_of(logger, Job("job", "train", "group", tmp_path, {}))
    for step in range(5000):
        tracker.point("it", {"step": step})
    tracker.close(failed=False)
    assert "W&B failed, and this job goes on" in capsys.readouterr().err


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
