"""Word vectors that are trained so that a piece of a document finds that document, with no labels.

A word's vector is its own row plus the mean of its n-grams' rows, times its IDF, and a text's is the sum of
its words'. The rows start from LSA. The loss is InfoNCE on the cosines of a batch's queries and documents.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, embedding_bag, normalize

from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.inference.ngrams import NGrams
from embedlab.inference.pooling import MEAN, Pooling
from embedlab.inference.tagging.lookup import WEIGHTED
from embedlab.models import declared
from embedlab.models.base import EmbeddingModel
from embedlab.models.document_sample import DocumentSample
from embedlab.models.ngram_fitting import averaging_matrix, common_ngrams
from embedlab.system.runtime import Runtime
from embedlab.training.descent import Batch, Descent
from embedlab.training.module import Batches

_NGRAM_LENGTHS = 4, 6
_STARTING_LENGTH = 0.5  # of a row, in root mean square: the longer they are, the more of LSA stays
_LITTLE_TEXT = 100_000  # tokens, at which the noise in the starting rows has faded out
_MANY_DIMENSIONS = 200  # in fewer, random rows are far from orthogonal, and noise would drown the topics
_QUERY_LENGTHS = 8, 28  # words, and at most half of the document
_AT_THE_START = (
    0.4  # the share of queries that are a document's first words, which often say what it is about
)
_CUT_OUT = 0.5  # the share of queries that are taken out of their documents
_SHORT = 80  # tokens of a document
_DROPOUT = 0.1  # the share of words that each side loses


class Contrastive(declared.Contrastive, EmbeddingModel, Descent):
    """The contrastive model's trainer. Its table has a row for each word, and then one for each n-gram."""

    unit = "documents"
    has_fixed_shapes = False
    autocasts = False

    def __init__(self, corpus: Corpus, *, batch_size: int, temperature: float, **settings: Any) -> None:
        super().__init__(corpus, **settings)
        self.batch_size, self.temperature = batch_size, temperature

    def prepare(self, runtime: Runtime) -> None:
        self.documents = DocumentSample(self.corpus)
        self.idf = self.documents.idf()
        self.ngrams = common_ngrams(self.corpus.words, *_NGRAM_LENGTHS, shapes=False)  # a shape has no topic
        self._means = averaging_matrix(self.ngrams, self.corpus.words)
        start = self.documents.lsa(self.idf, self.dim, self.seed)
        # In LSA of little text, the rare words of one document are all alike. Noise tells them apart.
        noise = min(1, self.dim / _MANY_DIMENSIONS) * max(0, 1 - self.corpus.size / _LITTLE_TEXT)
        random = np.random.default_rng(self.seed)
        start += noise * start.std(axis=1, keepdims=True) * random.standard_normal(start.shape, np.float32)
        start *= _STARTING_LENGTH * math.sqrt(len(start)) / np.linalg.norm(start)
        self.table = nn.Parameter(torch.from_numpy(np.pad(start, ((0, len(self.ngrams.names)), (0, 0)))))
        self.metadata |= {"documents": len(self.documents), WEIGHTED: True}

    def vectors(self) -> Tensor:
        own, ngrams = np.split(self.table.detach().cpu().numpy(), [len(self.corpus.words)])
        return torch.from_numpy(self.idf[:, None] * (own + self._means @ ngrams))

    def unseen(self) -> NGrams:
        table = self.table[len(self.corpus.words) :].detach().cpu().numpy()
        return replace(self.ngrams, table=self.idf.max() * table)

    def trained(self, start: Tensor, vectors: Tensor) -> Tensor:
        """Keep every word with a vector, since one that no step has moved still has that of LSA."""
        return self.vectors().any(dim=1)

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        """Train, and return the embedding. The words' weights are in their rows, so pooling is the mean."""
        return replace(super().learn(title, runtime), pooling=Pooling(MEAN))

    def rate(self, done: float) -> float:
        """The rate is lower for short documents, where it would teach rare words to name their own."""
        return super().rate(done) * min(1, self.documents.mean_length / _SHORT)

    def chance_loss(self) -> float:
        """A guess among the batch, and what chance cosines add to that at a low temperature."""
        return math.log(min(self.batch_size, len(self.documents))) + 1 / self.temperature

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.row_adam([self.table])

    def train_dataloader(self) -> Batches[list[Batch]]:
        count = math.ceil(len(self.documents) / self.batch_size)

        def batches(first: int) -> Iterator[Batch]:
            order = np.random.default_rng([self.seed, self.epoch]).permutation(len(self.documents))
            for number, chosen in enumerate(np.array_split(order, count)[first:], first):
                yield self._batch(chosen, np.random.default_rng([self.seed, self.epoch, 1 + number]))

        return self.in_steps(count, batches)

    def size_of(self, batch: Batch) -> int:
        return len(batch[-2]) // 2

    def loss(self, rows: Tensor, *sums: Tensor, **unused: Any) -> Tensor:
        """A batch is the `rows` of the table that it uses, and then two sparse matrices of `sums`.

        The first makes its words' vectors of those rows, and the second its queries and documents of those.
        """
        words = _product(*sums[:3], embedding(rows, self.table, sparse=True))
        queries, documents = normalize(_product(*sums[3:], words)).chunk(2)
        logits = queries @ documents.T / self.temperature
        return cross_entropy(logits, torch.arange(len(logits), device=self.device))

    def _batch(self, chosen: NDArray[np.int64], random: np.random.Generator) -> Batch:
        from scipy import sparse

        owners, ids = self.documents.words(chosen)
        side, place = np.nonzero(query_and_rest(owners, len(chosen), random))
        words, columns = np.unique(ids[place], return_inverse=True)
        cells = side * len(chosen) + owners[place], columns
        texts = sparse.csr_array((self.idf[ids[place]], cells), (2 * len(chosen), len(words)))

        means = self._means[words]
        ngrams, columns = np.unique(means.indices, return_inverse=True)
        means = sparse.csr_array((means.data, columns, means.indptr), (len(words), len(ngrams)))
        parts = sparse.hstack([sparse.eye_array(len(words), dtype=np.float32, format="csr"), means], "csr")
        rows = np.concatenate([words, len(self.corpus.words) + ngrams]).astype(np.int64)
        return tuple(map(self.on_device, (rows, *_arrays(parts), *_arrays(texts))))


