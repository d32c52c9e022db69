"""The Lightning loop, as every module of ours runs it: quiet, with a progress bar and a training curve."""

import logging
import math
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import pytorch_lightning as pl
import torch
from numpy.typing import NDArray
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]

from embedlab import progress
from embedlab.errors import DivergedError, EmbedlabError
from embedlab.models.cuda.support import has_triton
from embedlab.runtime import Point, Runtime

T = TypeVar("T")

_POINTS_AN_EPOCH = 10
_STEPS_A_CHECK = 32  # reading a loss makes the host wait for the device


class Batches(Generic[T]):
    """What a DataLoader is to Lightning, without its cost for each batch. `make` is called once an epoch."""

    def __init__(self, count: int, make: Callable[[], Iterator[T]]) -> None:
        self._count, self._make = count, make

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        yield from self._make()  # a generator, so that `make` waits until the epoch has begun


class Module(pl.LightningModule, ABC):
    """A module that makes its own batches and its own updates.

    `training_step` returns what `outcome` makes. The loop logs the mean loss and the throughput.
    """

    unit = "words"  # what throughput counts
    lr_key = "lr"  # the setting to lower when training diverges

    def __init__(self, epochs: int) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.epochs = epochs
        self.runtime = Runtime()

    @abstractmethod
    def chance_loss(self) -> float:
        """The mean loss of a model that knows nothing."""

    def done(self, batch: float) -> float:
        """The share of all training that lies before this batch of the current epoch."""
        return (self.current_epoch + batch / self.trainer.num_training_batches) / self.epochs

    @property
    def on_cuda(self) -> bool:
        """Whether to take the fast paths of an NVIDIA GPU."""
        return self.runtime.kernels and self.device.type == "cuda"

    @property
    def with_triton(self) -> bool:
        return self.on_cuda and has_triton()

    def on_device(self, values: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(values).to(self.device)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        """Batches are made there."""
        return batch

    def record(self, **values: float) -> None:
        """Add values to the curve, at the end of the current epoch."""
        assert self.logger
        steps = (self.current_epoch + 1) * int(self.trainer.num_training_batches)
        self.logger.log_metrics({"epoch": self.current_epoch + 1, **values}, steps)

    @staticmethod
    def outcome(loss_sum: float | torch.Tensor, predictions: int, units: int) -> dict[str, Any]:
        return {"loss_sum": loss_sum, "predictions": predictions, "units": units}


def fit(module: Module, title: str, runtime: Runtime) -> list[Point]:
    """Train the module, and return its curve. Each point also goes to `runtime.on_point` as it is made."""
    if runtime.accelerator == "gpu" and not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        raise EmbedlabError("trainer=gpu needs a GPU, and PyTorch finds none: use trainer=cpu.")
    torch.set_num_threads(runtime.threads)
    module.runtime = runtime
    curve = _Curve(lambda point: runtime.on_point(title, point))
    with _quiet_lightning(), progress.bar(title) as update:
        trainer = pl.Trainer(
            accelerator=runtime.accelerator,
            devices=1,
            plugins=[LightningEnvironment()],  # one process, even inside a Slurm job
            max_epochs=module.epochs,
            logger=curve,
            callbacks=[_Monitor(title, curve, update)],
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        )
        try:
            trainer.fit(module)
        except SystemExit as stop:  # Lightning's answer to Ctrl-C and to SIGTERM, the latter with status 0
            raise KeyboardInterrupt from stop
    if not all(math.isfinite(end) for weights in module.parameters() for end in weights.detach().aminmax()):
        raise DivergedError(title, module.lr_key)
    losses = [point["loss"] for point in curve.points if "loss" in point]
    if (
        losses and losses[-1] > 1.5 * module.chance_loss() + 0.1
    ):  # an untrained model may be a little above it
        raise DivergedError(title, module.lr_key, f"a loss of {losses[-1]:.3g}, worse than no training")
    return curve.points


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fix torch's random numbers within the block, for a module's starting weights, and nowhere else."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class _Curve(Logger):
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


class _Monitor(pl.Callback):
    """Sums the steps' outcomes. Logging costs as much as a small step, so it is done a few times an epoch."""

    def __init__(self, title: str, curve: _Curve, update: progress.Update) -> None:
        self._title, self._curve, self._update = title, curve, update
        self._state = ""
        self._unread: list[float | torch.Tensor] = []
        self._reset()

    def _reset(self) -> None:
        self._loss_sum, self._predictions, self._units, self._since = 0.0, 0, 0, time.perf_counter()

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self._reset()

    def on_train_batch_end(
        self, trainer: pl.Trainer, module: pl.LightningModule, outcome: Any, batch: Any, index: int
    ) -> None:
        assert isinstance(module, Module)
        self._unread.append(outcome["loss_sum"])
        self._predictions += outcome["predictions"]
        self._units += outcome["units"]
        batches, done = int(trainer.num_training_batches), index + 1
        due = done * _POINTS_AN_EPOCH // batches > index * _POINTS_AN_EPOCH // batches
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
            point = {"epoch": module.current_epoch + done / batches, "loss": loss}
            point[f"{module.unit}_per_second"] = speed
            self._curve.log_metrics(point, module.current_epoch * batches + done)
            self._state = f"loss {loss:.4g}, {speed:,.0f} {module.unit}/s"
            self._reset()
        self._update(module.done(done), self._state)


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
