"""Training by autograd and Adam, with a learning rate that falls linearly to zero.

CSLM, the distilled model, the autoencoder and the taggers are trained in this way.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, ClassVar, NamedTuple

import pytorch_lightning as pl
import torch
from torch import Tensor

from embedlab.system import progress
from embedlab.training.adam import DeviceRowAdam, RowAdam
from embedlab.training.ddp import mean_of_sparse
from embedlab.training.flags import counts_steps
from embedlab.training.graphs import Replay
from embedlab.training.module import Batches, Module, cpu_has_bfloat16
from embedlab.training.monitor import POINTS_AN_EPOCH

Batch = tuple[Tensor, ...]

# One of Lightning's steps takes several batches, since its overhead is a good part of a small batch's time.
_BATCHES_A_STEP_ON_CPU, _BATCHES_A_STEP_ON_CUDA = 8, 32


class _Grouping(NamedTuple):
    """How the batches of the current epoch are grouped into Lightning's steps."""

    batches: int
    batches_a_step: int
    first_batch: int  # of this run: those before it were done before a checkpoint


class _ReleaseOnError(pl.Callback):
    """After an error, Lightning calls none of a module's hooks. A LambdaCallback would replace the user's."""

    def on_exception(self, trainer: pl.Trainer, module: Any, exception: BaseException) -> None:
        module.release()


