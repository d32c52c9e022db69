"""The continuous-space language model (Schwenk, 2007): a feed-forward 5-gram model.

Four words are projected through one table, which covers the whole vocabulary and is the embedding. Two tanh
layers follow, then a softmax over a short-list of the most frequent words. An n-gram that ends in any other
word is skipped, in training and in the perplexity.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import cross_entropy, embedding, linear, pad

from embedlab.corpus.tokens import END, UNKNOWN, Corpus, Ids
from embedlab.errors import DivergedError, EmbedlabError
from embedlab.matrices import Matrix
from embedlab.models import declared
from embedlab.models.base import EmbeddingModel
from embedlab.training.descent import Batch, Descent
from embedlab.training.module import Batches, seeded

HISTORY = 4
_BATCHES_A_SHUFFLE = 256
_DRAWN_MULTIPLE = 32  # drawn words are padded to it, since a CPU compiles a bfloat16 product for each shape

NGrams = tuple[torch.Tensor, torch.Tensor]  # histories of shape (n, HISTORY), and their n targets


class CSLM(declared.CSLM, EmbeddingModel, Descent):
    """The language model. It holds some of the corpus out, and records the perplexity there each epoch."""

    uses_ddp = True
    prefers_bfloat16 = True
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
        self.batch_size = batch_size
        self.shortlist = min(shortlist, len(corpus.words))
        self.samples = samples if softmax == "sampled" and samples < self.shortlist else 0  # 0: full softmax
        self.unknown, self.start = len(corpus.words), len(corpus.words) + 1  # rows past those of the words

        # A span is shuffled or held out as a whole. A large corpus has longer ones, so that they stay few.
        self.span = min(max(32, len(corpus.tokens) >> 20), 1024)
        starts = np.arange(0, len(corpus.tokens), self.span)
        np.random.default_rng([self.seed, 0]).shuffle(starts)
        cut = max(1, min(held_out // self.span, len(starts) // 20))
        self.held_out = self.ngrams(starts[:cut])
        self.spans = starts[cut:]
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
        """The last hidden layer's state for each history."""
        state: torch.Tensor = self.hidden(embedding(history, self.projection, sparse=True).flatten(1))
        return state

    def logits(self, history: torch.Tensor) -> torch.Tensor:
        return linear(self(history), self.output, self.output_bias[:, 0])

    def loss(self, history: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The mean loss. Under autocast the weights, the softmax and Adam stay in float32."""
        if not self._autocasts_on_cuda:
            return self._mean_loss(history, targets)
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            return self._mean_loss(history, targets)

    @property
    def _autocasts_on_cuda(self) -> bool:
        if not self.on_cuda or str(self.runtime.flags.get("precision")).startswith("32"):
            return False
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))

    def _mean_loss(self, history: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        if self.samples:
            return self.sampled_loss(history, targets) / len(targets)
        if self.with_triton and self.processes == 1:  # DDP scales the loss, which the kernel does not allow
            from embedlab.models.cuda import softmax

            if self.shortlist <= softmax.MOST_CLASSES:
                mean: torch.Tensor = softmax.MeanCrossEntropy.apply(self.logits(history), targets)
                return mean
        return self.full_loss(history, targets) / len(targets)

    def full_loss(self, history: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The summed cross-entropy of a softmax over the whole short-list."""
        return cross_entropy(self.logits(history).float(), targets, reduction="sum")

    def draw(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Sorted words for a sampled softmax, and how often each was drawn. Repeats that pad count 0."""
        drawn = torch.multinomial(self.noise, self.samples, replacement=True, generator=self.random)
        if not self.on_cuda:
            words, times = drawn.unique(return_counts=True)
            padding = -len(words) % _DRAWN_MULTIPLE
            return pad(words, (0, padding), value=int(words[-1])), pad(times, (0, padding))
        words = drawn.sort().values  # a graph needs fixed shapes, so all repeats stay
        places = torch.arange(self.samples, device=self.device)
        first, stop = torch.searchsorted(words, words), torch.searchsorted(words, words, right=True)
        return words, (stop - first) * (first == places)

    def sampled_loss(self, history: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The summed cross-entropy of a softmax over the target and words drawn for the whole batch."""
        drawn, times = self.draw()
        correction = (times / (self.samples * self.noise[drawn])).log()
        words = torch.cat([targets, drawn])
        sizes = [len(targets), len(drawn)]
        wanted, others = embedding(words, self.output, sparse=True).split(sizes)
        wanted_bias, others_bias = embedding(words, self.output_bias, sparse=True)[:, 0].split(sizes)
        state = self(history)
        right = (state * wanted).sum(dim=1) + wanted_bias
        wrong = torch.addmm(others_bias + correction, state, others.T).float()
        with torch.no_grad():  # a drawn word that is the target gets a logit so low that it drops out
            places = torch.searchsorted(drawn, targets).clamp(max=len(drawn) - 1)
            wrong.scatter_add_(1, places[:, None], -1e4 * (drawn[places] == targets)[:, None])
        logits = torch.cat([right[:, None], wrong], dim=1)
        return cross_entropy(logits, torch.zeros_like(targets), reduction="sum")

    def train_dataloader(self) -> Batches[list[Batch]]:
        share = self.corpus.counts[: self.shortlist].sum() / len(self.corpus.tokens)
        count = math.ceil(len(self.spans) * self.span * share / self.batch_size)

        def epoch(begin: int) -> Iterator[NGrams]:
            """The batches from number `begin` on. Each process reads other spans, for its share of each."""
            spans = np.random.default_rng([self.seed, 1, self.epoch]).permutation(self.spans)
            for first in range(begin - begin % _BATCHES_A_SHUFFLE, count, _BATCHES_A_SHUFFLE):
                last = min(first + _BATCHES_A_SHUFFLE, count)
                chunk = spans[first * len(spans) // count : last * len(spans) // count]
                history, targets = self.ngrams(chunk[self.global_rank :: self.processes])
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
        if self.samples:
            return [self.projection, self.output, self.output_bias]
        return [self.projection]

    def validation_step(self, batch: NGrams, index: int) -> None:
        self._held_out_loss += float(self.full_loss(*batch))
        self._held_out_size += len(batch[1])  # a flag may limit the batches

    def on_validation_epoch_end(self) -> None:
        perplexity = float(np.exp(self._held_out_loss / self._held_out_size))
        if not math.isfinite(perplexity):
            raise DivergedError("cslm", self.lr_key)
        self._held_out_loss, self._held_out_size = 0.0, 0
        self.metadata["perplexity"] = perplexity
        self.record(perplexity=perplexity)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        dense = list(self.hidden.parameters())
        if not self.samples:
            dense += [self.output, self.output_bias]
        return [self.row_adam(self.sparse_tables()), self.adam(dense)]
