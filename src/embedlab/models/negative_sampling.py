"""The objective of skip-gram, CBOW and the dependency model, which differ only in their context streams.

Departures from word2vec: the inputs of one example share its negatives and are updated together, a draw of
negatives serves more than one example, and each epoch takes the text in a new order.
"""

import math
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, softplus

from embedlab.corpus.tokens import Corpus, Ids
from embedlab.matrices import Matrix
from embedlab.models import declared
from embedlab.models.base import FusedModel
from embedlab.models.batched import sampling as batched
from embedlab.models.batched.collisions import OVERLAP, damping
from embedlab.models.kernels import blocks, negative_sampling, sampling
from embedlab.models.kernels.tables import padded
from embedlab.models.shards import BlockSchedule, Shard
from embedlab.models.streams import Stream, Windows
from embedlab.training.cuda import in_flight

_SEED_STRIDE = 0x2545F4914F6CDD1D  # between the streams of one shard


class NegativeSampling(FusedModel, declared.NegativeSampling):
    """Input vectors learn to tell an example's positive from negatives drawn by count^0.75.

    Each context stream has an output table, and all of them train the one input table, a shard at a time.
    """

    max_collisions, most_programs = 64.0, 2048  # for `in_flight`; estimates, not yet tuned on a GPU
    streams: list[Stream]

    def __init__(self, corpus: Corpus, *, negatives: int, **settings: Any) -> None:
        super().__init__(corpus, **settings)
        self.negatives = negatives
        self.inputs = self.new_table(len(corpus.words), padded(self.dim), 1 / self.dim)

    def set_streams(self, *streams: Stream) -> None:
        """Set the context streams, and give each an output table. Call it in `__init__` or `prepare`."""
        self.streams = list(streams)
        self._submodules = torch.nn.ModuleList(streams)  # so that their buffers move to the device
        for index, stream in enumerate(streams):
            table = self.new_table(len(stream.counts), padded(self.dim), 0)
            self.register_parameter(_table_name(index), table)

    def output_table(self, stream: int) -> Tensor:
        return self.get_parameter(_table_name(stream))

    def vectors(self) -> Tensor:
        return self.inputs[:, : self.dim]

    def start_from(self, rows: Ids, vectors: Matrix) -> None:
        self.inputs[rows, : self.dim] = torch.from_numpy(vectors)

    def chance_loss(self) -> float:
        return (1 + max(stream.negatives for stream in self.streams)) * math.log(2)

    def train_fused(self, shard: Shard) -> tuple[float, int, int]:
        rate = self.lr * (1 - shard.done)
        loss, predictions, examples = 0.0, 0, 0
        for index, stream in enumerate(self.streams):
            seed = (shard.seed + index * _SEED_STRIDE) % 2**62
            sources, positives = stream.examples(shard._replace(seed=seed))
            noise, ids = stream.noise_for(shard)
            noise_seed = np.uint64(seed + 2**62)  # apart from the seeds of the examples
            targets = sampling.with_negatives(
                positives, stream.negatives, stream.uses, noise, noise_seed, ids
            )
            stream_loss, stream_predictions = negative_sampling.update(
                self.inputs.numpy(), self.output_table(index).numpy(), sources, targets, rate, stream.average
            )
            loss += stream_loss
            predictions += stream_predictions
            examples += len(sources)
        return loss, predictions, self.units(shard, examples)

    def block_schedule(self, threads: int) -> BlockSchedule | None:
        """A schedule that draws negatives from the positive's block, and splits the inputs by block."""
        stream, *others = self.streams
        # A schedule divides two tables, and a mean needs all of its inputs at once.
        if others or stream.average:
            return None
        loads = stream.row_counts()
        if not loads:
            return None
        of_inputs, of_targets = (blocks.balanced(load, threads) for load in loads)
        members = [np.flatnonzero(of_targets == block).astype(np.int32) for block in range(threads)]
        noises = [sampling.alias_table(stream.counts[ids] ** 0.75) for ids in members]

        def rows(shard: Shard) -> tuple[Ids, int]:
            sources, positives = stream.examples(shard)
            return blocks.split_by_block(positives, sources, of_inputs, threads), self.units(
                shard, len(sources)
            )

        def update(rows: Ids, block: int, seed: int, done: float) -> tuple[float, int]:
            positives, sources = rows[:, 0].copy(), rows[:, 1:].copy()
            targets = sampling.with_negatives(
                positives, stream.negatives, stream.uses, noises[block], np.uint64(seed), members[block]
            )
            tables = self.inputs.numpy(), self.output_table(0).numpy()
            return negative_sampling.update(*tables, sources, targets, self.lr * (1 - done), average=False)

        return BlockSchedule(threads, (of_targets, of_inputs), rows, update)

    def train_on_device(self, shard: Shard) -> tuple[Tensor, int, int]:
        random = torch.Generator(self.device).manual_seed(shard.seed)
        losses, predictions, examples = [], 0, 0
        for index, stream in enumerate(self.streams):
            sources, positives = stream.examples_on_device(shard, random)
            targets = batched.with_negatives(
                positives.long(), stream.negatives, stream.noise_on_device, random
            )
            predictions += len(sources) if stream.average else int((sources >= 0).sum())
            examples += len(sources)
            losses += self._device_steps(sources, targets, self.lr * (1 - shard.done), index, random)
        return torch.stack(losses).sum(), predictions, self.units(shard, examples)

    def _device_steps(
        self, sources: Tensor, targets: Tensor, rate: float, stream: int, random: torch.Generator
    ) -> list[Tensor]:
        """Train on one stream's examples, by Triton or else in batches, and return the summed losses."""
        if self.with_triton and len(sources):
            from embedlab.models.cuda import negative_sampling as cuda

            if max(sources.shape[1], targets.shape[1]) <= cuda.MOST_SLOTS:
                programs = in_flight(self.max_collisions, self.most_programs, sources, targets)
                tables = self.inputs, self.output_table(stream)
                return [cuda.update(*tables, sources, targets, rate, self.streams[stream].average, programs)]
        # Neighbouring windows share most of their words, and would crowd one batch with them.
        order = torch.randperm(len(sources), generator=random, device=self.device)
        batches = (ids[order].long().tensor_split(self.batches_in(len(order))) for ids in (sources, targets))
        return [self.plain_step(x, y, rate, stream) for x, y in zip(*batches, strict=True)]

    def units(self, shard: Shard, examples: int) -> int:
        """The work that a shard with so many examples stands for, in the model's `unit`."""
        return self.words_in(shard)

    def plain_step(self, sources: Tensor, targets: Tensor, rate: float, stream: int = 0) -> Tensor:
        """The kernel's update for a batch of examples at once. Returns their summed loss."""
        outputs = self.output_table(stream)
        present = (sources >= 0)[:, :, None].float()
        signs = (targets >= 0)[:, None, :].float()
        signs[:, :, 0] = -1
        # An empty slot adds zero to a row of the same example: a single row for all would be fought over.
        sources, targets = (ids.where(ids >= 0, ids.amax(dim=1, keepdim=True)) for ids in (sources, targets))
        x, y = embedding(sources, self.inputs), embedding(targets, outputs)
        if self.streams[stream].average:
            x = (present / present.sum(dim=1, keepdim=True)).mT @ x
        else:
            signs = signs * present
        errors = signs * (x @ y.mT)  # (examples, inputs, targets)
        steps = -rate * signs * errors.sigmoid()
        moves = (self.inputs, sources, present * steps, y), (outputs, targets, steps.mT, x)
        for table, rows, sizes, directions in moves:
            shares = (sizes.abs() * directions.norm(dim=2).square()[:, None]).sum(dim=2)
            sizes = sizes * damping(rows, OVERLAP * shares, len(table))[:, :, None]
            table.index_add_(0, rows.flatten(), (sizes @ directions).flatten(end_dim=1))
        return (softplus(errors) * signs.abs()).sum()


class WindowModel(NegativeSampling, declared.WindowModel):
    """A model with one stream, whose examples are words and the words around them."""

    average: ClassVar[bool] = False  # whether the mean of the context words predicts, rather than each

    def __init__(self, corpus: Corpus, *, window: int, subsample: float, **settings: Any) -> None:
        super().__init__(corpus, **settings)
        self.window = window
        self.set_streams(Windows(corpus, window, subsample, self.negatives, self.average))


def _table_name(stream: int) -> str:
    """The name of a stream's output table, as checkpoints have it."""
    return f"outputs_{stream}" if stream else "outputs"
