"""Trainer's flags, on a fused model and on one that descends by autograd."""

import json
import subprocess
import sys

import pytest
import torch
from pytorch_lightning.callbacks import EarlyStopping, LambdaCallback, ModelCheckpoint, Timer

from embedlab import EmbedlabError
from embedlab.models.cslm import CSLM
from embedlab.models.skipgram import SkipGram
from embedlab.system.runtime import Runtime
from embedlab.training.flags import check, shaping
from tests.models.test_models import make


def node(name, **arguments):
    return {"_target_": f"pytorch_lightning.callbacks.{name}", **arguments}


@pytest.fixture(params=[SkipGram, CSLM])
def train(request, topics, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(epochs=2, threads=1, **flags):
        check(flags)
        model = make(
            request.param, topics, epochs=epochs, **({"batch_size": 1024} if request.param is CSLM else {})
        )
        points = []
        runtime = Runtime(
            threads, checkpoint=tmp_path / "a", flags=flags, on_point=lambda _, p: points.append(p)
        )
        model.result = model.learn("it", runtime)
        model.points = [point for point in points if "loss" in point]
        return model

    return run


@pytest.mark.parametrize(
    ("flags", "steps", "last"),
    [
        ({"limit_train_batches": 3}, 6, (1, 3)),
        ({"limit_train_batches": 3, "threads": 2}, 6, (1, 3)),
        ({"limit_train_batches": 2, "max_steps": 3}, 3, (1, 1)),
        ({"max_steps": 3}, 3, (0, 3)),
        ({"fast_dev_run": True}, 1, (0, 1)),
    ],
)
def test_a_limit_cuts_training_short_and_the_curve_ends_there(train, flags, steps, last):
    model = train(**flags)
    assert model.trainer.global_step == steps and model.steps > 10
    assert model.points[-1]["epoch"] == last[0] + last[1] / model.steps
    assert model.points[-1]["loss"] == model.result.provenance["loss"]


def test_max_time_stops_training(train):
    def an_hour_passes(trainer, *_):
        next(callback for callback in trainer.callbacks if isinstance(callback, Timer))._offset += 3600

    model = train(max_time="00:01:30:00", callbacks=[LambdaCallback(on_train_batch_start=an_hour_passes)])
    assert model.trainer.global_step == model.points[-1]["step"] == 2


def test_max_epochs_is_the_modules_epochs(train):
    assert train(5, max_epochs=1).result.vectors.tobytes() == train(1).result.vectors.tobytes()


@pytest.mark.parametrize("ready_made", [False, True])
def test_early_stopping_watches_the_loss_afresh_in_each_fit(train, ready_made):
    arguments = {"monitor": "loss", "min_delta": 99, "patience": 2}
    callbacks = [EarlyStopping(**arguments)] if ready_made else {"stop": node("EarlyStopping", **arguments)}
    for _ in range(2):
        assert train(9, callbacks=callbacks, limit_train_batches=1).trainer.global_step == 3


def test_neutral_flags_do_their_work_and_change_no_byte(train, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(sys.modules["pytorch_lightning"]._logger, "propagate", True)
    flags = {"callbacks": [node("ModelCheckpoint", monitor="loss", filename="{epoch}")], "profiler": "simple"}
    flags |= {"log_every_n_steps": 7, "num_sanity_val_steps": 1}
    model = train(**flags)
    assert not shaping(flags) and model.result.vectors.tobytes() == train().result.vectors.tobytes()
    saved = torch.load(tmp_path / "lightning_logs/it/checkpoints/epoch=1.ckpt", weights_only=True)
    torch.testing.assert_close(saved["state_dict"], model.state_dict())
    assert [point["step"] for point in model.points[:2]] == [7, 14] and "Profiler Report" in caplog.text


def test_mixed_precision_applies_or_says_that_it_does_not(train, capsys):
    mixed, plain = train(max_steps=2, precision="bf16-mixed"), train(max_steps=2, precision="32-true")
    same = mixed.result.vectors.tobytes() == plain.result.vectors.tobytes()
    assert same == isinstance(mixed, SkipGram) == ("precision does not apply" in capsys.readouterr().err)


def test_the_perplexity_is_over_the_batches_that_were_validated(topics):
    def perplexity(**flags):
        model = make(CSLM, topics)
        model.held_out = tuple(torch.cat([part] * 4) for part in model.held_out)
        return model.learn("it", Runtime(1, flags={"max_steps": 1, **flags})).provenance["perplexity"]

    assert perplexity(limit_val_batches=1) == pytest.approx(perplexity(), rel=0.02)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            {"limit_train_batch": 3},
            "no setting trainer.limit_train_batch: did you mean trainer.limit_train_b",
        ),
        ({"gradient_clip_val": 1}, "trainer.gradient_clip_val cannot work here.*manual optimisation"),
        ({"num_nodes": 2}, "trainer.num_nodes cannot work here"),
        ({"max_epochs": -1}, "trainer.max_epochs must be a whole number"),
        ({"precision": "64-true"}, "32-true or bf16-mixed"),
        ({"callbacks": [node("StochasticWeightAveraging")]}, "StochasticWeightAveraging cannot work here"),
        ({"callbacks": [node("EarlyStoping")]}, "cannot be imported"),
        ({"callbacks": [node("EarlyStopping")]}, "cannot make a new .*monitor"),
        ({"callbacks": ["early"]}, "give each callback's class as _target_"),
        ({"max_time": "soon"}, "Lightning refuses.*soon"),
        ({"callbacks": [node("EarlyStopping", monitor="f1")], "max_steps": 1}, "Lightning refuses.*`loss`"),
    ],
)
def test_what_cannot_work_is_refused(topics, flags, message):
    with pytest.raises(EmbedlabError, match=message):
        check(flags)
        make(SkipGram, topics).learn("it", Runtime(1, flags=flags))


def test_only_what_can_change_the_result_is_in_the_key():
    def key(**flags):
        return json.dumps(shaping(flags), sort_keys=True)

    stop = node("EarlyStopping", monitor="loss")
    assert key(precision=32, max_time=None, fast_dev_run=False, callbacks=[ModelCheckpoint()]) == "{}"
    assert (
        key(callbacks={"a": stop, "b": node("RichProgressBar"), "c": None}) == key(callbacks=[stop]) != "{}"
    )
    assert key(callbacks=[{"_target_": "mine.ModelCheckpoint"}]) != "{}"
    assert key(limit_train_batches=1) != key(limit_train_batches=1.0)
    first, again, other = (key(callbacks=[EarlyStopping("loss", patience=n)]) for n in (1, 1, 2))
    assert first == again != other


def test_keys_and_an_empty_check_import_no_torch():
    code = "from embedlab.training.flags import *; check({}); shaping({'max_steps': 1}); import sys"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)
