"""An interrupted model carries on, and ends with the bytes of one that was not."""

import errno
import os
import signal
from dataclasses import replace
from unittest import mock

import pytest
import torch

from embedlab import EmbedlabError, Workbench
from embedlab.models.cbow import CBOW
from embedlab.models.cslm import CSLM
from embedlab.models.deps import Deps
from embedlab.models.glove import GloVe
from embedlab.models.skipgram import SkipGram
from embedlab.models.structured import Structured
from embedlab.system.runtime import Runtime
from embedlab.training.checkpoints import Checkpoints
from tests.conftest import call, started, wait_until
from tests.models.test_models import make

SHARED = {"dim": 8, "min_count": 2, "threads": 1, "effort": "classic"}
CSLM_SETTINGS = {"epochs": 3, "hidden": 8, "samples": 9, "batch_size": 200}


def place(folder):
    files = list(folder.glob("outputs/store/embedding/*.checkpoint"))
    return torch.load(files[0], weights_only=True)["place"] if files else (0, 0)


@pytest.fixture(scope="module")
def wide_file(topics_file):
    """With enough words for GloVe to have several steps an epoch."""
    lines = [line.split("\t") for line in topics_file.read_text().split("\n")]
    path = topics_file.with_name("wide.conllu")
    path.write_text(
        "\n".join("\t".join([f[0], f"{f[1]}_{n % 23}", *f[2:]]) if f[0] else "" for n, f in enumerate(lines))
    )
    return path


def exported(wide_file, store, model, settings, **options):
    """The bytes of the model's vector file."""
    path = store.with_suffix(".bin")
    Workbench(wide_file, store=store, **SHARED, **options).train(model, **settings).save(path)
    return path.read_bytes()


