"""Vectors of whole texts, for a task whose items are not single words."""

from collections.abc import Sequence

import numpy as np

from embedlab.embedding import Embedding
from embedlab.formats.tokeniser import tokenise
from embedlab.matrices import Matrix


def mean_vectors(embedding: Embedding, texts: Sequence[str]) -> Matrix:
    """Each text is tokenised as a raw corpus is. One without a known word has zeros."""
    result = np.zeros((len(texts), embedding.dim), np.float32)
    for row, text in enumerate(texts):
        tokens = [words[at] for words, order in tokenise([text]) for at in order.tolist() if at]
        vectors, known = embedding.lookup(tokens, embedding.rows(tokens, fold=True))
        result[row] = vectors.sum(axis=0) / max(known.sum(), 1)
    return result
