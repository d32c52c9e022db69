"""The training curve and the progress bar."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import Logger

from embedlab import progress
from embedlab.errors import DivergedError
from embedlab.runtime import Point
from embedlab.training.module import Module

_POINTS_AN_EPOCH = 10
_STEPS_A_CHECK = 32  # reading a loss makes the host wait for the device


class Curve(Logger):
    name = "curve"
    version = 0

    def __init__(self, forward: Callable[[Point], None]) -> None:
        super().__init__()
        self.points: list[Point] = []
        self._forward = forward

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.points.append({"step": step or 0, **metrics})
        self._forward(self.points[-1])

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """The job's config holds them already."""


class Monitor(pl.Callback):
    """Sums the steps' outcomes. Logging costs as much as a small step, so it is done a few times an epoch."""

    def __init__(self, title: str, curve: Curve, update: progress.Update) -> None:
        self._title, self._curve, self._update = title, curve, update
        self._state = ""
        self._unread: list[float | torch.Tensor] = []
        self._reset()

    def _reset(self) -> None:
        self._loss_sum, self._predictions, self._units, self._since = 0.0, 0, 0, time.perf_counter()

    def state_dict(self) -> dict[str, Any]:
        loss = self._loss_sum + float(sum(self._unread))
        return {"points": self._curve.points, "loss_sum": loss, "predictions": self._predictions}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._loss_sum, self._predictions = state["loss_sum"], state["predictions"]
        for point in state["points"]:
            self._curve.log_metrics(point, point["step"])

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._units, self._since = 0, time.perf_counter()

    def on_train_batch_end(
        self, trainer: pl.Trainer, module: pl.LightningModule, outcome: Any, batch: Any, index: int
    ) -> None:
        assert isinstance(module, Module)
        self._unread.append(outcome["loss_sum"])
        self._predictions += outcome["predictions"]
        self._units += outcome["units"]
        batches, done = module.steps, module.skipped + index + 1
        due = done * _POINTS_AN_EPOCH // batches > (done - 1) * _POINTS_AN_EPOCH // batches
        if due or len(self._unread) == _STEPS_A_CHECK:
            self._loss_sum += float(sum(self._unread))
            self._unread.clear()
            if not math.isfinite(self._loss_sum):
                raise DivergedError(self._title, module.lr_key)
        if due and self._predictions:
            loss, speed = (
                self._loss_sum / self._predictions,
                self._units / (time.perf_counter() - self._since),
            )
            point = {"epoch": module.epoch + done / batches, "loss": loss}
            point[f"{module.unit}_per_second"] = speed
            self._curve.log_metrics(point, module.epoch * batches + done)
            self._state = f"loss {loss:.4g}, {speed:,.0f} {module.unit}/s"
            self._reset()
        self._update(module.done(index + 1), self._state)
