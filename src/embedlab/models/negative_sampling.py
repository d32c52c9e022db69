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
from torch.nn.functional import softplus

from embedlab.corpus.tokens import Corpus, Ids
from embedlab.models.base import FusedModel, Piece
from embedlab.models.kernels import negative_sampling, sampling
from embedlab.models.kernels.tables import padded


class NegativeSampling(FusedModel):
    """Input vectors learn to tell an example's positive from negatives drawn by count^0.75."""

    average: ClassVar[bool] = False  # whether the mean of the inputs predicts, rather than each of them
    uses: ClassVar[int] = 2  # examples that one draw of negatives serves; more cost CBOW a point on MSR
    batch_size = 128  # examples in a PyTorch step

    def __init__(
        self, corpus: Corpus, target_counts: NDArray[np.int64], *, negatives: int, **settings: Any
    ) -> None:
        super().__init__(corpus, **settings)
        self.negatives = negatives
        self.noise = sampling.alias_table(target_counts**0.75)
        self.inputs = self.new_table(len(corpus.words), padded(self.dim), 1 / self.dim)
        self.outputs = self.new_table(len(target_counts), padded(self.dim), 0)

    @abstractmethod
    def examples(self, piece: Piece) -> tuple[Ids, Ids]:
        """Rows of input ids, filled up with -1, and the positive of each row."""

    def vectors(self) -> torch.Tensor:
        return self.inputs[:, : self.dim]

    def chance_loss(self) -> float:
        return (1 + self.negatives) * math.log(2)

    def spans(self) -> NDArray[np.int64]:
        return self.corpus.spans(max(256, len(self.corpus.tokens) >> 16))

    def train_piece(self, piece: Piece) -> tuple[float, int, int]:
        sources, positives = self.examples(piece)
        seed = np.uint64(piece.seed + 2**62)  # apart from those of the examples
        targets = sampling.with_negatives(positives, self.negatives, self.uses, self.noise, seed)
        rate = self.lr * (1 - piece.done)
        if self.runtime.fused:
            tables = self.inputs.numpy(), self.outputs.numpy()
            loss, predictions = negative_sampling.update(*tables, sources, targets, rate, self.average)
        else:
            batches = (
                torch.from_numpy(ids).to(self.device).split(self.batch_size) for ids in (sources, targets)
            )
            loss = float(sum(self.plain_step(x, y, rate) for x, y in zip(*batches, strict=True)))
            predictions = len(sources) if self.average else int(np.count_nonzero(sources >= 0))
        return loss, predictions, self.units(piece, len(sources))

    def units(self, piece: Piece, examples: int) -> int:
        """Words of the text, subsampled or not, as word2vec counts them."""
        return piece.size * self.corpus.size // len(self.corpus.tokens)

    def plain_step(self, sources: torch.Tensor, targets: torch.Tensor, rate: float) -> torch.Tensor:
        """The kernel's update for a batch of examples at once. Returns their summed loss."""
        present = (sources >= 0)[:, :, None].float()
        signs = (targets >= 0)[:, None, :].float()
        signs[:, :, 0] = -1
        sources, targets = sources.clamp(min=0).long(), targets.clamp(min=0).long()
        x, y = self.inputs[sources] * present, self.outputs[targets]
        if self.average:
            x = x.sum(dim=1, keepdim=True) / present.sum(dim=1, keepdim=True)
        else:
            signs = signs * present
        errors = signs * (x @ y.mT)  # (examples, inputs, targets)
        steps = -rate * signs * errors.sigmoid()
        self.inputs.index_add_(0, sources.flatten(), (steps @ y * present).flatten(end_dim=1))
        self.outputs.index_add_(0, targets.flatten(), (steps.mT @ x).flatten(end_dim=1))
        return (softplus(errors) * signs.abs()).sum()


class WindowModel(NegativeSampling):
    """An example is a word and the words around it."""

    def __init__(self, corpus: Corpus, *, window: int, subsample: float, **settings: Any) -> None:
        super().__init__(corpus, corpus.counts, **settings)
        self.window = window
        self.keep = sampling.keep_thresholds(corpus.counts, subsample)

    def examples(self, piece: Piece) -> tuple[Ids, Ids]:
        return sampling.windows(
            self.corpus.tokens, piece.spans, self.keep, self.window, np.uint64(piece.seed)
        )
