"""Training by autograd and Adam, with a rate that falls linearly to zero: CSLM, autoencoder and tagger."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor

from embedlab.training.ddp import mean_of_sparse
from embedlab.training.flags import counts_steps
from embedlab.training.graphs import Replay
from embedlab.training.module import Batches, Module

Batch = tuple[Tensor, ...]

_BATCHES_A_STEP = 32  # on CUDA, where Lightning's overhead for a step is several times that of a batch


class _Release(pl.Callback):
    """After an error, Lightning calls none of a module's hooks. A LambdaCallback would replace the user's."""

    def on_exception(self, trainer: pl.Trainer, module: Any, exception: BaseException) -> None:
        module.release()


class Descent(Module):
    """Lightning's wrappers of the optimiser, which slow a small step, are passed over."""

    lr: float
    _descend: Callable[..., Tensor]
    _grouping: tuple[int, int, int] | None = None  # batches in an epoch, in a step, and before this run

    @abstractmethod
    def loss(self, *batch: Any, **unused: Any) -> Tensor:
        """The mean over the batch. On CUDA it is part of a graph, and so must not read a tensor's values."""

    @property
    def batches_a_step(self) -> int:
        return _BATCHES_A_STEP if self._replays and not counts_steps(self.runtime.flags) else 1

    def in_steps(self, count: int, batches: Callable[[int], Iterator[Batch]]) -> Batches[list[Batch]]:
        """An epoch of `count` batches, as Lightning's steps. `batches` takes the number of the first."""
        size = max(1, min(self.batches_a_step, count // 10))  # the curve has ten points an epoch
        begin = 0 if self.current_epoch else min(round(self.began[1] * count), count - 1)
        self._grouping = count, size, begin
        self.steps, self.skipped = math.ceil(count / size), begin // size

        def epoch() -> Iterator[list[Batch]]:
            source = batches(begin)
            yield list(islice(source, size - begin % size))  # a checkpoint may be from steps of another size
            yield from iter(lambda: list(islice(source, size)), [])

        return Batches(self.steps - self.skipped, epoch)

    def place(self, step: int, batch: int = 0, batches: int = 1) -> float:
        if not self._grouping:
            return super().place(step) + batch / batches / self.steps
        count, size, begin = self._grouping
        return (max((self.skipped + step) * size, begin) + batch) / count

    def shuffled_rows(self, rows: int, batch_size: int, random: torch.Generator) -> Batches[list[Batch]]:
        """Batches of row numbers on the device, in a new order each epoch."""
        count = math.ceil(rows / batch_size)

        def batches(first: int) -> Iterator[Batch]:
            return zip(torch.randperm(rows, generator=random).to(self.device).tensor_split(count)[first:])

        return self.in_steps(count, batches)

    @property
    def share(self) -> tuple[int, int]:
        """This process's rank, and how many there are."""
        return (self.global_rank, self.runtime.devices) if self.uses_ddp else (0, 1)

    @property
    def _replays(self) -> bool:
        return self.on_cuda and self.share[1] == 1

    def adam(self, weights: Iterable[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.Adam(weights, fused=True, capturable=self.on_cuda)

    def configure_optimizers(self) -> Any:
        return self.adam(self.parameters())

    def on_train_start(self) -> None:
        self._descend = (
            Replay(self._plain_descent, self.generators()) if self._replays else self._plain_descent
        )
        if self.on_cuda:  # a graph can read a changing rate only from a tensor
            self._rate = torch.zeros((), device=self.device)
            self._give_rate(self._rate)

    def on_train_end(self) -> None:
        self.release()

    def configure_callbacks(self) -> pl.Callback:
        return _Release()

    def release(self) -> None:
        """What training held."""
        if isinstance(descend := vars(self).pop("_descend", None), Replay):
            self.zero_grad()  # a step that broke off leaves its gradients in the graphs' pool
            descend.close()

    def training_step(self, batches: list[Batch], index: int) -> dict[str, Any]:
        losses, sizes = [], [len(batch[0]) for batch in batches]
        for place, batch in enumerate(batches):
            rate = self.lr * (1 - (self.epoch + self.place(index, place, len(batches))) / self.epochs)
            if self.on_cuda:
                self._rate.fill_(rate)
            else:
                self._give_rate(rate)
            if self.share[1] > 1:
                loss, sizes[place] = self._shared_descent(*batch)
                losses.append(loss)
            elif sizes[place]:
                losses.append(self._descend(*batch) * sizes[place])
        return self.outcome(torch.stack(losses).sum() if losses else 0.0, sum(sizes), sum(sizes))

    def _give_rate(self, rate: float | Tensor) -> None:
        for optimizer in self.trainer.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate

    def _plain_descent(self, *batch: Tensor) -> Tensor:
        loss = self.loss(*batch)
        loss.backward()
        self._step()
        return loss.detach()

    def _shared_descent(self, *batch: Tensor) -> tuple[Tensor, int]:
        """One step on the batches of all processes as on one. Returns their summed loss, and their size."""
        size = len(batch[0])
        if not size:  # it must still take part, with a row that counts for nothing
            batch = tuple(part.new_zeros(1, *part.shape[1:]) for part in batch)
        loss = self.loss(*batch)
        sums = torch.stack([loss.detach().float() * size, loss.new_tensor(size, dtype=torch.float32)])
        torch.distributed.all_reduce(sums)
        if total := int(sums[1]):
            self.manual_backward(loss * (size * self.share[1] / total))  # DDP takes the mean over processes
            for table in self.sparse_tables():
                table.grad = mean_of_sparse(table.grad)
            self._step()
        return sums[0], total

    def _step(self) -> None:
        for optimizer in self.trainer.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        torch.clear_autocast_cache()  # mixed precision would give the step's next batch the old weights
