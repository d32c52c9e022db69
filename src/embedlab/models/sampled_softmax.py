"""CSLM's `sampled_loss` and its gradients, as a layer for the CPU."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from torch import nn

from embedlab.models import layers
from embedlab.models.kernels.dense import Floats, Places


class SampledSoftmax:
    """A row of logits has the target's, and then those of the words that were drawn.

    `expected` says how often a draw has each word, on average.
    """

    def __init__(
        self,
        output: nn.Parameter,
        bias: nn.Parameter,
        expected: Floats,
        below: layers.Layer,
        product: layers.Product,
    ) -> None:
        self._output, self._bias, self._expected, self._below, self._product = (
            output,
            bias,
            expected,
            below,
            product,
        )
        self._weights, self._biases = output.detach().numpy(), bias.detach().numpy()[:, 0]

    def begin(self, targets: Places, drawn: Places, times: Places) -> None:
        """`drawn` is sorted."""
        self._targets, self._drawn, self._others = targets, drawn, self._weights.take(drawn, axis=0)
        self._offsets = np.zeros(1 + len(drawn), np.float32)
        self._offsets[1:] = self._biases[drawn] + np.log(times / self._expected[drawn])
        places = np.searchsorted(drawn, targets).clip(max=len(drawn) - 1)
        # The column of each target that was drawn too, or else 0.
        self._sunk = np.where(drawn[places] == targets, 1 + places, 0)
        self._logits = np.empty((len(targets), 1 + len(drawn)), np.float32)
        # Those of the targets' rows of the output, and then of the drawn words'.
        self._slopes = np.empty((len(targets) + len(drawn), self._weights.shape[1]), np.float32)
        self._bias_slopes = np.empty(len(self._slopes), np.float32)

    def there_and_back(self, rows: slice) -> float:
        """Returns their share of the loss, and gives the layer below the slopes of its values."""
        state, logits, targets = self._below.values[rows], self._logits[rows], self._targets[rows]
        wanted, right, wrong = self._weights.take(targets, axis=0), logits[:, :1], logits[:, 1:]
        self._product(state, self._others.T, wrong)
        right[:, 0] = np.einsum("ij,ij->i", state, wanted) + self._biases[targets]
        logits += self._offsets
        sunk = np.flatnonzero(columns := self._sunk[rows])
        logits[sunk, columns[sunk]] = -np.inf
        loss = layers.cross_entropy(logits, 0, logits, len(self._targets))

        self._product(wrong, self._others, slopes := self._below.slopes[rows])
        slopes += np.multiply(right, wanted, out=wanted)
        np.multiply(right, state, out=self._slopes[rows])
        self._bias_slopes[rows] = right[:, 0]
        return loss

    def learn(self) -> Iterator[layers.Job]:
        def job(words: slice) -> None:
            wrong, size = self._logits[:, 1:][:, words], len(self._targets)
            self._product(wrong.T, self._below.values, self._slopes[size:][words])
            wrong.sum(axis=0, out=self._bias_slopes[size:][words])

        return (partial(job, words) for words in layers.chunks(len(self._drawn), 128))

    def set_gradients(self) -> None:
        words = np.concatenate([self._targets, self._drawn])
        layers.set_sparse_slopes(self._output, words, self._slopes)
        layers.set_sparse_slopes(self._bias, words, self._bias_slopes)
