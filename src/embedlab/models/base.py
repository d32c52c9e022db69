"""The base classes of the models that train with Lightning."""

import math
import time
from abc import abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch

from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.arrays import Spans
from embedlab.inference.unseen import Unseen
from embedlab.models import declared
from embedlab.models.kernels.tables import new_table
from embedlab.models.shards import BlockSchedule, Shard, by_part
from embedlab.system import progress
from embedlab.system.runtime import Runtime
from embedlab.training.flags import counts_steps
from embedlab.training.loop import fit
from embedlab.training.module import Batches, Module

_KERNEL_SHARD, _DEVICE_SHARD = 1 << 15, 1 << 19  # tokens or cells in a shard, roughly


class EmbeddingModel(Module, declared.EmbeddingModel):
    """A LightningModule that learns a vector for each word of a corpus.

    It is given the corpus, the settings that it lists in `shared`, and those of its file under conf/model.
    """

    lr_key = "the model's lr"
    starting_length: ClassVar[float] = 4  # of pretrained rows: the longer they are, the less they move

    def __init__(self, corpus: Corpus, *, dim: int, seed: int, epochs: int, lr: float) -> None:
        super().__init__(epochs)
        self.corpus, self.dim, self.seed, self.lr = corpus, dim, seed, lr

    @abstractmethod
    def vectors(self) -> torch.Tensor:
        """One row for each word of the corpus."""

    def unseen(self) -> Unseen | None:
        """The model's own way to give a vector to a word outside its vocabulary, if it has one."""
        return None

    def trained(self, start: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
        """A mask of the words to keep, given some columns of the vectors from before and after training."""
        return (vectors != start).any(dim=1)

    def prepare(self, runtime: Runtime) -> None:
        """Count what the model needs to know of the corpus before it trains."""

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        """Train, and return the embedding. A word that no example reached is left out, as it is random."""
        if runtime.devices > 1 and not self.uses_ddp:
            raise EmbedlabError(
                f"{title} cannot use trainer=ddp, which is for cslm: its threads share the work. Use "
                "trainer=cpu or gpu, and a launcher to run several jobs at once."
            )
        self.prepare(runtime)
        start = self.vectors().detach()[:, :8].clone()
        began = time.perf_counter()
        curve = fit(self, title, runtime)
        seconds = time.perf_counter() - began + self.metadata.get("earlier_seconds", 0)
        vectors = self.vectors().detach().cpu()
        trained = self.trained(start, vectors[:, :8]).numpy()
        if not trained.any():
            raise EmbedlabError(
                f"The corpus is too small for {title}, which trained no word: give more text."
            )
        losses = [point["loss"] for point in curve if "loss" in point]
        provenance = {
            "loss": losses[-1],
            "training_seconds": seconds,
            "untrained_words": int((~trained).sum()),
            **self.metadata,
        }
        words = [word for word, kept in zip(self.corpus.words, trained, strict=True) if kept]
        return Embedding(words, vectors.numpy()[trained], provenance, self.unseen())


class FusedModel(EmbeddingModel):
    """A model whose step hands shards of its data to a kernel, on threads.

    They share the tables lock-free (Hogwild), or else, to be repeatable, follow a block schedule. Away from a
    CPU, larger shards go to the device, for a Triton kernel or else for PyTorch, in batches.
    """

    # Shards in a step, for each thread: enough to hide Lightning's overhead and the wait for the last thread.
    _SHARDS_A_THREAD = 32
    most_in_a_batch = 8192  # examples
    blocks_are_cheap: ClassVar[bool] = False  # whether a block schedule is the default
    autocasts = False
    _pool: ThreadPoolExecutor
    _schedule: BlockSchedule | None = None

    def block_schedule(self, threads: int) -> BlockSchedule | None:
        """A schedule under which no two threads touch one row, or None if the model has none."""
        return None

    def spans(self) -> Spans:
        """The data in short stretches, to be shuffled afresh for each epoch. By default, the corpus."""
        return self.corpus.spans(max(256, len(self.corpus.tokens) >> 16))

    @abstractmethod
    def train_fused(self, shard: Shard) -> tuple[float, int, int]:
        """Update the tables, and return the summed loss, the number of predictions and the units of work."""

    @abstractmethod
    def train_on_device(self, shard: Shard) -> tuple[torch.Tensor, int, int]:
        """Do as `train_fused` does, on the device. The loss stays there, so that the host need not wait."""

    def batches_in(self, examples: int) -> int:
        """How many batches a shard's examples make. A small corpus gets small ones, to have enough steps."""
        return max(8, math.ceil(examples / self.most_in_a_batch))

    def words_in(self, shard: Shard) -> int:
        """How many words of the text the shard holds, before subsampling, as word2vec counts them."""
        return shard.size * self.corpus.size // len(self.corpus.tokens)

    def new_table(self, rows: int, width: int, bound: float, stream: int = 0) -> torch.nn.Parameter:
        """A table whose vectors start uniform within the bound."""
        table = new_table(rows, width)
        if bound:
            random = np.random.default_rng([self.seed, stream])
            table[:, : self.dim] = (2 * random.random((rows, self.dim), np.float32) - 1) * bound
        return torch.nn.Parameter(torch.from_numpy(table), requires_grad=False)

    def train_dataloader(self) -> Batches[list[Shard]]:
        spans, fused = self._spans, self.runtime.fused
        # A shard has one learning rate, so a small corpus needs small shards.
        count = min(len(spans), max(32, int(spans[-1, 1]) // (_KERNEL_SHARD if fused else _DEVICE_SHARD)))
        size = self._shards_a_step(count)
        parts = self.runtime.threads if fused and not self._schedule else 1  # of the targets, for negatives

        def epoch(first: int) -> Iterator[list[Shard]]:
            random = np.random.default_rng([self.seed, 2, self.epoch])
            shards = [
                Shard(
                    its_spans,
                    seed=int(random.integers(2**62)),
                    done=(self.epoch + index / count) / self.epochs,
                    part=((self.epoch * count + index) % parts, parts),
                )
                for index, its_spans in enumerate(np.array_split(random.permutation(spans), count))
            ]
            return (shards[start : start + size] for start in range(first * size, count, size))

        return self.rest_of_epoch(math.ceil(count / size), epoch)

    def _shards_a_step(self, shards_an_epoch: int) -> int:
        if not self.runtime.fused:
            return 1
        threads = 1 if counts_steps(self.runtime.flags) else self.runtime.threads
        if self._schedule or threads == 1:  # small steps: each has one rate, and checkpoints fall between
            return threads * min(self._SHARDS_A_THREAD, max(1, shards_an_epoch // (16 * threads)))
        return threads * self._SHARDS_A_THREAD

    def training_step(self, shards: list[Shard], index: int) -> dict[str, Any]:
        if not self.runtime.fused:
            return self.outcome(*self.train_on_device(*shards))
        # Where other programs leave one core, this thread does it all. Blocks give the same bytes either way.
        on_pool = self.runtime.threads > 1 and self.runtime.dense_threads() > 1
        if self._schedule:
            return self.outcome(*self._schedule.train(shards, self._pool.map if on_pool else map))
        if on_pool:
            outcomes = by_part(self.train_fused, shards, self._pool.map)
        else:
            outcomes = [self.train_fused(shard) for shard in shards]
        losses, predictions, units = zip(*outcomes, strict=True)
        return self.outcome(sum(losses), sum(predictions), sum(units))

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        with ThreadPoolExecutor(runtime.threads) as self._pool:
            return super().learn(title, runtime)

    def on_fit_start(self) -> None:
        runtime = self.runtime
        wanted = self.blocks_are_cheap if runtime.repeatable is None else runtime.repeatable
        if wanted and runtime.fused and runtime.threads > 1:
            self._schedule = self.block_schedule(runtime.threads)
            if not self._schedule:
                progress.once(f"To be repeatable, {type(self).__name__} trains on one thread.")
                self.runtime = replace(runtime, threads=1)
        is_repeatable = runtime.fused and (self._schedule is not None or self.runtime.threads == 1)
        self.metadata.setdefault("repeatable", is_repeatable)  # a checkpoint may have said that it is not

    @cached_property
    def _spans(self) -> Spans:
        return self.spans()

    def configure_optimizers(self) -> None:
        """Return no optimiser, since a step updates the tables itself."""
