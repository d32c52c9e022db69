"""The one vocabulary and the one file of token ids that serve every model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from embedlab.files import read_json

UNKNOWN = -1
"""The id of a word below the minimum count."""
END = -2
"""The id that follows each sentence."""

Ids = NDArray[np.int32]


@dataclass(frozen=True)
class Arcs:
    """For each position of the corpus, the distance to its head (0 for none) and that arc's label."""

    heads: Ids
    labels: Ids
    names: list[str]


@dataclass(frozen=True)
class Corpus:
    """Word ids count from the most frequent word. The arrays as long as the text are memory-mapped."""

    words: list[str]
    counts: NDArray[np.int64]
    tokens: Ids
    size: int  # tokens of text, unknown ones too
    arcs: Arcs | None = None

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        def mapped(name: str) -> Ids:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        facts = read_json(folder / "corpus.json")
        arcs = Arcs(mapped("heads"), mapped("labels"), facts["labels"]) if facts["parsed"] else None
        return cls(facts["words"], np.load(folder / "counts.npy"), mapped("tokens"), facts["size"], arcs)

    def spans(self, length: int) -> NDArray[np.int64]:
        """[start, stop) rows that tile the corpus, each of about `length` positions.

        A span ends with a sentence, unless that would make it over 10,000 positions longer, as in text that
        is all one line.
        """
        bounds = [0]
        while (stop := bounds[-1] + length) < len(self.tokens):
            ends = np.flatnonzero(self.tokens[stop - 1 : stop + 10_000] == END)
            bounds.append(stop + int(ends[0]) if len(ends) else stop)
        if bounds[-1] < len(self.tokens):
            bounds.append(len(self.tokens))
        return np.column_stack([bounds[:-1], bounds[1:]]).astype(np.int64)
