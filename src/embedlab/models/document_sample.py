"""A corpus's documents as bags of words, with their inverse document frequencies and their LSA."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.documents import pieces_of, spans_of
from embedlab.corpus.tokens import END, Corpus, Ids
from embedlab.matrices import Matrix

LONGEST = 512  # positions; a longer document counts as several

_MOST = 1 << 20  # documents, roughly
_MOST_FOR_LSA = 20_000
_AT_A_TIME = 4_096


class DocumentSample:
    """Where a corpus's documents are. Of more than about a million, an even sample is kept."""

    def __init__(self, corpus: Corpus) -> None:
        assert corpus.documents is not None
        self._corpus = corpus
        step = math.ceil((len(corpus.documents) + len(corpus.tokens) // LONGEST) / _MOST)
        chunks = (pieces_of(spans, LONGEST)[::step].copy() for spans in spans_of(corpus.documents))
        self._spans = np.concatenate(list(chunks))
        self.mean_length = float(np.diff(self._spans).mean())

    def __len__(self) -> int:
        return len(self._spans)

    def words(self, chosen: NDArray[np.int64]) -> tuple[NDArray[np.int64], Ids]:
        """The known words of the chosen documents in order: each one's place in `chosen`, and its id."""
        spans = self._spans[chosen]
        tokens = self._corpus.tokens.gather(spans, END)
        owners = np.repeat(np.arange(len(spans)), spans[:, 1] - spans[:, 0] + 1)
        return owners[tokens >= 0], tokens[tokens >= 0]

    def counts(self, chosen: NDArray[np.int64]) -> Any:
        """A sparse matrix of how often each of the chosen documents has each word."""
        from scipy.sparse import csr_array

        owners, ids = self.words(chosen)
        shape = len(chosen), len(self._corpus.words)
        return csr_array((np.ones(len(ids), np.float32), (owners, ids)), shape)

    def idf(self) -> NDArray[np.float32]:
        """Each word's inverse document frequency, in BM25's form, which is never zero."""
        having = np.zeros(len(self._corpus.words))
        for chosen in np.array_split(np.arange(len(self)), math.ceil(len(self) / _AT_A_TIME)):
            having += np.bincount(self.counts(chosen).indices, minlength=len(having))
        return np.log((len(self) + 1) / (having + 0.5)).astype(np.float32)

    def lsa(self, idf: NDArray[np.float32], dim: int, seed: int) -> Matrix:
        """Each word's row of the right singular vectors of the documents' log(1 + tf) * idf, at unit length.

        Columns are zeros where there are fewer documents or words than `dim`.
        """
        from sklearn.preprocessing import normalize
        from sklearn.utils.extmath import randomized_svd

        rows = self.counts(np.arange(0, len(self), math.ceil(len(self) / _MOST_FOR_LSA)))
        rows.data = np.log1p(rows.data) * idf[rows.indices]
        _, _, axes = randomized_svd(normalize(rows), min(dim, *rows.shape), n_iter=4, random_state=seed)
        return np.pad(axes.T, ((0, 0), (0, dim - len(axes))))