@pytest.mark.slow
def test_a_process_that_is_killed_mid_epoch_ends_with_the_same_bytes(tmp_path, wide_file):
    command = ["train", "model=cbow", "model.epochs=10", f"corpus.path={wide_file}", "logger=none"]
    command += ["export=a.bin", *(f"{key}={value}" for key, value in SHARED.items())]

    with started(tmp_path, *command, "checkpoint_seconds=0") as process:

        def is_held_mid_epoch():
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            return all(place(tmp_path)) or process.send_signal(signal.SIGCONT)

        wait_until(is_held_mid_epoch, process)
        process.kill()
        assert process.wait() == -signal.SIGKILL
    notice = f"cbow: carrying on from {sum(place(tmp_path)) / 10:.0%}"
    assert notice in call(tmp_path, *command).stderr
    assert (tmp_path / "a.bin").read_bytes() == exported(wide_file, tmp_path / "b", "cbow", {"epochs": 10})
    assert {path.suffix for path in tmp_path.glob("outputs/store/embedding/*")} <= {"", ".lock"}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("glove", {"epochs": 3}),
        ("joint", {"epochs": 3}),
        ("cslm", CSLM_SETTINGS),
        ("contrastive", {"epochs": 3, "batch_size": 8}),
    ],
)
@pytest.mark.slow
def test_the_other_models_carry_on_from_a_save_mid_epoch(tmp_path, wide_file, model, settings, capsys):
    store, save = tmp_path / "outputs/store", Checkpoints._save

    def save_and_crash(self, trainer, index):
        if trainer.current_epoch and index:
            save(self, trainer, index)
            raise ZeroDivisionError

    with mock.patch.object(Checkpoints, "_save", save_and_crash), pytest.raises(ZeroDivisionError):
        exported(wide_file, store, model, settings, checkpoint_seconds=0)
    assert all(place(tmp_path))
    notice = f"{model}: carrying on from {sum(place(tmp_path)) / 3:.0%}"
    resumed = exported(wide_file, store, model, settings)
    assert notice in capsys.readouterr().err
    assert resumed == exported(wide_file, tmp_path / "b", model, settings)
    assert {path.suffix for path in store.glob("embedding/*")} <= {"", ".lock"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_saves_the_place_and_leaves_no_entry(tmp_path, small, number):
    endless = ["model.epochs=1000000", "checkpoint_seconds=2", "logger=none"]
    with started(tmp_path, "train", *small, *endless) as process:
        wait_until(lambda: list(tmp_path.rglob("*.checkpoint")), process)[0].unlink()
        process.send_signal(number)
        assert process.wait(60) == 130
    assert sum(place(tmp_path)) > 0 and "Interrupted" in (tmp_path / "log").read_text()
    assert not list(tmp_path.glob("outputs/store/embedding/*/*"))


def interrupted(model, runtime, at, number=signal.SIGINT):
    """Training that gets a signal at that point of its curve."""
    points = []

    def on_point(title, point):
        points.append(point)
        if len(points) == at:
            signal.raise_signal(number)

    return model.learn("it", replace(runtime, on_point=on_point)), points


def without_speeds(points):
    return [{key: value for key, value in point.items() if "second" not in key} for point in points]


@pytest.fixture
def runtime(tmp_path):
    return Runtime(threads=1, checkpoint=tmp_path / "a.checkpoint")


@pytest.mark.parametrize(
    ("kind", "options", "at"),
    [
        *((CSLM, {}, at) for at in (3, 10, 11, 21)),  # within an epoch, at its last step, and after that
        (CSLM, {"kernels": False}, 3),
        (SkipGram, {"kernels": False}, 13),
        (SkipGram, {}, 20),
        (Structured, {}, 20),
        (Deps, {"threads": 2}, 13),
        (GloVe, {"threads": 2}, 13),
    ],
)
@pytest.mark.slow
def test_the_curve_and_the_metadata_are_those_of_an_unbroken_run_too(
    topics, runtime, kind, options, at, monkeypatch
):
    monkeypatch.setattr("embedlab.models.cslm._BATCHES_A_SHUFFLE", 32)  # so that an epoch has two shuffles
    runtime = replace(runtime, **options)
    settings = {"softmax": "sampled", "batch_size": 448} if kind is CSLM else {}
    expected, curve = interrupted(make(kind, topics, **settings), replace(runtime, checkpoint=None), None)
    with pytest.raises(KeyboardInterrupt):
        interrupted(make(kind, topics, **settings), runtime, at)
    result, points = interrupted(make(kind, topics, **settings), runtime, None)
    assert result.vectors.tobytes() == expected.vectors.tobytes()
    assert without_speeds(points) == without_speeds(curve)
    assert without_speeds([result.provenance]) == without_speeds([expected.provenance])
    assert result.provenance["training_seconds"] > result.provenance["earlier_seconds"] > 0
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("saves", [True, False])
def test_a_handler_that_returns_is_called_after_any_save_and_training_goes_on(topics, runtime, saves):
    seen, before = [], signal.signal(signal.SIGTERM, lambda *_: seen.append(runtime.checkpoint.exists()))
    try:
        _, points = interrupted(make(CBOW, topics), runtime if saves else Runtime(1), 3, signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert seen == [saves] and points[-1]["epoch"] == 2


@pytest.fixture
def checkpoint(topics, runtime):
    with pytest.raises(KeyboardInterrupt):
        interrupted(make(CBOW, topics), runtime, 13)
    return runtime.checkpoint


def test_another_number_of_threads_carries_on_too(topics, runtime, checkpoint):
    result, points = interrupted(make(CBOW, topics), replace(runtime, threads=2), None)
    assert result.provenance["repeatable"] is False
    assert len(points) == 14 and points[-1]["epoch"] == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-99], lambda data: data[:3000] + bytes(99) + data[3099:]]
)
def test_a_damaged_checkpoint_is_not_trained_from(topics, runtime, checkpoint, damage, capsys):
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    result, expected = (make(CBOW, topics).learn("it", how) for how in (runtime, Runtime(threads=1)))
    assert (result.vectors == expected.vectors).all() and "is damaged" in capsys.readouterr().err


def test_a_newer_checkpoint_is_refused(topics, runtime):
    torch.save({"format": 2}, runtime.checkpoint)
    with pytest.raises(EmbedlabError, match="newer embedlab"):
        make(CBOW, topics).learn("it", runtime)


def test_a_full_disk_keeps_the_last_checkpoint_and_the_training(topics, runtime, checkpoint, capsys):
    before = checkpoint.read_bytes()
    with mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "full")):
        assert len(make(CBOW, topics).learn("it", replace(runtime, checkpoint_seconds=0))) == 40
    assert checkpoint.read_bytes() == before and list(checkpoint.parent.iterdir()) == [checkpoint]
    assert "is the disk full?" in capsys.readouterr().err
