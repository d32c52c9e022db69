"""The objective of skip-gram, CBOW and the dependency model, which differ only in their examples.

Departures from word2vec: the inputs of one example share its negatives and are updated together, a draw of
negatives serves more than one example, and each epoch takes the text in a new order.
"""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding, softplus

from embedlab.corpus.tokens import END, Corpus, Ids
from embedlab.formats.arrays import Spans, laid_out
from embedlab.models.base import FusedModel
from embedlab.models.batched import sampling as batched
from embedlab.models.batched.crowding import damping
from embedlab.models.kernels import blocks, negative_sampling, sampling
from embedlab.models.kernels.tables import padded
from embedlab.models.shards import BlockSchedule, Shard
from embedlab.training.cuda import in_flight

# How far the updates of one row in a batch count as pulling the same way. At 0.1, text that is not subsampled
# trains clearly worse.
_OVERLAP = 0.25


class NegativeSampling(FusedModel):
    """Input vectors learn to tell an example's positive from negatives drawn by count^0.75."""

    average: ClassVar[bool] = False  # whether the mean of the inputs predicts, rather than each of them
    uses: ClassVar[int] = 2  # examples that one draw of negatives serves; more cost CBOW a point on MSR
    crowd, most_programs = 64.0, 2048  # for `in_flight`; estimates, not yet tuned on a GPU
    noise_on_device: Tensor

    def __init__(self, corpus: Corpus, *, negatives: int, **settings: Any) -> None:
        super().__init__(corpus, **settings)
        self.negatives = negatives
        self.inputs = self.new_table(len(corpus.words), padded(self.dim), 1 / self.dim)

    def set_targets(self, counts: NDArray[np.int64]) -> None:
        """Say how often each of the things to predict occurs."""
        self.target_counts, self.noise = counts, sampling.alias_table(counts**0.75)
        self.register_buffer("noise_on_device", torch.from_numpy(self.noise).long(), persistent=False)
        self.outputs = self.new_table(len(counts), padded(self.dim), 0)

    @abstractmethod
    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        """Rows of input ids, filled up with -1, and the positive of each row."""

    @abstractmethod
    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """The same, but a row's -1s may be anywhere in it."""

    def vectors(self) -> Tensor:
        return self.inputs[:, : self.dim]

    def chance_loss(self) -> float:
        return (1 + self.negatives) * math.log(2)

    def spans(self) -> Spans:
        return self.corpus.spans(max(256, len(self.corpus.tokens) >> 16))

    def train_fused(self, shard: Shard) -> tuple[float, int, int]:
        sources, positives = self.examples(shard)
        seed = np.uint64(shard.seed + 2**62)  # apart from those of the examples
        targets = sampling.with_negatives(positives, self.negatives, self.uses, self.noise, seed)
        tables, rate = (self.inputs.numpy(), self.outputs.numpy()), self.lr * (1 - shard.done)
        loss, predictions = negative_sampling.update(*tables, sources, targets, rate, self.average)
        return loss, predictions, self.units(shard, len(sources))

    def rounds(self, threads: int) -> BlockSchedule | None:
        """An example's negatives come from its positive's block, and its inputs are parted by block."""
        if self.average:  # a mean needs all of its inputs at once
            return None
        of_inputs, of_targets = (blocks.balanced(own, threads) for own in self.row_counts())
        members = [np.flatnonzero(of_targets == block).astype(np.int32) for block in range(threads)]
        noises = [sampling.alias_table(self.target_counts[own] ** 0.75) for own in members]

        def rows(shard: Shard) -> tuple[Ids, int]:
            sources, positives = self.examples(shard)
            return blocks.parted(positives, sources, of_inputs, threads), self.units(shard, len(sources))

        def update(rows: Ids, block: int, seed: int, done: float) -> tuple[float, int]:
            positives, sources = rows[:, 0].copy(), rows[:, 1:].copy()
            drawing = self.negatives, self.uses, noises[block], np.uint64(seed), members[block]
            targets, rate = sampling.with_negatives(positives, *drawing), self.lr * (1 - done)
            return negative_sampling.update(
                self.inputs.numpy(), self.outputs.numpy(), sources, targets, rate, False
            )

        return BlockSchedule(threads, (of_targets, of_inputs), rows, update)

    @abstractmethod
    def row_counts(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """How often each word is an input, and each target a positive, in proportion."""

    def train_on_device(self, shard: Shard) -> tuple[Tensor, int, int]:
        random = torch.Generator(self.device).manual_seed(shard.seed)
        sources, positives = self.examples_on_device(shard, random)
        targets = batched.with_negatives(positives.long(), self.negatives, self.noise_on_device, random)
        predictions = len(sources) if self.average else int((sources >= 0).sum())
        rate, units = self.lr * (1 - shard.done), self.units(shard, len(sources))
        if self.with_triton and len(sources):
            from embedlab.models.cuda import negative_sampling as cuda

            if max(sources.shape[1], targets.shape[1]) <= cuda.MOST_SLOTS:
                programs = in_flight(self.crowd, self.most_programs, sources, targets)
                loss = cuda.update(self.inputs, self.outputs, sources, targets, rate, self.average, programs)
                return loss, predictions, units
        # Neighbouring windows share most of their words, and would crowd one batch with them.
        order = torch.randperm(len(sources), generator=random, device=self.device)
        batches = (ids[order].long().tensor_split(self.batches_in(len(order))) for ids in (sources, targets))
        losses = [self.plain_step(x, y, rate) for x, y in zip(*batches, strict=True)]
        return torch.stack(losses).sum(), predictions, units

    def units(self, shard: Shard, examples: int) -> int:
        """Words of the text, subsampled or not, as word2vec counts them."""
        return shard.size * self.corpus.size // len(self.corpus.tokens)

    def plain_step(self, sources: Tensor, targets: Tensor, rate: float) -> Tensor:
        """The kernel's update for a batch of examples at once. Returns their summed loss."""
        present = (sources >= 0)[:, :, None].float()
        signs = (targets >= 0)[:, None, :].float()
        signs[:, :, 0] = -1
        # An empty slot adds zero to a row of its own example: a single row for all would be fought over.
        sources, targets = (ids.where(ids >= 0, ids.amax(dim=1, keepdim=True)) for ids in (sources, targets))
        x, y = embedding(sources, self.inputs), embedding(targets, self.outputs)
        if self.average:
            x = (present / present.sum(dim=1, keepdim=True)).mT @ x
        else:
            signs = signs * present
        errors = signs * (x @ y.mT)  # (examples, inputs, targets)
        steps = -rate * signs * errors.sigmoid()
        moves = (self.inputs, sources, present * steps, y), (self.outputs, targets, steps.mT, x)
        for table, rows, sizes, directions in moves:
            shares = (sizes.abs() * directions.norm(dim=2).square()[:, None]).sum(dim=2)
            sizes = sizes * damping(rows, _OVERLAP * shares, len(table))[:, :, None]
            table.index_add_(0, rows.flatten(), (sizes @ directions).flatten(end_dim=1))
        return (softplus(errors) * signs.abs()).sum()


class WindowModel(NegativeSampling):
    """An example is a word and the words around it."""

    keep_on_device: Tensor

    def __init__(self, corpus: Corpus, *, window: int, subsample: float, **settings: Any) -> None:
        super().__init__(corpus, **settings)
        self.set_targets(corpus.counts)
        self.window = window
        self.keep = sampling.keep_thresholds(corpus.counts, subsample)
        self.register_buffer("keep_on_device", torch.from_numpy(self.keep).long(), persistent=False)

    def row_counts(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        kept = np.ceil(self.corpus.counts * (self.keep / 2**32)).astype(np.int64)
        return kept, kept

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        tokens = self.corpus.tokens.gather(shard.spans, END)
        return sampling.windows(tokens, laid_out(shard.spans), self.keep, self.window, np.uint64(shard.seed))

    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[Tensor, Tensor]:
        tokens = self.on_device(self.corpus.tokens.gather(shard.spans, END))
        return batched.windows(tokens, self.keep_on_device, self.window, random)
