"""The base of our LightningModules, which make their own batches and updates and can resume mid-epoch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

import pytorch_lightning as pl
import torch
from numpy.typing import NDArray

from embedlab.component import Component
from embedlab.system.runtime import Runtime
from embedlab.training.cuda import has_triton

T = TypeVar("T")


class Batches(Generic[T]):
    """Stands in for a DataLoader, without its cost for each batch. `make` is called once an epoch."""

    def __init__(self, count: int, make: Callable[[], Iterator[T]]) -> None:
        self._count, self._make = count, make

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        yield from self._make()  # a generator, so that `make` waits until the epoch has begun


class Module(pl.LightningModule, Component, ABC):
    """A LightningModule that `loop.fit` can train.

    Its `training_step` returns an `outcome`, from which the loop logs the mean loss and the throughput.
    """

    uses_trainer = True
    autocasts: ClassVar[bool] = True  # whether mixed precision can apply to its step
    unit = "words"  # what throughput counts
    uses_ddp: ClassVar[bool] = False  # whether several processes can share its training
    lr_key = "lr"  # the setting to lower when training diverges

    def __init__(self, epochs: int) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.epochs = epochs
        self.runtime = Runtime()
        self.metadata: dict[str, Any] = {}  # for the provenance of what it makes
        self.began = (0, 0.0)  # the epoch in which this run began, and the share of it that was done by then
        self.steps = 1  # in the current epoch
        self.skipped = 0  # the steps of the current epoch that an earlier run did
        self.reached = 0  # the steps of the current epoch that are done

    @abstractmethod
    def chance_loss(self) -> float:
        """The mean loss of a model that knows nothing."""

    def default_precision(self) -> str:
        """The Trainer's `precision` where the user gives none."""
        return "32-true"

    def generators(self) -> list[torch.Generator]:
        """The random generators that a step draws from. Checkpoints and CUDA graphs keep their state."""
        return []

    def sparse_tables(self) -> list[torch.nn.Parameter]:
        """The parameters whose gradients are sparse."""
        return []

    @property
    def epoch(self) -> int:
        """The current epoch of all training. Lightning's `current_epoch` counts only those of this run."""
        return self.began[0] + self.current_epoch

    def done_before_resuming(self, count: int) -> int:
        """How many of the current epoch's `count` steps or batches an earlier run did."""
        if self.current_epoch:
            return 0
        return min(round(self.began[1] * count), count - 1)

    def rest_of_epoch(self, steps: int, make: Callable[[int], Iterator[T]]) -> Batches[T]:
        """The steps still to do, for `train_dataloader` to return. `make` takes the number of the first."""
        self.steps = steps
        self.skipped = self.done_before_resuming(steps)
        return Batches(steps - self.skipped, lambda: make(self.skipped))

    def place(self, step: int) -> float:
        """The share of the current epoch that lies before Lightning's step."""
        return (self.skipped + step) / self.steps

    def done(self, batch: int, share: float = 0) -> float:
        """The share of all training that lies before Lightning's batch, and a `share` of that batch."""
        return (self.epoch + (self.skipped + batch + share) / self.steps) / self.epochs

    @property
    def on_cuda(self) -> bool:
        """Whether to take the fast paths of an NVIDIA GPU."""
        return self.runtime.kernels and self.device.type == "cuda"

    @property
    def with_triton(self) -> bool:
        """Whether to run the Triton kernels."""
        return self.on_cuda and has_triton()

    def on_device(self, values: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(values).to(self.device)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        """Return the batch as it is, since the modules make their batches on the device."""
        return batch

    def record(self, **values: float) -> None:
        """Add values to the curve, at the place that training has reached."""
        if self.logger and not self.trainer.sanity_checking:
            point = {"epoch": self.epoch + self.reached / self.steps, **values}
            self.logger.log_metrics(point, self.epoch * self.steps + self.reached)

    @staticmethod
    def outcome(loss_sum: float | torch.Tensor, predictions: int, units: int) -> dict[str, Any]:
        """A step's result: its loss summed over so many predictions, and its work in the module's `unit`."""
        return {"loss_sum": loss_sum, "predictions": predictions, "units": units}


@cache
def cpu_has_bfloat16() -> bool:
    """Whether the CPU has bfloat16 instructions. Elsewhere PyTorch emulates it, more slowly than float32."""
    from llvmlite.binding import get_host_cpu_features

    try:
        return bool(get_host_cpu_features().get("avx512bf16"))
    except RuntimeError:  # LLVM cannot tell on this system
        return False


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fix torch's random numbers within the block, for a module's starting weights, and nowhere else."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
