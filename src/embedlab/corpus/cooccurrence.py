"""GloVe's co-occurrence counts: a symmetric window within a sentence, each pair weighted by 1/distance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from embedlab import progress
from embedlab.corpus.tokens import END, UNKNOWN, Corpus, Ids

_CHUNK = 1 << 22


class Cells(NamedTuple):
    """The non-zero cells of the matrix."""

    words: Ids
    contexts: Ids
    counts: NDArray[np.float32]


def count_cooccurrences(corpus: Corpus, window: int) -> Cells:
    """Unknown words are dropped before windows are taken."""
    shape = (len(corpus.words),) * 2
    total = sparse.csr_array(shape, dtype=np.float64)
    behind = np.full(window, END, np.int32)
    with progress.bar("counting co-occurrences") as update:
        for start in range(0, len(corpus.tokens), _CHUNK):
            chunk = corpus.tokens[start : start + _CHUNK]
            ids = np.concatenate([behind, chunk[chunk != UNKNOWN]])
            right = ids[window:]
            inside = right != END
            for distance in range(1, window + 1):
                left = ids[window - distance : len(ids) - distance]
                inside &= left != END
                weights = np.full(np.count_nonzero(inside), 1 / distance)
                total += sparse.csr_array((weights, (left[inside], right[inside])), shape=shape)
            behind = ids[-window:]
            update((start + len(chunk)) / len(corpus.tokens), "")
    cells = (total + total.T).tocoo()
    return Cells(cells.row.astype(np.int32), cells.col.astype(np.int32), cells.data.astype(np.float32))
