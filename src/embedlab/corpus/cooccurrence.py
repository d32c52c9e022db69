"""GloVe's co-occurrence counts: a symmetric window within a sentence, each pair weighted by 1/distance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tally import RECORD, Records, tally
from embedlab.corpus.tokens import END, UNKNOWN, Corpus, Ids
from embedlab.native.jit import kernel
from embedlab.system import progress
from embedlab.system.runtime import Runtime

_CHUNK = 1 << 18  # pairs


class Cells(NamedTuple):
    """Some cells of the co-occurrence matrix: for each its row, its column and its weighted count."""

    words: Ids
    contexts: Ids
    counts: NDArray[np.float64]


def count_cooccurrences(corpus: Corpus, window: int, runtime: Runtime) -> Iterator[Cells]:
    """The non-zero cells of the matrix, each once, in no order. Unknown words are dropped first."""
    random = np.random.default_rng(0)
    most = min(int(corpus.counts.sum()) * window, len(corpus.words) ** 2)
    for records in tally(_pairs(corpus, window), most, runtime.budget, runtime.scratch):
        # Only one half of the matrix is counted. A cell and its mirror image go out apart, either one first.
        low, high = (ids.astype(np.int32) for ids in np.divmod(records["key"] - 1, 1 << 32))
        flip = random.random(len(records)) < 0.5
        off_diagonal = low != high
        first, second = np.where(flip, high, low), np.where(flip, low, high)
        yield Cells(first, second, np.where(off_diagonal, records["weight"], 2 * records["weight"]))
        yield Cells(second[off_diagonal], first[off_diagonal], records["weight"][off_diagonal])


def _pairs(corpus: Corpus, window: int) -> Iterator[Records]:
    ids = np.full(window, END, np.int32)
    step = max(1, _CHUNK // window)
    with progress.bar("counting co-occurrences") as update:
        for index, chunk in enumerate(corpus.tokens.chunks(step)):
            ids = np.concatenate([ids[-window:], chunk[chunk != UNKNOWN]])
            records = np.empty(len(chunk) * window, RECORD)
            yield records[: _fill(records, ids, window)]
            update((index * step + len(chunk)) / len(corpus.tokens), "")


@kernel
def _fill(records: Records, ids: Ids, window: int) -> int:
    """Pair each word after the first `window` with those before it. Returns the number of records."""
    size = 0
    for at in range(window, len(ids)):
        for distance in range(1, window + 1):
            low, high = min(ids[at], ids[at - distance]), max(ids[at], ids[at - distance])
            if low == END:
                break
            records[size]["key"] = (np.int64(low) << 32) + high + 1
            records[size]["weight"] = 1 / distance
            size += 1
    return size
