"""GloVe (Pennington, Socher and Manning, 2014): weighted least squares on log co-occurrence counts.

Departures from Stanford's tool: float32, one AdaGrad accumulator for a whole vector, and clipping of a cell's
error rather than of each value of its gradient.
"""

import math
import tempfile
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding

from embedlab.corpus.cooccurrence import count_cooccurrences
from embedlab.corpus.tokens import Corpus, Ids
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.arrays import Spans
from embedlab.matrices import Matrix
from embedlab.models import declared
from embedlab.models.base import FusedModel
from embedlab.models.batched.collisions import damping
from embedlab.models.kernels import glove
from embedlab.models.kernels.blocks import balanced
from embedlab.models.kernels.glove import BIAS, BIAS_SQUARES, CELL, VECTOR_SQUARES
from embedlab.models.kernels.tables import padded
from embedlab.models.shards import BlockSchedule, Shard
from embedlab.native.simd import LANES
from embedlab.system.runtime import Runtime
from embedlab.training.cuda import in_flight


class GloVe(declared.GloVe, FusedModel):
    """GloVe's trainer. The cells of the co-occurrence matrix stay on disk, and are read a span at a time."""

    unit = "cells"
    blocks_are_cheap = True
    max_collisions, most_programs = 2.0, 4096  # for `in_flight`; estimates, not yet tuned on a GPU

    def __init__(
        self, corpus: Corpus, *, window: int, x_max: float, clip: float | None = None, **settings: Any
    ) -> None:
        super().__init__(corpus, **settings)
        self.window, self.x_max = window, x_max
        self.clip = float(clip or math.inf)
        self._cells_of = np.zeros(len(corpus.words), np.int64)  # how many cells each word has
        self._loss_at_zero = 0.0  # summed over all cells, for vectors of zeros
        self._loss_of_start = 0.0  # what pretrained vectors may add to a cell's
        self._reading = threading.Lock()
        shape = len(corpus.words), padded(self.dim) + LANES
        self.words = self.new_table(*shape, 0.5 / self.dim, stream=0)
        self.contexts = self.new_table(*shape, 0.5 / self.dim, stream=1)
        for table in self.words, self.contexts:
            table[:, [VECTOR_SQUARES, BIAS_SQUARES]] = 1

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        with tempfile.TemporaryFile(dir=runtime.scratch) as self._file:
            return super().learn(title, runtime)

    def prepare(self, runtime: Runtime) -> None:
        for cells in self.count(runtime):
            self._file.write(cells.data)
            np.add.at(self._cells_of, cells["word"], 1)
            self._loss_at_zero += 0.5 * float((cells["weight"] * cells["log_count"] ** 2).sum())
        self.metadata["cells"] = self._file.tell() // CELL.itemsize
        if not self.metadata["cells"]:
            raise EmbedlabError("No two known words share a sentence, so glove has nothing to count.")

    def count(self, runtime: Runtime) -> Iterator[NDArray[np.void]]:
        """The cells of the co-occurrence matrix, in arrays of CELL."""
        for words, contexts, counts in count_cooccurrences(self.corpus, self.window, runtime):
            cells = np.empty(len(counts), CELL)
            cells["word"], cells["context"] = words, contexts
            cells["log_count"], cells["weight"] = np.log(counts), np.minimum(counts / self.x_max, 1) ** 0.75
            yield cells

    def vectors(self) -> Tensor:
        return self.words[:, : self.dim] + self.contexts[:, : self.dim]

    def start_from(self, rows: Ids, vectors: Matrix) -> None:
        for table in self.words, self.contexts:
            table[rows, : self.dim] = torch.from_numpy(vectors / 2)
        self._loss_of_start = 0.5 * (self.starting_length / 2) ** 4  # at most: the biases have yet to learn

    def chance_loss(self) -> float:
        return float(self._loss_at_zero / self.metadata["cells"]) + self._loss_of_start

    def spans(self) -> Spans:
        starts = np.arange(0, self.metadata["cells"], 1 << 15)
        return np.column_stack([starts, np.append(starts[1:], self.metadata["cells"])])

    def read(self, spans: Spans) -> NDArray[np.void]:
        """The cells in those spans of the file."""
        sizes = spans[:, 1] - spans[:, 0]
        cells = np.empty(sizes.sum(), CELL)
        with self._reading:
            for start, part in zip(spans[:, 0], np.split(cells, sizes.cumsum()[:-1]), strict=True):
                self._file.seek(start * CELL.itemsize)
                self._file.readinto(part.view(np.uint8).data)
        return cells

    def _update(self, cells: NDArray[np.void]) -> float:
        return glove.update(
            self.words.numpy(), self.contexts.numpy(), cells, float(self.lr), self.dim, self.clip
        )

    def train_fused(self, shard: Shard) -> tuple[float, int, int]:
        return self._update(self.read(shard.spans)), shard.size, shard.size

    def block_schedule(self, threads: int) -> BlockSchedule:
        def rows(shard: Shard) -> tuple[Ids, int]:
            return self.read(shard.spans).view(np.int32).reshape(-1, 4), shard.size

        def update(cells: Ids, block: int, seed: int, done: float) -> tuple[float, int]:
            return self._update(cells.ravel().view(CELL)), len(cells)

        blocks = balanced(self._cells_of, threads)  # the matrix is symmetric
        return BlockSchedule(threads, (blocks, blocks), rows, update)

    def train_on_device(self, shard: Shard) -> tuple[Tensor, int, int]:
        cells = self.on_device(self.read(shard.spans).view(np.int32)).view(-1, 4)
        if self.with_triton:
            from embedlab.models.cuda import glove as cuda

            if self.dim <= cuda.MOST_DIM:
                programs = in_flight(self.max_collisions, self.most_programs, cells[:, 0], cells[:, 1])
                loss = cuda.update(
                    self.words, self.contexts, cells, float(self.lr), self.dim, programs, self.clip
                )
                return loss, shard.size, shard.size
        losses = []
        for batch in cells.tensor_split(self.batches_in(len(cells))):
            words, contexts = batch[:, :2].long().T
            log_counts, weights = batch.view(torch.float32)[:, 2:].T
            losses.append(self.plain_step(words, contexts, log_counts, weights))
        return torch.stack(losses).sum(), shard.size, shard.size

    def plain_step(self, words: Tensor, contexts: Tensor, log_counts: Tensor, weights: Tensor) -> Tensor:
        """The kernel's update for a batch of cells at once. Returns their summed loss."""
        w, c = embedding(words, self.words), embedding(contexts, self.contexts)
        miss = (w[:, : self.dim] * c[:, : self.dim]).sum(dim=1) + w[:, BIAS] + c[:, BIAS] - log_counts
        error = (weights * miss).clamp(-self.clip, self.clip)
        for table, rows, moved, other in (self.words, words, w, c), (self.contexts, contexts, c, w):
            square = other[:, : self.dim].norm(dim=1).square()
            vector_rate = self.lr * moved[:, VECTOR_SQUARES].rsqrt()
            bias_rate = moved[:, BIAS_SQUARES].rsqrt()
            # A cell's word and its context both go for the same miss, so each share counts twice.
            vector_rate = vector_rate * damping(rows, 2 * weights * vector_rate * square, len(table))
            bias_rate = bias_rate * damping(rows, 2 * weights * bias_rate, len(table))
            change = other * (-vector_rate * error)[:, None]
            change[:, BIAS] = -bias_rate * error
            change[:, VECTOR_SQUARES] = (self.lr * error).square() * square / self.dim
            change[:, BIAS_SQUARES] = error.square()
            table.index_add_(0, rows, change)
        return 0.5 * (weights * miss.square()).sum()
