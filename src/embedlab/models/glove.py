"""GloVe (Pennington, Socher and Manning, 2014): weighted least squares on log co-occurrence counts.

Departures from Stanford's tool: float32, one AdaGrad accumulator for a whole vector, and no clipping.
"""

import tempfile
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from embedlab.corpus.cooccurrence import count_cooccurrences
from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.models.base import FusedModel, Piece
from embedlab.models.kernels import glove
from embedlab.models.kernels.glove import BIAS, BIAS_SQUARES, CELL, VECTOR_SQUARES
from embedlab.models.kernels.simd import LANES
from embedlab.models.kernels.tables import padded
from embedlab.runtime import Runtime


class GloVe(FusedModel):
    """The cells stay on disk, and are read back a span at a time."""

    unit = "cells"
    batch_size = 256  # cells in a PyTorch step

    def __init__(self, corpus: Corpus, *, window: int, x_max: float, **settings: Any) -> None:
        super().__init__(corpus, **settings)
        self.window, self.x_max = window, x_max
        self._loss_at_zero = 0.0
        self._reading = threading.Lock()
        shape = len(corpus.words), padded(self.dim) + LANES
        self.words = self.new_table(*shape, 0.5 / self.dim, stream=0)
        self.contexts = self.new_table(*shape, 0.5 / self.dim, stream=1)
        for table in self.words, self.contexts:
            table[:, [VECTOR_SQUARES, BIAS_SQUARES]] = 1

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        with tempfile.TemporaryFile(dir=runtime.scratch) as self._file:
            for cells in self.count(runtime):
                self._file.write(cells.data)
                self._loss_at_zero += 0.5 * float((cells["weight"] * cells["log_count"] ** 2).sum())
            self.facts["cells"] = self._file.tell() // CELL.itemsize
            if not self.facts["cells"]:
                raise EmbedlabError("No two known words share a sentence, so glove has nothing to count.")
            return super().learn(title, runtime)

    def count(self, runtime: Runtime) -> Iterator[NDArray[np.void]]:
        for words, contexts, counts in count_cooccurrences(self.corpus, self.window, runtime):
            cells = np.empty(len(counts), CELL)
            cells["word"], cells["context"] = words, contexts
            cells["log_count"], cells["weight"] = np.log(counts), np.minimum(counts / self.x_max, 1) ** 0.75
            yield cells

    def vectors(self) -> torch.Tensor:
        return self.words[:, : self.dim] + self.contexts[:, : self.dim]

    def chance_loss(self) -> float:
        return float(self._loss_at_zero / self.facts["cells"])

    def spans(self) -> NDArray[np.int64]:
        starts = np.arange(0, self.facts["cells"], 1 << 15)
        return np.column_stack([starts, np.append(starts[1:], self.facts["cells"])])

    def train_piece(self, piece: Piece) -> tuple[float, int, int]:
        loss = 0.0
        for start, stop in piece.spans:
            cells = np.empty(stop - start, CELL)
            with self._reading:
                self._file.seek(start * CELL.itemsize)
                self._file.readinto(cells.view(np.uint8).data)
            if self.runtime.fused:
                loss += glove.update(
                    self.words.numpy(), self.contexts.numpy(), cells, float(self.lr), self.dim
                )
            else:
                columns = (torch.from_numpy(cells[name].copy()).to(self.device) for name in CELL.names or ())
                batches = zip(*(column.split(self.batch_size) for column in columns), strict=True)
                loss += float(sum(self.plain_step(*batch) for batch in batches))
        return loss, piece.size, piece.size

    def plain_step(
        self, words: torch.Tensor, contexts: torch.Tensor, log_counts: torch.Tensor, weights: torch.Tensor
    ) -> torch.Tensor:
        """The kernel's update for a batch of cells at once. Returns their summed loss.

        Each cell's accumulators already count the batch's other cells of the same row. Without that, a
        frequent word would take many full steps from the same place, and overshoot.
        """
        w, c = self.words[words], self.contexts[contexts]
        miss = (w[:, : self.dim] * c[:, : self.dim]).sum(dim=1) + w[:, BIAS] + c[:, BIAS] - log_counts
        error = weights * miss
        for table, rows, own, other in (self.words, words, w, c), (self.contexts, contexts, c, w):
            gradient = self.lr * error[:, None] * other[:, : self.dim]
            squares = torch.zeros_like(own[:, BIAS:])
            squares[:, VECTOR_SQUARES], squares[:, BIAS_SQUARES] = (
                gradient.square().mean(dim=1),
                error.square(),
            )
            table[:, BIAS:].index_add_(0, rows, squares)
            roots = torch.maximum(
                table[rows, BIAS:] - squares, own[:, BIAS:]
            ).sqrt()  # the maximum, for rounding
            change = torch.zeros_like(own)
            change[:, : self.dim] = -gradient / roots[:, VECTOR_SQUARES, None]
            change[:, BIAS] = -error / roots[:, BIAS_SQUARES]
            table.index_add_(0, rows, change)
        return 0.5 * (error * miss).sum()
