"""The one vocabulary and the one file of token ids that serve every model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus import documents
from embedlab.formats.arrays import ArrayFile, Spans
from embedlab.system.files import read_json

UNKNOWN = -1
"""The id of a word below the minimum count."""
END = -2
"""The id that follows each sentence."""

Ids = NDArray[np.int32]

_REACH = 10_000  # positions


@dataclass(frozen=True)
class Arcs:
    """For each position of the corpus, the distance to its head (0 for none) and that arc's label."""

    heads: ArrayFile
    labels: ArrayFile
    names: list[str]


@dataclass(frozen=True)
class Corpus:
    """A text as word ids, which count from the most frequent word.

    Whatever is as long as the text stays on disk.
    """

    words: list[str]
    counts: NDArray[np.int64]
    tokens: ArrayFile
    size: int  # tokens of text, unknown ones too
    arcs: Arcs | None = None
    spellings: list[str] | None = None  # each word's most frequent spelling, before lower-casing
    documents: ArrayFile | None = None  # the size of each, in positions of `tokens`

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        metadata = read_json(folder / "corpus.json")
        arcs = None
        if metadata["parsed"]:
            arcs = Arcs(ArrayFile(folder / "heads.npy"), ArrayFile(folder / "labels.npy"), metadata["labels"])
        counts, tokens = np.load(folder / "counts.npy"), ArrayFile(folder / "tokens.npy")
        sizes = ArrayFile(folder / documents.FILE) if (folder / documents.FILE).exists() else None
        return cls(
            metadata["words"], counts, tokens, metadata["size"], arcs, metadata.get("spellings"), sizes
        )

    def spans(self, length: int) -> Spans:
        """Spans that tile the corpus, each of about `length` positions.

        A span ends with a sentence. In text without a parse, which may be all one line, it does not wait for
        that longer than _REACH.
        """
        bounds = [0]
        total = len(self.tokens)
        reach = total if self.arcs else _REACH
        ends = self._sentence_ends()
        end = -1
        while (stop := bounds[-1] + length) < total:
            while end < stop:
                end = next(ends, 2 * total)
            bounds.append(end if end <= min(stop + reach, total) else stop)
        if bounds[-1] < total:
            bounds.append(total)
        return np.column_stack([bounds[:-1], bounds[1:]]).astype(np.int64)

    def _sentence_ends(self) -> Iterator[int]:
        """The position after each END."""
        start = 1
        for chunk in self.tokens.chunks():
            yield from (np.flatnonzero(chunk == END) + start).tolist()
            start += len(chunk)
