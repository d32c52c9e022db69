"""The training curve and the progress bar."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import Logger

from embedlab.errors import DivergedError
from embedlab.system import progress
from embedlab.system.runtime import Point
from embedlab.training.module import Module

POINTS_AN_EPOCH = 10
_STEPS_A_CHECK = 32  # reading a loss makes the host wait for the device


class Curve(Logger):
    """A logger that keeps the points of the training curve, and passes each to `forward`.

    Lightning's callbacks can monitor its values, and put their files under its name and version.
    """

    name = "lightning_logs"

    def __init__(self, title: str, forward: Callable[[str, Point], None]) -> None:
        super().__init__()
        self.points: list[Point] = []
        self.monitored: dict[str, torch.Tensor] = {}
        self.title, self._forward = title, forward

    @property
    def version(self) -> str:
        return self.title

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.points.append({"step": step or 0, **metrics})
        self.monitored |= {name: torch.tensor(metrics[name]) for name in metrics.keys() - {"epoch", "step"}}
        self._forward(self.title, self.points[-1])

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """Do nothing, since the job's config holds the settings already."""


class Monitor(pl.Callback):
    """Sums the steps' outcomes into points of the curve, and moves the progress bar.

    Logging costs as much as a small step, so it is done only a few times an epoch.
    """

    def __init__(self, curve: Curve, update: progress.Update) -> None:
        self._curve, self._update = curve, update
        self._status = ""  # the text beside the bar
        self._unread: list[float | torch.Tensor] = []  # losses that may still be on the device
        self._reset()

    def _reset(self) -> None:
        self._loss_sum, self._predictions = 0.0, 0
        self._restart_clock()

    def _restart_clock(self) -> None:
        self._units = 0
        self._since = time.perf_counter()

    def state_dict(self) -> dict[str, Any]:
        loss = self._loss_sum + float(sum(self._unread))
        return {"points": self._curve.points, "loss_sum": loss, "predictions": self._predictions}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._loss_sum, self._predictions = state["loss_sum"], state["predictions"]
        for point in state["points"]:
            self._curve.log_metrics(point, point["step"])

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._curve.monitored = trainer.callback_metrics

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._restart_clock()
        self._epoch_loss, self._epoch_predictions = 0.0, 0

    def on_train_batch_end(
        self, trainer: pl.Trainer, module: Any, outcome: Any, batch: Any, index: int
    ) -> None:
        # Lightning counts steps in its wrappers of the optimisers, which we pass over.
        loop = trainer.fit_loop.epoch_loop
        loop.manual_optimization.optim_step_progress.total.completed = loop.total_batch_idx + 1
        if trainer.global_step == trainer.max_steps:
            trainer.should_stop = True  # so that it validates first
        self._unread.append(outcome["loss_sum"])
        self._predictions += outcome["predictions"]
        self._units += outcome["units"]
        module.reached = done = module.skipped + index + 1
        if every := module.runtime.flags.get("log_every_n_steps"):
            due = trainer.global_step % every == 0
        else:
            due = done * POINTS_AN_EPOCH // module.steps > (done - 1) * POINTS_AN_EPOCH // module.steps
        if due:
            self._add_point(module)
        elif len(self._unread) == _STEPS_A_CHECK:
            self._read_losses(module)
        self._update(module.done(index + 1), self._status)

    def on_validation_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._add_point(module)

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        """An epoch that was cut short gets a last point too. Callbacks see the whole epoch's mean loss."""
        self._add_point(module)
        if self._epoch_predictions:
            trainer.callback_metrics["loss"] = torch.tensor(self._epoch_loss / self._epoch_predictions)

    def _read_losses(self, module: Module) -> None:
        self._loss_sum += float(sum(self._unread))
        self._unread.clear()
        if not math.isfinite(self._loss_sum):
            raise DivergedError(self._curve.title, module.lr_key)

    def _add_point(self, module: Module) -> None:
        self._read_losses(module)
        if self._predictions and module.reached:
            loss = self._loss_sum / self._predictions
            speed = self._units / (time.perf_counter() - self._since)
            module.record(loss=loss, **{f"{module.unit}_per_second": speed})
            self._status = f"loss {loss:.4g}, {speed:,.0f} {module.unit}/s"
            self._epoch_loss += self._loss_sum
            self._epoch_predictions += self._predictions
            self._reset()
