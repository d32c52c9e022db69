"""Positive PMI of GloVe's co-occurrence counts, under a truncated SVD (Levy, Goldberg and Dagan, 2015)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from embedlab.component import Component
from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError, OutOfRangeError
from embedlab.matrices import fixed_signs
from embedlab.settings import NOT_NEGATIVE
from embedlab.system import progress
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class SVD(Component):
    """The baseline `svd`."""

    store_id = "embedlab.baselines.svd.SVD"
    rules: ClassVar = {"power": NOT_NEGATIVE, "smoothing": NOT_NEGATIVE}
    shared: ClassVar[tuple[str, ...]] = ("dim", "window")
    scaled_by = ("power",)

    corpus: Corpus
    dim: int
    window: int
    smoothing: float  # contexts count by their frequency to this power
    power: float  # of the singular values, by which the left vectors are multiplied

    def learn(self, title: str, runtime: Runtime) -> Embedding:
        from scipy.sparse.linalg import svds

        ppmi = self.ppmi(runtime)
        kept = np.diff(ppmi.indptr) > 0
        if self.dim >= kept.sum():
            raise EmbedlabError(f"{title} needs more words than dim={self.dim}, and has {kept.sum():,}.")
        progress.step(f"{title}: factorising {ppmi.nnz:,} cells")
        start = np.random.default_rng(0).standard_normal(ppmi.shape[0], np.float32)
        left, values, _ = svds(ppmi, self.dim, v0=start, tol=1e-3, return_singular_vectors="u")
        order = np.argsort(-values)
        vectors = fixed_signs(left[kept][:, order] * values[order] ** self.power)
        words = [word for word, has_cells in zip(self.corpus.words, kept, strict=True) if has_cells]
        return Embedding(words, vectors, {"cells": int(ppmi.nnz), "untrained_words": int((~kept).sum())})

    def ppmi(self, runtime: Runtime) -> Any:
        """The sparse matrix of positive PMI. Unlike GloVe's cells, it is all held in memory."""
        from scipy.sparse import csr_array

        from embedlab.corpus.cooccurrence import count_cooccurrences

        size = len(self.corpus.words)
        parts = [
            (words, contexts, counts.astype(np.float32))
            for words, contexts, counts in count_cooccurrences(self.corpus, self.window, runtime)
        ]
        if not any(len(part[0]) for part in parts):
            raise EmbedlabError("No two known words share a sentence, so svd has nothing to count.")
        words, contexts, counts = map(np.concatenate, zip(*parts, strict=True))
        totals = np.bincount(words, counts, size)  # the matrix is symmetric
        shares = totals**self.smoothing / (totals**self.smoothing).sum()
        pmi = np.log(counts / totals[words] / shares[contexts]).astype(np.float32)
        if not np.isfinite(pmi).all():
            raise OutOfRangeError("svd's smoothed counts overflow: lower the model's smoothing.")
        return csr_array((pmi[pmi > 0], (words[pmi > 0], contexts[pmi > 0])), shape=(size, size))
