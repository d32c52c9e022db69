"""The Lightning loop, as every module of ours runs it: quiet, with a progress bar and a training curve."""

import logging
import math
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint, ProgressBar
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from pytorch_lightning.utilities.exceptions import MisconfigurationException  # type: ignore[attr-defined]

from embedlab.errors import DivergedError, EmbedlabError
from embedlab.system import interrupts, progress
from embedlab.system.runtime import Point, Runtime
from embedlab.training import ddp, flags
from embedlab.training.checkpoints import Checkpoints, Stopped
from embedlab.training.module import Module
from embedlab.training.monitor import Curve, Monitor


def fit(module: Module, title: str, runtime: Runtime) -> list[Point]:
    """Train the module, and return its curve. Each point also goes to `runtime.on_point` as it is made."""
    if runtime.accelerator == "gpu" and not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        raise EmbedlabError("trainer=gpu needs a GPU, and PyTorch finds none: use trainer=cpu.")
    module.epochs = runtime.flags.get("max_epochs") or module.epochs
    unresumable = sorted(flags.shaping(runtime.flags).keys() - {"max_epochs"})
    if runtime.checkpoint and unresumable:
        # A checkpoint holds neither the steps and time that a limit has counted, nor a callback's state.
        progress.once(f"With trainer.{unresumable[0]}, training that is interrupted starts anew.")
        runtime = replace(runtime, checkpoint=None)
    if module.uses_ddp and runtime.devices > 1:
        with ddp.leading(fit_as, module, title, runtime) as rank:
            points = fit_as(rank, module, title, runtime)
    else:
        points = fit_as(None, module, title, runtime)
    if not all(math.isfinite(end) for weights in module.parameters() for end in weights.detach().aminmax()):
        raise DivergedError(title, module.lr_key)
    losses = [point["loss"] for point in points if "loss" in point]
    # An untrained model may be a little above chance.
    if losses and losses[-1] > 1.5 * module.chance_loss() + 0.1:
        raise DivergedError(title, module.lr_key, f"a loss of {losses[-1]:.3g}, worse than no training")
    return points


def fit_as(rank: ddp.Rank | None, module: Module, title: str, runtime: Runtime) -> list[Point]:
    """Train the module as that rank of several processes, or else alone, and return its curve."""
    torch.set_num_threads(max(1, runtime.threads // runtime.devices) if rank else runtime.dense_threads())
    module.runtime = runtime
    curve = Curve(title, runtime.on_point)
    with _quiet_lightning(), progress.bar(title) as update:
        monitor = Monitor(curve, update)
        checkpoints = Checkpoints(title, module, monitor) if runtime.checkpoint else None
        if module.began[0] == module.epochs:
            return curve.points
        callbacks: list[pl.Callback] = [monitor, checkpoints] if checkpoints else [monitor]
        callbacks.append(_Process(restores_sigterm=not checkpoints, yields=not rank))
        trainer = _trainer(rank, module, curve, callbacks)
        try:
            with _keeping_sigint(), checkpoints or nullcontext():
                trainer.fit(module)
        except (MisconfigurationException, RuntimeError) as error:
            # EarlyStopping raises the latter for a metric that this module does not have.
            is_refusal = isinstance(error, MisconfigurationException) or "EarlyStopping" in str(error)
            if runtime.flags and is_refusal:
                raise _refused(title, error) from error
            raise
        except SystemExit as stop:  # Lightning's answer to Ctrl-C and to SIGTERM, the latter with status 0
            raise KeyboardInterrupt from stop
        except Stopped as stop:
            raise stop.reason from None
    interrupts.check()  # an interrupt after the last step was still being put off for a checkpoint
    return curve.points


def _trainer(rank: ddp.Rank | None, module: Module, curve: Curve, callbacks: list[pl.Callback]) -> pl.Trainer:
    chosen = flags.options(module.runtime.flags)
    callbacks = callbacks + chosen.pop("callbacks")
    if not module.autocasts:
        precision = chosen.pop("precision", "")
        if "mixed" in str(precision):
            progress.once(f"trainer.precision does not apply to {curve.title}, whose kernels are in float32.")
    options = {
        "enable_checkpointing": any(isinstance(callback, Checkpoint) for callback in callbacks),
        "enable_progress_bar": any(isinstance(callback, ProgressBar) for callback in callbacks),
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "precision": module.default_precision(),
        **chosen,
        "max_epochs": module.epochs - module.began[0],
    }
    if rank:
        options |= rank.trainer_options()
    else:  # one process, even inside a Slurm job
        options |= {"devices": 1, "plugins": [LightningEnvironment()]}
    try:
        trainer = pl.Trainer(
            accelerator=module.runtime.accelerator,
            reload_dataloaders_every_n_epochs=1,
            logger=curve,
            callbacks=callbacks,
            **options,
        )
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise _refused(curve.title, error) from error
    trainer.logger = curve  # fast_dev_run takes it away
    return trainer


def _refused(title: str, error: Exception) -> EmbedlabError:
    return EmbedlabError(
        f"Lightning refuses the settings under trainer for {title}: {str(error).rstrip('.')}."
    )


class _Process(pl.Callback):
    """Looks after the process's signals, and follows the load of the machine from step to step."""

    def __init__(self, restores_sigterm: bool, yields: bool) -> None:
        self._handler = signal.getsignal(signal.SIGTERM) if restores_sigterm else None
        self._yields = yields

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        # Lightning's handler would stop training even where the process's, such as submitit's, goes on.
        _restore(signal.SIGTERM, self._handler)
        # An interrupt that was lost just before the checkpoints took over would wait for all of training.
        interrupts.check()

    def on_train_batch_start(self, trainer: pl.Trainer, module: Any, batch: Any, index: int) -> None:
        if self._yields:
            threads = module.runtime.dense_threads()
            if threads != torch.get_num_threads():
                torch.set_num_threads(threads)


def _restore(number: int, handler: Any) -> None:
    if handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(number, handler)


@contextmanager
def _keeping_sigint() -> Iterator[None]:
    """Restore the handler of Ctrl-C after the block, since Lightning ignores every one after the first."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        _restore(signal.SIGINT, handler)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    """Silence Lightning's notices, which are about deliberate choices, such as having no optimiser."""
    wanted = dict.fromkeys(["pytorch_lightning", "lightning_fabric"], logging.ERROR)
    # These two speak only when a flag asks for them.
    wanted |= dict.fromkeys(["pytorch_lightning.callbacks", "pytorch_lightning.profilers"], logging.INFO)
    loggers = list(map(logging.getLogger, wanted))
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric|lightning_utilities")
        for logger in loggers:
            logger.setLevel(wanted[logger.name])
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
