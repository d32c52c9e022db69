"""Choosing the character n-grams of a vocabulary, and fitting their vectors to those of its words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from embedlab.inference.folding import keeps_case
from embedlab.inference.ngrams import NGrams, ngrams_of
from embedlab.matrices import Matrix, ridge
from embedlab.native.ngram_rows import NGramIndex

FIT_VERSION = 1  # raise it with any change to what `fitted_ngrams` gives

_LENGTHS = 2, 5  # of the n-grams that are fitted to a table
_SKIPPED, _WORDS = 1_000, 100_000  # the most frequent words are unlike unseen ones; those after them are used


def common_ngrams(
    words: Sequence[str], shortest: int, longest: int, least: int = 3, *, shapes: bool = True
) -> NGrams:
    """The n-grams, and if asked the shapes, that `least` of the words or more have, with no vectors yet."""
    counts = Counter(chain.from_iterable(ngrams_of(word, shortest, longest) for word in words))
    names = [name for name, count in counts.most_common() if count >= least and (shapes or name[0] != " ")]
    return NGrams(names, np.zeros((len(names), 0), np.float32), shortest, longest, not keeps_case(words))


def averaging_matrix(ngrams: NGrams, words: Sequence[str]) -> Any:
    """A sparse matrix, whose row for a word averages the rows of its n-grams."""
    from scipy.sparse import csr_array

    columns, ends = NGramIndex(ngrams).rows(words)
    bounds = np.append(0, ends)
    sizes = np.diff(bounds)
    weights = np.repeat((1 / sizes.clip(min=1)).astype(np.float32), sizes)
    return csr_array((weights, columns, bounds), (len(sizes), len(ngrams.names)))


def fitted_table(ngrams: NGrams, words: Sequence[str], vectors: Matrix) -> Matrix:
    """A row for each n-gram, such that the mean of a word's rows is near its vector."""
    return ridge(averaging_matrix(ngrams, words), vectors)


def fitted_ngrams(words: Sequence[str], vectors: Matrix) -> NGrams:
    """N-grams that give vectors to the words that an embedding lacks. Its words are in order of frequency."""
    skipped = min(_SKIPPED, len(words) // 10)
    chosen = slice(skipped, skipped + _WORDS)
    ngrams = common_ngrams(words[chosen], *_LENGTHS, least=2)
    return replace(ngrams, table=fitted_table(ngrams, words[chosen], vectors[chosen]))
