"""Training by autograd and Adam, with a rate that falls linearly to zero: CSLM, autoencoder and tagger."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from embedlab.models.cuda.graphs import Replay
from embedlab.models.training import Batches, Module

Batch = tuple[Tensor, ...]

_BATCHES_A_STEP = 32  # on CUDA, where Lightning's own cost for a step is several times that of a batch


class Descent(Module):
    """Lightning's wrappers of the optimiser, which slow a small step, are passed over."""

    lr: float
    _descend: Callable[..., Tensor]

    @abstractmethod
    def loss(self, *batch: Any, **unused: Any) -> Tensor:
        """The mean over the batch. On CUDA it is part of a graph, and so must not read a tensor's values."""

    def generators(self) -> list[torch.Generator]:
        """Those that `loss` draws from."""
        return []

    def steps(self, count: int, batches: Callable[[], Iterator[Batch]]) -> Batches[list[Batch]]:
        """An epoch of `count` batches, as Lightning's steps."""
        size = min(_BATCHES_A_STEP, math.ceil(count / 10)) if self.on_cuda else 1

        def epoch() -> Iterator[list[Batch]]:
            source = batches()
            return iter(lambda: list(islice(source, size)), [])

        return Batches(math.ceil(count / size), epoch)

    def shuffled_rows(self, rows: int, batch_size: int, random: torch.Generator) -> Batches[list[Batch]]:
        """Batches of row numbers on the device, in a new order each epoch."""
        count = math.ceil(rows / batch_size)
        return self.steps(
            count, lambda: zip(torch.randperm(rows, generator=random).to(self.device).tensor_split(count))
        )

    def adam(self, weights: Iterable[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.Adam(weights, fused=True, capturable=self.on_cuda)

    def configure_optimizers(self) -> Any:
        return self.adam(self.parameters())

    def on_train_start(self) -> None:
        self._descend = (
            Replay(self._plain_descent, self.generators()) if self.on_cuda else self._plain_descent
        )
        if self.on_cuda:  # a graph can read a changing rate only from a tensor
            self._rate = torch.zeros((), device=self.device)
            self._give_rate(self._rate)

    def on_train_end(self) -> None:
        del self._descend  # with its graphs

    def training_step(self, batches: list[Batch], index: int) -> dict[str, Any]:
        losses, sizes = [], [len(batch[0]) for batch in batches]
        for place, batch in enumerate(batches):
            rate = self.lr * (1 - self.done(index + place / len(batches)))
            if self.on_cuda:
                self._rate.fill_(rate)
            else:
                self._give_rate(rate)
            if sizes[place]:
                losses.append(self._descend(*batch) * sizes[place])
        return self.outcome(torch.stack(losses).sum() if losses else 0.0, sum(sizes), sum(sizes))

    def _give_rate(self, rate: float | Tensor) -> None:
        for optimizer in self.trainer.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate

    def _plain_descent(self, *batch: Tensor) -> Tensor:
        loss = self.loss(*batch)
        loss.backward()
        for optimizer in self.trainer.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return loss.detach()
