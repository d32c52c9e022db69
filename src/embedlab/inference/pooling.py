"""Pooling: how the vectors of a text's words are weighted, before their mean is taken."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import EmbedlabError
from .steps import Matrix

WEIGHTINGS = MEAN, SIF = "mean", "sif"

_HALF_RANK = 100  # under SIF, the word of this rank counts half


@dataclass(frozen=True)
class Pooling:
    weighting: str | None = None  # until one is chosen, the mean
    tokenised: bool = False  # whether the corpus came tokenised: then a word of the vocabulary is never split

    def weights(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """The weight of the word in each of those rows. An unseen word, whose row is -1, counts in full.

        SIF is smooth inverse frequency (Arora, Liang and Ma, 2017). Zipf's law gives the frequency from the
        row, so that a vector file needs no counts.
        """
        weights = (rows + 2) / (np.abs(rows) + 2 + _HALF_RANK) if self.weighting == SIF else 1
        return np.where(rows >= 0, weights, 1).astype(np.float32)


class Pooled(NamedTuple):
    vectors: Matrix  # a row for each text, which is zeros if none of its words has a vector
    coverage: float  # the share of the tokens that are in the vocabulary


def list_of_texts(texts: Iterable[str]) -> list[str]:
    """The texts as a list. Anything but a string, such as a table's NaN, is refused by its place."""
    listed = list(texts)
    if set(map(type, listed)) - {str}:  # which is quick where all is well
        for number, text in enumerate(listed, 1):
            if not isinstance(text, str):
                raise EmbedlabError(f"Text {number} is no string, but {text!r:.60}.")
    return listed
