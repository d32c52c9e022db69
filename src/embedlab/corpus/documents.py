"""Where a corpus's documents end. A corpus keeps the size of each, in positions, beside its tokens."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from embedlab.formats.arrays import ArrayFile, Spans

FILE = "documents.npy"

_LARGEST = 1 << 30  # positions, after which a document is ended so that its size fits the file's type

Ends = NDArray[np.int64]


class Sizes:
    """Works out the sizes of documents from a text that comes a part at a time."""

    def __init__(self) -> None:
        self._unfinished = 0  # positions of the document that has not ended yet

    def of_part(self, length: int, ends: Ends) -> NDArray[np.int64]:
        """The sizes of the documents that end at those places of the next part. None is empty."""
        if self._unfinished > _LARGEST:
            ends = np.append(0, ends)
        bounds = np.append(-self._unfinished, ends)
        self._unfinished = length - int(bounds[-1])
        sizes = np.diff(bounds)
        return sizes[sizes > 0]

    def of_rest(self) -> NDArray[np.int64]:
        """The size of the last document, if the text ends within one."""
        return self.of_part(0, np.zeros(1, np.int64))


def spans_of(sizes: ArrayFile) -> Iterator[Spans]:
    """The [start, stop) of every document, a chunk at a time."""
    done = 0
    for chunk in sizes.chunks():
        stops = done + np.cumsum(chunk, dtype=np.int64)
        yield np.column_stack([stops - chunk, stops])
        done = int(stops[-1])


def kept_sizes(
    sizes: ArrayFile, kept: Iterable[tuple[int, NDArray[np.bool_]]]
) -> Iterator[NDArray[np.int64]]:
    """The sizes that are left if, of each span of the corpus, only the positions of its mask stay."""
    chunks = spans_of(sizes)
    coming = np.zeros(0, np.int64)  # the ends that have been read, and not yet reached
    left = Sizes()
    for start, stays in kept:
        stop = start + len(stays)
        while not len(coming) or coming[-1] < stop:
            coming = np.append(coming, next(chunks)[:, 1])
        ends, coming = np.split(coming, [np.searchsorted(coming, stop, "right")])
        before = np.append(0, np.cumsum(stays))
        yield left.of_part(int(before[-1]), before[ends - start])


def pieces_of(spans: Spans, longest: int) -> Spans:
    """The spans, with each that is longer than that cut into equal pieces."""
    starts, sizes = spans[:, 0], spans[:, 1] - spans[:, 0]
    counts = -(-sizes // longest)
    owner = np.repeat(np.arange(len(spans)), counts)
    number = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    bounds = np.column_stack([number, number + 1]) * sizes[owner, None] // counts[owner, None]
    return np.asarray(starts[owner, None] + bounds)