def query_and_rest(owners: NDArray[np.int64], count: int, random: np.random.Generator) -> NDArray[np.bool_]:
    """Two masks over the words of so many documents: of each one's query, and of what that is to find."""
    sizes = np.bincount(owners, minlength=count)
    lengths = np.minimum(random.integers(*_QUERY_LENGTHS, count, endpoint=True), (sizes + 1) // 2)
    skipped = np.where(random.random(count) < _AT_THE_START, 0, random.integers(sizes - lengths + 1))
    offsets = np.arange(len(owners)) - (np.cumsum(sizes) - sizes + skipped)[owners]
    in_query = (offsets >= 0) & (offsets < lengths[owners])
    is_cut_out = in_query & (random.random(count) < _CUT_OUT)[owners]
    return np.asarray(np.stack([in_query, ~is_cut_out]) & (random.random((2, len(owners))) >= _DROPOUT))


def _arrays(matrix: Any) -> tuple[NDArray[Any], ...]:
    """A sparse matrix's columns, the start of each row among those, and its values."""
    return matrix.indices.astype(np.int64), matrix.indptr[:-1].astype(np.int64), matrix.data


def _product(*matrices: Tensor) -> Tensor:
    """The product of a sparse matrix, as `_arrays` gives it, and a dense one."""
    columns, starts, values, dense = matrices
    return embedding_bag(columns, dense, starts, mode="sum", per_sample_weights=values)
