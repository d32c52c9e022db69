"""The Lightning loop, as every module of ours runs it: quiet, with a progress bar and a training curve."""

import logging
import math
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]

from embedlab import interrupts, progress
from embedlab.errors import DivergedError, EmbedlabError
from embedlab.runtime import Point, Runtime
from embedlab.training import ddp
from embedlab.training.checkpoints import Checkpoints, Stopped
from embedlab.training.module import Module
from embedlab.training.monitor import Curve, Monitor


def fit(module: Module, title: str, runtime: Runtime) -> list[Point]:
    """Train the module, and return its curve. Each point also goes to `runtime.on_point` as it is made."""
    if runtime.accelerator == "gpu" and not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        raise EmbedlabError("trainer=gpu needs a GPU, and PyTorch finds none: use trainer=cpu.")
    shared = module.uses_ddp and runtime.devices > 1
    with ddp.leading(fit_as, module, title, runtime) if shared else nullcontext() as rank:
        points = fit_as(rank, module, title, runtime)
    if not all(math.isfinite(end) for weights in module.parameters() for end in weights.detach().aminmax()):
        raise DivergedError(title, module.lr_key)
    losses = [point["loss"] for point in points if "loss" in point]
    # An untrained model may be a little above chance.
    if losses and losses[-1] > 1.5 * module.chance_loss() + 0.1:
        raise DivergedError(title, module.lr_key, f"a loss of {losses[-1]:.3g}, worse than no training")
    return points


def fit_as(rank: ddp.Rank | None, module: Module, title: str, runtime: Runtime) -> list[Point]:
    """As one of several processes, or else alone."""
    torch.set_num_threads(max(1, runtime.threads // runtime.devices) if rank else runtime.dense_threads())
    module.runtime = runtime
    curve = Curve(lambda point: runtime.on_point(title, point))
    with _quiet_lightning(), progress.bar(title) as update:
        monitor = Monitor(title, curve, update)
        checkpoints = Checkpoints(title, module, monitor) if runtime.checkpoint else None
        if module.began[0] == module.epochs:
            return curve.points
        trainer = pl.Trainer(
            accelerator=runtime.accelerator,
            # Alone, it is one process even inside a Slurm job.
            **(rank.trainer_options(module) if rank else {"devices": 1, "plugins": [LightningEnvironment()]}),
            max_epochs=module.epochs - module.began[0],
            reload_dataloaders_every_n_epochs=1,
            logger=curve,
            callbacks=[monitor, checkpoints or _OwnSigterm(), _EarlierInterrupt(), *[_Yield()] * (not rank)],
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        )
        try:
            with _keeping_sigint(), checkpoints or nullcontext():
                trainer.fit(module)
        except SystemExit as stop:  # Lightning's answer to Ctrl-C and to SIGTERM, the latter with status 0
            raise KeyboardInterrupt from stop
        except Stopped as stop:
            raise stop.reason from None
    interrupts.check()  # one that came after the last step was still being put off for a checkpoint
    return curve.points


class _OwnSigterm(pl.Callback):
    """Lightning's handler would stop training even where the process's own, such as submitit's, goes on."""

    def __init__(self) -> None:
        self._handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        if self._handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._handler)


class _Yield(pl.Callback):
    """Follows the load of the machine from step to step."""

    def on_train_batch_start(self, trainer: pl.Trainer, module: Any, batch: Any, index: int) -> None:
        if (threads := module.runtime.dense_threads()) != torch.get_num_threads():
            torch.set_num_threads(threads)


class _EarlierInterrupt(pl.Callback):
    """One that was lost just before a checkpoint took over the signals would wait for all of training."""

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        interrupts.check()


@contextmanager
def _keeping_sigint() -> Iterator[None]:
    """After one Ctrl-C, Lightning has the process ignore all others."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    """Its notices are about choices that we made on purpose, such as a module without an optimiser."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric|lightning_utilities")
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
