"""What every LightningModule of ours is: it makes batches and updates itself, and knows its place."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, TypeVar

import pytorch_lightning as pl
import torch
from numpy.typing import NDArray

from embedlab.component import Component
from embedlab.system.runtime import Runtime
from embedlab.training.cuda import has_triton

T = TypeVar("T")


class Batches(Generic[T]):
    """What a DataLoader is to Lightning, without its cost for each batch. `make` is called once an epoch."""

    def __init__(self, count: int, make: Callable[[], Iterator[T]]) -> None:
        self._count, self._make = count, make

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        yield from self._make()  # a generator, so that `make` waits until the epoch has begun


class Module(pl.LightningModule, Component, ABC):
    """`training_step` returns what `outcome` makes. The loop logs the mean loss and the throughput."""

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
        self.skipped, self.steps = 0, 1  # of the current epoch: those of an earlier run, and all
        self.reached = 0  # the steps of the current epoch that are done

    # The name of `metadata` in the first release.
    facts = property(lambda self: self.metadata, lambda self, value: setattr(self, "metadata", value))

    @abstractmethod
    def chance_loss(self) -> float:
        """The mean loss of a model that knows nothing."""

    def generators(self) -> list[torch.Generator]:
        """Those that a step draws from."""
        return []

    def sparse_tables(self) -> list[torch.nn.Parameter]:
        """Those whose gradients are sparse."""
        return []

    @property
    def epoch(self) -> int:
        """Lightning counts only those of this run."""
        return self.began[0] + self.current_epoch

    def rest_of_epoch(self, steps: int, make: Callable[[int], Iterator[T]]) -> Batches[T]:
        """For `train_dataloader`. `make` takes the number of the first step that is still to do."""
        self.steps = steps
        self.skipped = 0 if self.current_epoch else min(round(self.began[1] * steps), steps - 1)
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
        return self.on_cuda and has_triton()

    def on_device(self, values: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(values).to(self.device)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        """Batches are made there."""
        return batch

    def record(self, **values: float) -> None:
        """Add values to the curve, at the place that training has reached."""
        if self.logger and not self.trainer.sanity_checking:
            point = {"epoch": self.epoch + self.reached / self.steps, **values}
            self.logger.log_metrics(point, self.epoch * self.steps + self.reached)

    @staticmethod
    def outcome(loss_sum: float | torch.Tensor, predictions: int, units: int) -> dict[str, Any]:
        return {"loss_sum": loss_sum, "predictions": predictions, "units": units}


def cpu_has_bfloat16() -> bool:
    """In its instructions. Elsewhere PyTorch emulates it, which is slower than float32."""
    return bool(torch.cpu._is_avx512_bf16_supported())


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fix torch's random numbers within the block, for a module's starting weights, and nowhere else."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