class Descent(Module):
    """A module that defines `loss`, and is trained on it by gradient descent.

    It steps its optimisers itself, since Lightning's wrappers of them slow a small step.
    """

    prefers_bfloat16: ClassVar[bool] = False  # whether it trains under autocast on a CPU that has bfloat16
    has_fixed_shapes: ClassVar[bool] = True  # whether its batches have so few shapes that CUDA graphs pay
    max_gradient_norm: ClassVar[float | None] = None
    lr: float
    _descend: Callable[..., Tensor]
    _grouping: _Grouping | None = None

    @abstractmethod
    def loss(self, *batch: Any, **unused: Any) -> Tensor:
        """The mean loss of the batch. On CUDA it is part of a graph, and so must read no tensor's values."""

    def rate(self, done: float) -> float:
        """The learning rate when that share of training is done."""
        return self.lr * (1 - done)

    def size_of(self, batch: Batch) -> int:
        """The number of examples over which the batch's loss is a mean."""
        return len(batch[0])

    def default_precision(self) -> str:
        if self.prefers_bfloat16 and self.runtime.fused and cpu_has_bfloat16():
            return "bf16-mixed"
        return super().default_precision()

    @property
    def batches_a_step(self) -> int:
        """How many batches one of Lightning's steps takes. It is one where a flag needs to see each."""
        if self._replays:
            return 1 if counts_steps(self.runtime.flags) else _BATCHES_A_STEP_ON_CUDA
        if self.runtime.fused and self.processes == 1 and self.runtime.flags.keys() <= {"precision"}:
            return _BATCHES_A_STEP_ON_CPU
        return 1

    def in_steps(self, count: int, batches: Callable[[int], Iterator[Batch]]) -> Batches[list[Batch]]:
        """An epoch of `count` batches, as Lightning's steps. `batches` takes the number of the first."""
        size = max(1, min(self.batches_a_step, count // POINTS_AN_EPOCH))
        first = self.done_before_resuming(count)
        self._grouping = _Grouping(count, size, first)
        self.steps = math.ceil(count / size)
        self.skipped = first // size

        def epoch() -> Iterator[list[Batch]]:
            source = batches(first)
            yield list(islice(source, size - first % size))  # a checkpoint may be from steps of another size
            while step := list(islice(source, size)):
                yield step

        return Batches(self.steps - self.skipped, epoch)

    def place(self, step: int, batch: int = 0, batches: int = 1) -> float:
        """The share of the current epoch that lies before one of the `batches` of Lightning's step."""
        if not self._grouping:
            return super().place(step) + batch / batches / self.steps
        count, size, first = self._grouping
        return (max((self.skipped + step) * size, first) + batch) / count

    def shuffled_rows(self, rows: int, batch_size: int, random: torch.Generator) -> Batches[list[Batch]]:
        """Batches of row numbers on the device, in a new order each epoch."""
        count = math.ceil(rows / batch_size)

        def batches(first: int) -> Iterator[Batch]:
            order = torch.randperm(rows, generator=random).to(self.device)
            return ((batch,) for batch in order.tensor_split(count)[first:])

        return self.in_steps(count, batches)

    @property
    def processes(self) -> int:
        """How many processes share each batch."""
        return self.runtime.devices if self.uses_ddp else 1

    @property
    def _replays(self) -> bool:
        """Whether a batch's step is replayed as a CUDA graph."""
        return self.on_cuda and self.has_fixed_shapes and self.processes == 1

    def adam(self, weights: Iterable[Tensor]) -> torch.optim.Optimizer:
        """The optimiser for weights with dense gradients."""
        return torch.optim.Adam(weights, fused=True, capturable=self.on_cuda)

    def row_adam(self, tables: Iterable[Tensor]) -> torch.optim.Optimizer:
        """The optimiser for tables with sparse gradients, which moves only the rows that a batch used."""
        return RowAdam(tables) if self.runtime.fused else DeviceRowAdam(tables)

    def configure_optimizers(self) -> Any:
        return self.adam(self.parameters())

    def on_train_start(self) -> None:
        self._descend = self._plain_descent
        if self._replays:
            self._descend = Replay(self._plain_descent, self.generators())
            self._rate = torch.zeros((), device=self.device)  # a graph can read a changing rate only so
            self._give_rate(self._rate)
        if self.prefers_bfloat16 and self.device.type == "cpu":
            self.metadata["precision"] = self.trainer.precision
            if self.trainer.precision == "bf16-mixed" and not cpu_has_bfloat16():
                progress.warn(
                    "This CPU has no bfloat16, so trainer.precision=bf16-mixed is far slower than 32-true."
                )

    def on_train_end(self) -> None:
        self.release()

    def configure_callbacks(self) -> pl.Callback:
        return _ReleaseOnError()

    def release(self) -> None:
        """Free the CUDA graphs that training held."""
        descend = vars(self).pop("_descend", None)
        if isinstance(descend, Replay):
            self.zero_grad()  # a step that broke off leaves its gradients in the graphs' pool
            descend.close()

    def training_step(self, batches: list[Batch], index: int) -> dict[str, Any]:
        loss_sums, examples = [], 0
        for number, batch in enumerate(batches):
            done = (self.epoch + self.place(index, number, len(batches))) / self.epochs
            if self._replays:
                self._rate.fill_(self.rate(done))
            else:
                self._give_rate(self.rate(done))
            size = self.size_of(batch)
            if self.processes > 1:
                loss_sum, size = self._shared_descent(*batch)
                loss_sums.append(loss_sum)
            elif size:
                loss_sums.append(self._descend(*batch) * size)
            examples += size
        return self.outcome(torch.stack(loss_sums).sum() if loss_sums else 0.0, examples, examples)

    def _give_rate(self, rate: float | Tensor) -> None:
        for optimizer in self.trainer.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate

    def _plain_descent(self, *batch: Tensor) -> Tensor:
        """Take one step on the batch, and return its mean loss."""
        loss = self.loss(*batch)
        loss.backward()
        self._step()
        return loss.detach()

    def _shared_descent(self, *batch: Tensor) -> tuple[Tensor, int]:
        """Take one step on the batches of all processes together. Return their summed loss and their size."""
        size = len(batch[0])
        if not size:  # this process must still take part, with a row that counts for nothing
            batch = tuple(part.new_zeros(1, *part.shape[1:]) for part in batch)
        loss = self.loss(*batch)
        sums = torch.stack([loss.detach().float() * size, loss.new_tensor(size, dtype=torch.float32)])
        torch.distributed.all_reduce(sums)
        total = int(sums[1])
        if total:
            self.manual_backward(loss * (size * self.processes / total))  # DDP takes the mean over processes
            for table in self.sparse_tables():
                table.grad = mean_of_sparse(table.grad)
            self._step()
        return sums[0], total

    def _step(self) -> None:
        if self.max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.parameters(), self.max_gradient_norm)
        for optimizer in self.trainer.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        torch.clear_autocast_cache()  # mixed precision would give the step's next batch the old weights
