"""What the five trainers have in common."""

import time
from abc import abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.arrays import Spans
from embedlab.models.kernels.tables import new_table
from embedlab.models.training import Batches, Module, fit
from embedlab.runtime import Runtime


class EmbeddingModel(Module):
    """Takes a corpus, the settings that it lists in `shared`, and those of its file under conf/model."""

    version: ClassVar[int] = 1  # raise it with any change to what the same settings give
    shared: ClassVar[tuple[str, ...]] = ("dim", "window", "seed")
    lr_key = "the model's lr"

    def __init__(self, corpus: Corpus, *, dim: int, seed: int, epochs: int, lr: float) -> None:
        super().__init__(epochs)
        self.corpus, self.dim, self.seed, self.lr = corpus, dim, seed, lr
        self.facts: dict[str, Any] = {}  # for the embedding's provenance

    @abstractmethod
    def vectors(self) -> torch.Tensor:
        """One row for each word of the corpus."""

    def prepare(self, runtime: Runtime) -> None:
        """Count what the model needs to know of the corpus before it trains."""

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        """Train. A word that no example reached has only its random start, and is left out."""
        self.prepare(runtime)
        start = self.vectors().detach()[:, :8].clone()
        began = time.perf_counter()
        curve = fit(self, title, runtime)
        seconds = time.perf_counter() - began
        vectors = self.vectors().detach().cpu()
        trained = (vectors[:, :8] != start).any(dim=1).numpy()
        if not trained.any():
            raise EmbedlabError(
                f"The corpus is too small for {title}, which trained no word: give more text."
            )
        losses = [point["loss"] for point in curve if "loss" in point]
        facts = {"loss": losses[-1], "training_seconds": seconds, "untrained_words": int((~trained).sum())}
        words = [word for word, kept in zip(self.corpus.words, trained, strict=True) if kept]
        return Embedding(words, vectors.numpy()[trained], {**facts, **self.facts})


class Piece(NamedTuple):
    """What one thread trains on at a time."""

    spans: Spans
    seed: int
    done: float  # the share of all training that lies before it

    @property
    def size(self) -> int:
        return int((self.spans[:, 1] - self.spans[:, 0]).sum())


class FusedModel(EmbeddingModel):
    """A model whose step hands pieces of its data to a kernel, on threads that share the tables unlocked.

    Away from a CPU, larger pieces go to the device, for a Triton kernel or else for PyTorch, in batches.
    """

    _PIECES_A_THREAD = 32  # in a step: enough to hide Lightning's own cost and the wait for the last thread
    most_in_a_batch = 8192  # examples
    _pool: ThreadPoolExecutor

    @abstractmethod
    def spans(self) -> Spans:
        """The data in short stretches, to be shuffled afresh for each epoch."""

    @abstractmethod
    def train_fused(self, piece: Piece) -> tuple[float, int, int]:
        """Update the tables, and return the summed loss, the number of predictions and the units of work."""

    @abstractmethod
    def train_on_device(self, piece: Piece) -> tuple[torch.Tensor, int, int]:
        """The same there. The loss is left unread, so that the host can fetch the next piece meanwhile."""

    def batches_in(self, examples: int) -> int:
        """For one piece. A small corpus gets small batches, or it would have too few steps."""
        return max(8, -(-examples // self.most_in_a_batch))

    def new_table(self, rows: int, width: int, bound: float, stream: int = 0) -> torch.nn.Parameter:
        """A table whose vectors start uniform within the bound."""
        table = new_table(rows, width)
        if bound:
            random = np.random.default_rng([self.seed, stream])
            table[:, : self.dim] = (2 * random.random((rows, self.dim), np.float32) - 1) * bound
        return torch.nn.Parameter(torch.from_numpy(table), requires_grad=False)

    def train_dataloader(self) -> Batches[list[Piece]]:
        spans = self.spans()
        # A piece has one learning rate, so a small corpus needs small pieces.
        count = min(len(spans), max(32, int(spans[-1, 1]) >> (15 if self.runtime.fused else 19)))
        step = self._PIECES_A_THREAD * self.runtime.threads if self.runtime.fused else 1

        def epoch() -> Iterator[list[Piece]]:
            random = np.random.default_rng([self.seed, 2, self.current_epoch])
            parts = np.array_split(random.permutation(spans), count)
            pieces = [
                Piece(part, int(random.integers(2**62)), (self.current_epoch + index / count) / self.epochs)
                for index, part in enumerate(parts)
            ]
            return (pieces[start : start + step] for start in range(0, count, step))

        return Batches(-(-count // step), epoch)

    def training_step(self, pieces: list[Piece], index: int) -> dict[str, Any]:
        if not self.runtime.fused:
            return self.outcome(*self.train_on_device(*pieces))
        losses, predictions, units = zip(*self._pool.map(self.train_fused, pieces), strict=True)
        return self.outcome(sum(losses), sum(predictions), sum(units))

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        with ThreadPoolExecutor(runtime.threads) as self._pool:
            return super().learn(title, runtime)

    def configure_optimizers(self) -> None:
        """There is none: a step updates the tables itself."""
