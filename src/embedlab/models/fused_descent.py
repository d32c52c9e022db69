"""Descent with a step that is written out for the CPU, beside the plain one by autograd."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from embedlab.models.kernels.adam import Adam, DenseAdam
from embedlab.models.layers import Job, Product, chunks, in_bfloat16
from embedlab.system import progress
from embedlab.training.descent import Batch, Descent
from embedlab.training.module import cpu_has_bfloat16

Run = Callable[[Sequence[Job]], list[Any]]
"""Does the jobs, on threads, and gives their results."""


class FusedDescent(Descent):
    """Its products are in bfloat16 where the CPU has that, unless `trainer.precision` says otherwise."""

    @property
    @abstractmethod
    def has_fused_step(self) -> bool:
        """With its present settings."""

    @abstractmethod
    def fused_step(self, product: Product, run: Run) -> Callable[..., float]:
        """A function that gives the `loss` of a batch, and leaves its gradients."""

    @property
    def is_fused(self) -> bool:
        alone = self.share[1] == 1 and not self.runtime.flags.get("detect_anomaly")
        return self.has_fused_step and self.runtime.fused and self.device.type == "cpu" and alone

    @property
    def batches_a_step(self) -> int:
        """The user's flags and callbacks see every batch."""
        return 8 if self.is_fused and self.runtime.flags.keys() <= {"precision"} else super().batches_a_step

    def parts(self, size: int) -> list[slice]:
        """Of a batch, a job each. Large ones give faster products, and small ones keep more threads busy."""
        return chunks(size, 256 if self.runtime.threads <= 2 else 128)

    def adam(self, weights: Iterable[Tensor]) -> torch.optim.Optimizer:
        return DenseAdam(weights) if self.is_fused else super().adam(weights)

    def on_train_start(self) -> None:
        super().on_train_start()
        asked = self.runtime.flags.get("precision")
        halved = "bf16" in str(asked) if asked else self.is_fused and cpu_has_bfloat16()
        if self.device.type == "cpu":
            self.metadata["precision"] = "bf16-mixed" if halved else "32-true"
            if halved and not cpu_has_bfloat16():
                progress.warn(
                    "This CPU has no bfloat16, so trainer.precision=bf16-mixed is far slower than 32-true."
                )
        if not self.is_fused:
            return
        step, optimizers = (
            self.fused_step(in_bfloat16 if halved else np.matmul, self._run),
            self.trainer.optimizers,
        )

        def descend(*batch: Tensor) -> Tensor:
            loss = step(*(part.numpy() for part in batch))
            self._run([job for adam in optimizers if isinstance(adam, Adam) for job in adam.updates()])
            return torch.tensor(loss)

        self._descend, self._libraries = descend, ThreadpoolController()
        self._helpers = ThreadPoolExecutor(self.runtime.threads, initializer=self._take_one_thread)

    def training_step(self, batches: list[Batch], index: int) -> dict[str, Any]:
        if not self.is_fused:
            return super().training_step(batches, index)
        self._threads = torch.get_num_threads()  # which follows the load of the machine
        with self._libraries.limit(limits=1):
            return super().training_step(batches, index)

    def release(self) -> None:
        super().release()
        if helpers := vars(self).pop("_helpers", None):
            helpers.shutdown()

    def _take_one_thread(self) -> None:
        torch.get_num_threads()  # PyTorch sets a new thread's number at its first call
        self._libraries.select(user_api="openmp").limit(limits=1)

    def _run(self, jobs: Sequence[Job]) -> list[Any]:
        """Each thread, this one too, takes the next job until there are none."""
        results: list[Any] = [None] * len(jobs)
        left = iter(list(enumerate(jobs)))

        def work() -> None:
            with np.errstate(all="ignore"):  # the loss tells of an overflow
                for place, job in left:
                    results[place] = job()

        helping = [self._helpers.submit(work) for _ in range(min(self._threads, len(jobs)) - 1)]
        work()
        for helper in helping:
            if not helper.cancel():  # one that has not begun is not needed
                helper.result()
        return results
