"""The continuous-space language model (Schwenk, 2007): a feed-forward 5-gram model.

Four words are projected through one table, which covers the whole vocabulary and is the embedding. Two tanh
layers follow, then a softmax over a short-list of the most frequent words. An n-gram that ends in any other
word is skipped, in training and in the perplexity.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import cross_entropy, embedding, linear

from embedlab.corpus.tokens import END, UNKNOWN, Corpus, Ids
from embedlab.errors import DivergedError, EmbedlabError
from embedlab.matrices import Matrix
from embedlab.models import declared, layers
from embedlab.models.base import EmbeddingModel
from embedlab.models.batched.adam import DeviceRowAdam
from embedlab.models.fused_descent import FusedDescent, Run
from embedlab.models.kernels.adam import RowAdam
from embedlab.models.kernels.dense import Places
from embedlab.models.sampled_softmax import SampledSoftmax
from embedlab.training.descent import Batch
from embedlab.training.module import Batches, seeded

HISTORY = 4
_BATCHES_A_SHUFFLE = 256

NGrams = tuple[torch.Tensor, torch.Tensor]


class CSLM(declared.CSLM, EmbeddingModel, FusedDescent):
    uses_ddp = True
    noise: torch.Tensor

    def __init__(
        self,
        corpus: Corpus,
        *,
        hidden: int,
        shortlist: int,
        softmax: str,
        samples: int,
        batch_size: int,
        held_out: int,
        **settings: Any,
    ) -> None:
        super().__init__(corpus, **settings)
        self.shortlist, self.batch_size = min(shortlist, len(corpus.words)), batch_size
        self.samples = samples if softmax == "sampled" and samples < self.shortlist else 0
        self.unknown, self.start = len(corpus.words), len(corpus.words) + 1  # rows past those of the words

        # Positions that stay together in shuffling and in holding out: more, for a list that stays short.
        self.span = min(max(32, len(corpus.tokens) >> 20), 1024)
        starts = np.arange(0, len(corpus.tokens), self.span)
        np.random.default_rng([self.seed, 0]).shuffle(starts)
        cut = max(1, min(held_out // self.span, len(starts) // 20))
        self.held_out, self.spans = self.ngrams(starts[:cut]), starts[cut:]
        if not len(self.held_out[1]) or not len(self.spans):
            raise EmbedlabError("The corpus is too small for cslm to hold any of it out: give more text.")

        counts = torch.from_numpy(corpus.counts[: self.shortlist]).float()
        self.register_buffer("noise", counts**0.75 / (counts**0.75).sum(), persistent=False)
        with seeded(self.seed):
            self.projection = nn.Parameter(0.1 * torch.randn(self.start + 1, self.dim))
            stack = nn.Linear(HISTORY * self.dim, hidden), nn.Tanh(), nn.Linear(hidden, hidden), nn.Tanh()
            self.hidden = nn.Sequential(*stack)
            self.output = nn.Parameter(torch.randn(self.shortlist, hidden) / hidden)
        self.output_bias = nn.Parameter((counts / counts.sum()).log()[:, None])  # start as the unigram model
        self._held_out_loss, self._held_out_size = 0.0, 0

    def vectors(self) -> torch.Tensor:
        return self.projection[: self.unknown]

    def start_from(self, rows: Ids, vectors: Matrix) -> None:
        self.projection.detach()[rows] = torch.from_numpy(vectors)

    def chance_loss(self) -> float:
        return math.log(self.shortlist)

    def ngrams(self, starts: NDArray[np.int64]) -> NGrams:
        """The histories and targets in the spans that begin there. A history stays in its sentence."""
        spans = np.column_stack([starts - HISTORY, starts + self.span])
        tokens = self.on_device(self.corpus.tokens.gather(spans, END)).view(-1, HISTORY + self.span + 1)
        ngrams = tokens[:, :-1].unfold(1, HISTORY + 1, 1)
        ngrams = ngrams[(ngrams[:, :, -1] >= 0) & (ngrams[:, :, -1] < self.shortlist)].long()
        history, targets = ngrams[:, :-1], ngrams[:, -1]
        outside = (history == END).flip(1).cumsum(1).flip(1) > 0
        return history.masked_fill(history == UNKNOWN, self.unknown).masked_fill(outside, self.start), targets

    def forward(self, history: torch.Tensor) -> torch.Tensor:
        state: torch.Tensor = self.hidden(embedding(history, self.projection, sparse=True).flatten(1))
        return state

    def logits(self, history: torch.Tensor) -> torch.Tensor:
        return linear(self(history), self.output, self.output_bias[:, 0])

    def loss(self, history: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """On CUDA the products are in bfloat16. The weights, the softmax and Adam stay in float32."""
        halved = self.on_cuda and torch.cuda.is_bf16_supported(including_emulation=False)
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False) if halved else nullcontext():
            if self.samples:
                return self.sampled_loss(history, targets) / len(targets)
            if self.with_triton and self.share[1] == 1:  # its loss cannot be scaled
                from embedlab.models.cuda import softmax

                if self.shortlist <= softmax.MOST_CLASSES:
                    mean: torch.Tensor = softmax.MeanCrossEntropy.apply(self.logits(history), targets)
                    return mean
            return self.full_loss(history, targets) / len(targets)

    def full_loss(self, history: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return cross_entropy(self.logits(history).float(), targets, reduction="sum")

    def draw(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Sorted words for a sampled softmax, and how often each was drawn."""
        drawn = torch.multinomial(self.noise, self.samples, replacement=True, generator=self.random)
        if not self.on_cuda:
            words, times = drawn.unique(return_counts=True)
            return words, times
        # A graph needs fixed shapes, so a word's repeats stay, and count no times.
        words, places = drawn.sort().values, torch.arange(self.samples, device=self.device)
        first, stop = torch.searchsorted(words, words), torch.searchsorted(words, words, right=True)
        return words, (stop - first) * (first == places)

    def sampled_loss(self, history: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The softmax's denominator, estimated from the target and from words drawn for the whole batch."""
        drawn, times = self.draw()
        correction = (times / (self.samples * self.noise[drawn])).log()
        words, sizes = torch.cat([targets, drawn]), [len(targets), len(drawn)]
        wanted, others = embedding(words, self.output, sparse=True).split(sizes)
        wanted_bias, others_bias = embedding(words, self.output_bias, sparse=True)[:, 0].split(sizes)
        state = self(history)
        right = (state * wanted).sum(dim=1) + wanted_bias
        wrong = torch.addmm(others_bias + correction, state, others.T).float()
        with torch.no_grad():  # a drawn word that is the target is sunk, and so takes no gradient either
            places = torch.searchsorted(drawn, targets).clamp(max=len(drawn) - 1)
            wrong.scatter_add_(1, places[:, None], -1e4 * (drawn[places] == targets)[:, None])
        return cross_entropy(
            torch.cat([right[:, None], wrong], dim=1), torch.zeros_like(targets), reduction="sum"
        )

    @property
    def has_fused_step(self) -> bool:
        """A full softmax is nearly all one product, and a subclass may have other layers."""
        return bool(self.samples) and type(self) is CSLM

    def fused_step(self, product: layers.Product, run: Run) -> Callable[..., float]:
        inner, outer = (layer for layer in self.hidden if isinstance(layer, nn.Linear))
        first = layers.Window([inner], self.projection.detach().numpy(), product, is_tanh=True)
        second = layers.Linear(outer, first, product, has_tanh=True)
        softmax = SampledSoftmax(
            self.output, self.output_bias, self.samples * self.noise.numpy(), second, product
        )

        def there_and_back(rows: slice) -> float:
            first.forward(rows)
            second.forward(rows)
            loss = softmax.there_and_back(rows)
            second.backward(rows)
            first.backward(rows)
            return loss

        def step(history: Places, targets: Places) -> float:
            first.begin(len(targets))
            second.begin(len(targets))
            run(
                [
                    lambda: softmax.begin(targets, *(part.numpy() for part in self.draw())),
                    *first.project(history),
                ]
            )
            losses = run([partial(there_and_back, rows) for rows in self.parts(len(targets))])
            run([*first.learn(table_too=True), *second.learn(), *softmax.learn()])
            softmax.set_gradients()
            layers.set_sparse_slopes(self.projection, *first.table_slopes())
            return float(sum(losses))

        return step

    def train_dataloader(self) -> Batches[list[Batch]]:
        share = self.corpus.counts[: self.shortlist].sum() / len(self.corpus.tokens)
        count = math.ceil(len(self.spans) * self.span * share / self.batch_size)

        def epoch(begin: int) -> Iterator[NGrams]:
            """Each process reads different spans, and has a share of every batch."""
            random, (rank, ranks) = np.random.default_rng([self.seed, 1, self.epoch]), self.share
            spans = random.permutation(self.spans)
            for first in range(begin - begin % _BATCHES_A_SHUFFLE, count, _BATCHES_A_SHUFFLE):
                last = min(first + _BATCHES_A_SHUFFLE, count)
                history, targets = self.ngrams(
                    spans[first * len(spans) // count : last * len(spans) // count][rank::ranks]
                )
                order = np.random.default_rng([self.seed, 3, self.epoch, first]).permutation(len(targets))
                for rows in self.on_device(order).tensor_split(last - first)[max(begin - first, 0) :]:
                    yield history[rows], targets[rows]

        return self.in_steps(count, epoch)

    def val_dataloader(self) -> Batches[NGrams]:
        histories, targets = (part.to(self.device).split(1024) for part in self.held_out)
        return Batches(len(targets), lambda: zip(histories, targets, strict=True))

    def on_fit_start(self) -> None:
        self.random = torch.Generator(self.device).manual_seed(self.seed)

    def generators(self) -> list[torch.Generator]:
        return [self.random] if self.samples else []

    def sparse_tables(self) -> list[nn.Parameter]:
        return [self.projection, *([self.output, self.output_bias] if self.samples else [])]

    def validation_step(self, batch: NGrams, index: int) -> None:
        self._held_out_loss += float(self.full_loss(*batch))
        self._held_out_size += len(batch[1])  # a flag may limit the batches

    def on_validation_epoch_end(self) -> None:
        perplexity = float(np.exp(self._held_out_loss / self._held_out_size))
        if not math.isfinite(perplexity):
            raise DivergedError("cslm", self.lr_key)
        self.metadata["perplexity"], self._held_out_loss, self._held_out_size = perplexity, 0.0, 0
        self.record(perplexity=perplexity)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        sparse = self.sparse_tables()
        dense = [*self.hidden.parameters(), *([] if self.samples else [self.output, self.output_bias])]
        by_rows = RowAdam if self.runtime.fused else DeviceRowAdam
        return [by_rows(sparse), self.adam(dense)]
