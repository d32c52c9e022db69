"""Sweeps that fail in part, run side by side, or go through a launcher."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import safetensors.numpy
import torch

from embedlab.cli import launchers, study_progress, sweep
from embedlab.config.compose import Composer
from embedlab.config.options import Options
from embedlab.config.overrides import Override
from embedlab.config.sweeps import SweepSettings
from embedlab.system import progress
from tests.conftest import call, put, results, run, started, wait_until


@pytest.fixture
def grid(small, source):
    pairs = source("sea0 sea1 9\nsea0 farm1 1\nsky0 sky1 8\nsky2 city1 2\n", "pairs.txt").path
    return ["evaluate", "-m", *small, "logger=none", "task=similarity", f"task.path={pairs.name}"]


def table(output):
    lines = output.partition("\nVerdict")[0].splitlines()
    return {words[0]: words[1:] for words in map(str.split, lines) if words}


def checkpoints(folder):
    return [
        torch.load(path, weights_only=True)["place"] for path in folder.glob("outputs/store/*/*.checkpoint")
    ]


@pytest.mark.slow
def test_a_failing_job_costs_only_its_own_cell_and_a_rerun_does_only_that(tmp_path, small):
    command = [
        "evaluate",
        "-m",
        *small,
        "data=sample",
        "embedding=cbow,glove",
        "task=ws353,rw,simlex",
        "logger=none",
    ]
    done = call(tmp_path, *command, "models.cbow.lr=1e20", "models.cbow.subsample=0", status=1)
    assert (table(done.stdout)["cbow"], table(done.stdout)["glove"]) == (
        ["failed"] * 3,
        ["none", "failed", "none"],
    )
    assert done.stderr.count("\n  failed: ") == 4 and done.stderr.count("Error: ") == 2
    assert (
        "lower the model's lr.\n  failed: embedding=cbow task=ws353\n  failed: embedding=cbow task=simlex"
        in done.stderr
    )
    assert "data=open or data=paper has it.\n  failed: embedding=cbow task=rw" in done.stderr
    assert "2 failed:</strong> Training cbow diverged" in next(tmp_path.rglob("report.html")).read_text()
    again = call(tmp_path, *command, "task=ws353,simlex", "hydra.sweep.dir=again")
    assert "cbow: 40 words" in again.stderr and "glove: " not in again.stderr


@pytest.mark.slow
def test_two_sweeps_at_once_keep_apart_and_build_an_embedding_once(tmp_path, grid):
    shared = [*grid, "embedding=glove,svd", "models.glove.epochs=2000"]
    with started(tmp_path, *shared) as first:
        wait_until(lambda: list(tmp_path.glob("outputs/store/embedding/*.partial")), first)
        second = call(tmp_path, *shared)
        assert first.wait() == 0
    said = (tmp_path / "log").read_text() + second.stderr
    assert said.count("glove: 40 words") == said.count("svd: 40 words") == 1 and "Waiting for another" in said
    sweeps = [[r["key"] for r in results(folder).values()] for folder in tmp_path.glob("multirun/*/*")]
    assert len(sweeps) == 2 and len(sweeps[0]) == 2 and sweeps[0] == sweeps[1]


@pytest.mark.slow
def test_a_named_folder_serves_one_sweep_and_a_killed_one_blocks_nobody(tmp_path, grid):
    named = [*grid, "embedding=cbow", "hydra.sweep.dir=named"]
    with started(tmp_path, *named, "models.cbow.epochs=1000000") as process:
        wait_until(lambda: list(tmp_path.glob("outputs/store/embedding/*.partial")), process)
        assert "Another sweep is using named" in call(tmp_path, *named, status=1).stderr
        assert "is being built, and stays" in call(tmp_path, "store", "remove=unfinished").stderr
    assert "Removed 1 entry" in call(tmp_path, "store", "remove=unfinished").stdout
    assert "Waiting" not in call(tmp_path, *named).stderr


@pytest.mark.slow
def test_a_full_disk_gives_a_message_and_no_score(tmp_path, grid):
    """A limit on the size of files stands in for it."""
    command = [*grid, "embedding=random", "dim=8,2000", "floor=false"]
    call(tmp_path, *command[:-2])
    full = subprocess.run(
        [sys.executable, "-B", "-m", "embedlab", *command],  # -B, or the limit would cut bytecode files short
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert full.returncode == 1 and "Traceback" not in full.stderr
    assert "The store outputs/store has no room for another embedding" in full.stderr
    assert "random 2000 failed" in " ".join(full.stdout.split())
    assert not list(tmp_path.rglob("*partial*")) and "failed" not in call(tmp_path, *command).stdout


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
@pytest.mark.slow
def test_a_launcher_gives_what_one_process_does(tmp_path, grid, launcher):
    command = [*grid, "embedding=deps,svd", "models.deps.negatives=3", "export=same.vec"]
    done = run(tmp_path, *command, f"hydra/launcher={launcher}", status=1)
    assert done.stderr.count("same.vec holds another job's vectors") == 1
    assert len({result["sweep"] for result in results(tmp_path / "multirun").values()}) == 1
    alone = call(tmp_path, *command[:-1], "store=alone")
    first, second = (
        own.stdout[own.stdout.index("Word tasks") : own.stdout.index("The results")] for own in (done, alone)
    )
    assert first == second


@pytest.mark.slow
def test_stopping_a_parallel_sweep_saves_the_place_of_each_job(tmp_path, grid):
    endless = ["embedding=cbow", "models.cbow.epochs=1000000", "seed=1,2,3", "checkpoint_seconds=2"]
    with started(tmp_path, *grid, *endless, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2") as process:
        wait_until(lambda: len(checkpoints(tmp_path)) == 2, process)
        for path in tmp_path.rglob("*.checkpoint"):
            path.unlink()
        process.terminate()
        assert process.wait(60) == 130
    assert [sum(place) > 0 for place in checkpoints(tmp_path)] == [True, True]
    assert "Traceback" not in (tmp_path / "log").read_text()


def workers(process):
    files = Path(f"/proc/{process.pid}/task").glob("*/children")
    children = [int(pid) for file in files for pid in file.read_text().split()]
    return [pid for pid in children if b"LokyProcess" in Path(f"/proc/{pid}/cmdline").read_bytes()]


@pytest.mark.slow
def test_a_worker_that_is_asked_to_stop_costs_only_its_job(tmp_path, grid):
    jobs = [
        "embedding=cbow,random",
        "models.cbow.epochs=1000000",
        "seed=1,2",
        "floor=false",
        "checkpoint_seconds=0",
    ]
    with started(tmp_path, *grid, *jobs, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2") as process:
        wait_until(lambda: len(checkpoints(tmp_path)) == 2, process)
        for worker in workers(process):
            os.kill(worker, signal.SIGTERM)
        assert process.wait(60) == 1
    assert len(results(tmp_path / "multirun")) == (tmp_path / "log").read_text().count("  failed: ") == 2


@pytest.mark.slow
def test_a_killed_worker_is_reported_with_the_table_so_far(tmp_path, grid):
    jobs = ["embedding=random,cbow", "models.cbow.epochs=1000000", "floor=false", "checkpoint_seconds=0"]
    with started(tmp_path, *grid, *jobs, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2") as process:
        wait_until(lambda: checkpoints(tmp_path) and results(tmp_path / "multirun"), process)
        os.kill(workers(process)[0], signal.SIGKILL)
        assert process.wait(60) == 1
    said = (tmp_path / "log").read_text()
    assert table(said)["cbow"] == ["failed"] and "±" in table(said)["random"][0] and "was killed" in said


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("joblib seed=range(100)", "hydra.launcher.n_jobs=12 jobs_at_once=12"),
        ("joblib seed=1,2 task=pos,ner", "hydra.launcher.n_jobs=4 jobs_at_once=4"),
        ("joblib seed=range(100) hydra.launcher.n_jobs=2", "hydra.launcher.n_jobs=2 jobs_at_once=2"),
        ("joblib seed=range(100) threads=4", "hydra.launcher.n_jobs=3"),
        ("submitit_local seed=1,2", "jobs_at_once=2"),
        ("slurm seed=1,2", ""),
    ],
)
def test_the_cores_are_shared_out(overrides, expected):
    given = list(map(Override.parse, f"hydra/launcher={overrides}".split()))
    with mock.patch.object(launchers, "usable_cores", lambda: 12):
        added = launchers.arrange(SweepSettings(Composer("evaluate", Options()), given), given)[len(given) :]
    assert [str(override) for override in added if "batch_size" not in override.key] == expected.split()


def test_the_slurm_config_is_ready_and_requeues(tmp_path):
    shown = call(
        tmp_path, "evaluate", "hydra/launcher=slurm", "--cfg", "hydra", "-p", "hydra.launcher"
    ).stdout
    assert "SlurmLauncher" in shown and "requeue: true" in shown


@pytest.mark.slow
def test_a_combination_brings_its_sources_and_its_vectors_go_to_wandb_once_on_request(tmp_path, grid):
    asked = ["embedding=custom", "embedding.sources=[random,glove]", "floor=false", "tagger.seed=1,2"]
    done = call(tmp_path, *(own for own in grid if own != "logger=none"), *asked, "logger.artifacts=true")
    assert {"random", "glove", "random+glove-concat"} < table(done.stdout).keys()
    assert len(results(tmp_path / "multirun")) == 2 and "Warning" not in done.stderr
    (file,) = tmp_path.glob("multirun/*/*/*/wandb/vectors.safetensors")
    assert safetensors.numpy.load_file(file)["vectors"].shape == (40, 16)
    assert b"random_glove-concat" in next(file.parent.glob("offline-run-*/*.wandb")).read_bytes()


def test_a_studys_bar_follows_the_results_of_its_jobs_and_the_bars_within_them(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sweep.current, "folder", tmp_path)
    monkeypatch.setattr(study_progress, "_SECONDS_BETWEEN_LOOKS", 0.001)
    given = "embedding=a,b task=pos,ner hydra.sweep.subdir=1-single/${hydra.job.num}"
    stage = study_progress.Stage.of(list(map(Override.parse, given.split())), tokens_trained_on=100_000)
    assert stage == ("1-single", 4, 6)
    shown = []
    with study_progress.StudyProgress(lambda *update: shown.append(update), 12).of(stage):
        put(tmp_path / "1-single/0/result.json")
        wait_until(lambda: (1 / 8, "") in shown)
        with progress.bar("glove") as update:
            update(0.5, "loss 1")
            progress.step("glove is built")
            wait_until(lambda: (1.25 / 8, "glove 50%") in shown)
    assert not capsys.readouterr().err


def test_a_log_gets_no_time_left_until_there_is_enough_to_tell_it_from(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    with progress.bar("study") as update:
        update(0.001, "tagger 4%")
        update(0.5, "")
    assert capsys.readouterr().err.splitlines() == ["study: 0%  tagger 4%", "study: 50%, 0:00:00 left"]
