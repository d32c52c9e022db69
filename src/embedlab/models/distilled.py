"""Static vectors from a transformer, the teacher.

A word starts from the teacher's vector for it alone. The rows are then fitted, so that their sum over a
sentence of the corpus, weighted by frequency, points the way of the teacher's vector for that sentence. All
are taken on the principal axes of the teacher's sentence vectors.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, embedding

from embedlab.corpus.tokens import END, Corpus
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.inference.pooling import MEAN, SIF, Pooling
from embedlab.inference.unseen import CombinedUnseen, FittedMap
from embedlab.matrices import Matrix, centred, eigen, gram, unit_rows
from embedlab.models import declared
from embedlab.models.base import EmbeddingModel
from embedlab.models.ngram_fitting import fitted_ngrams
from embedlab.system.runtime import Runtime
from embedlab.training.descent import Batch, Descent
from embedlab.training.module import Batches

Sentence = tuple[int, ...]

_WORDS_WEIGHT = 0.1  # of single words in choosing the axes, so that a few sentences still span them all
_WHITEN = 0.25  # the power of an axis's spread by which it is divided
_LENGTH = 4  # of a final row, roughly: as the other models', so that neither drowns the other in a concat


class Distilled(declared.Distilled, EmbeddingModel, Descent):
    """The distilled model's trainer. `teacher` takes texts and the name of their kind, and encodes them."""

    unit = "sentences"
    ids: Tensor  # the words of each sentence
    targets: Tensor  # the teacher's vector for each sentence
    starts: Tensor  # the teacher's vector for each word alone
    weights: Tensor  # of each word in a sentence's sum
    pulls: Tensor  # how strongly each word is held to its start

    def __init__(
        self,
        corpus: Corpus,
        teacher: Callable[[Sequence[str], str], Matrix],
        *,
        sentences: int,
        batch_size: int,
        prior: float,
        longest: int = 40,
        candidates: int = 1,
        **settings: Any,
    ) -> None:
        super().__init__(corpus, **settings)
        self.teacher, self.sentences, self.batch_size, self.prior = teacher, sentences, batch_size, prior
        self.longest, self.candidates = longest, candidates

    def prepare(self, runtime: Runtime) -> None:
        spellings = self.corpus.spellings or self.corpus.words
        size = len(self.corpus.words)
        pool = list(islice(sample(self.corpus, self.longest), self.candidates * self.sentences))
        sentences = list(most_telling(pool, self.sentences))
        if not sentences:
            raise EmbedlabError(
                "No sentence of the corpus has enough known words to distil: lower min_count."
            )
        alone = centred(unit_rows(self.teacher(spellings, "words")))
        width = alone.shape[1]
        if width < self.dim:
            raise EmbedlabError(f"The teacher has {width} dimensions, fewer than dim={self.dim}: lower dim.")
        texts = [" ".join(spellings[word] for word in sentence) for sentence in sentences]
        whole = unit_rows(self.teacher(texts, "sentences"))
        squares, axes = eigen(gram(whole) / len(whole) + _WORDS_WEIGHT * gram(alone) / size)
        squares, axes = squares[: self.dim], axes[:, : self.dim]
        axes = (axes * (squares / squares.mean()).clip(min=0.01) ** (-_WHITEN / 2)).astype(np.float32)

        ids = np.full((len(sentences), max(map(len, sentences))), size, np.int32)  # a row of zeros fills up
        for row, sentence in zip(ids, sentences, strict=True):
            row[: len(sentence)] = sentence
        starts = np.pad(unit_rows(alone @ axes), ((0, 1), (0, 0)))
        weights = np.pad(Pooling(SIF).weights(np.arange(size)), (0, 1))[:, None]
        self.table = nn.Parameter(torch.tensor(starts))
        # A word is pulled toward its start once an epoch in all, so that the rare ones stay near it.
        pulls = self.prior / np.bincount(ids.ravel(), minlength=size + 1).clip(min=1).astype(np.float32)
        buffers = {"ids": ids, "targets": whole @ axes, "starts": starts, "weights": weights, "pulls": pulls}
        for name, values in buffers.items():
            self.register_buffer(name, torch.from_numpy(values), persistent=False)
        self.metadata["sentences"] = len(sentences)

    def vectors(self) -> Tensor:
        return (_LENGTH * self.weights * self.table)[:-1]

    def trained(self, start: Tensor, vectors: Tensor) -> Tensor:
        """Keep every word, since one that is in none of the sentences still has the teacher's vector."""
        return torch.ones(len(vectors), dtype=torch.bool)

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        """Train, and return the embedding.

        The words' weights are in their rows, so pooling is the mean. An unseen word weighs as a rare one.
        """
        found = super().learn(title, runtime)
        length = np.linalg.norm(found.vectors[len(found) // 2 :], axis=1).mean()
        steps = [("unit_length", None), ("multiply", np.asarray(length))]
        fill = np.zeros((1, self.dim), np.float32)
        unseen = CombinedUnseen(FittedMap([steps], [fill], []), [fitted_ngrams(found.words, found.vectors)])
        return replace(found, unseen=unseen, pooling=Pooling(MEAN))

    def chance_loss(self) -> float:
        return 1.0

    def loss(self, rows: Tensor) -> Tensor:
        ids = self.ids[rows].long()
        found = embedding(ids, self.table, sparse=True)
        pooled = (self.weights[ids].mT @ found)[:, 0]
        pulled = (found - self.starts[ids]).square().sum(dim=2) * self.pulls[ids]
        return (1 - cosine_similarity(pooled, self.targets[rows]) + pulled.sum(dim=1)).mean()

    def train_dataloader(self) -> Batches[list[Batch]]:
        seed = int(np.random.default_rng([self.seed, self.epoch]).integers(2**62))
        return self.shuffled_rows(len(self.ids), self.batch_size, torch.Generator().manual_seed(seed))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.row_adam([self.table])


def sample(corpus: Corpus, longest: int) -> Iterator[Sentence]:
    """The distinct sentences, in parts of `longest` tokens at most and without unknown words.

    No seed changes their order, so the teacher's stored outputs serve every seed.
    """
    spans = np.random.default_rng(0).permutation(corpus.spans(max(16, len(corpus.tokens) >> 20)))
    seen = set()
    for first in range(0, len(spans), 256):
        tokens = corpus.tokens.gather(spans[first : first + 256], END)
        for sentence in np.split(tokens, np.flatnonzero(tokens == END)):
            words = sentence[sentence != END]
            for part in np.array_split(words, max(1, math.ceil(len(words) / longest))):
                known = tuple(part[part >= 0].tolist())
                if len(known) >= max(2, 0.85 * len(part)) and known not in seen:
                    seen.add(known)
                    yield known


def most_telling(pool: Sequence[Sentence], count: int) -> Iterator[Sentence]:
    """That many sentences at most: of each stretch of the pool, the one whose words are newest so far."""
    seen: Counter[int] = Counter()

    def gain(sentence: Sentence) -> float:
        cost = len(sentence) + 2  # the teacher adds a token at either end
        return sum(1 / (1 + seen[word]) for word in sentence) / cost

    bounds = np.linspace(0, len(pool), min(count, len(pool)) + 1).round().astype(int)
    for start, stop in pairwise(bounds):
        best = max(pool[start:stop], key=gain)
        seen.update(best)
        yield best
