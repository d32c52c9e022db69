"""A text's vector: the mean of its words' vectors, plain or weighted by frequency."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import NewerFormatError
from embedlab.matrices import Matrix

if TYPE_CHECKING:
    from embedlab.embedding import Embedding
    from embedlab.native.pooler import Pooler

WEIGHTINGS = MEAN, SIF = "mean", "sif"
LOOKUP = {"fold_case": True, "tokeniser": 1}  # how a text becomes rows; the latter is `tokeniser.VERSION`

_HALF_RANK = 100  # the word of this rank counts half


@dataclass(frozen=True)
class Pooling:
    weighting: str | None = None  # until one is chosen, the mean
    tokenised: bool = False  # whether the corpus came so: then a word of the vocabulary is never split

    @classmethod
    def of(cls, records: Mapping[str, Any], path: object) -> "Pooling":
        """From the `records` of an export."""
        try:
            pooling = cls(**records["pooling"])
            is_known = records.get("lookup", LOOKUP)["tokeniser"] <= LOOKUP["tokeniser"]
        except (TypeError, KeyError):
            raise NewerFormatError(path) from None
        if not is_known or pooling.weighting not in (None, *WEIGHTINGS):
            raise NewerFormatError(path)
        return pooling

    def weights(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """Smooth inverse frequency (Arora, Liang and Ma, 2017). Zipf's law gives the frequency from the row,
        so that a vector file needs no counts. An unseen word, with the row -1, counts in full.
        """
        weights = (rows + 2) / (np.abs(rows) + 2 + _HALF_RANK) if self.weighting == SIF else 1
        return np.where(rows >= 0, weights, 1).astype(np.float32)


class Pooled(NamedTuple):
    vectors: Matrix  # zeros for a text in which no word has a vector
    coverage: float  # the share of the tokens that are in the vocabulary


_poolers: "WeakKeyDictionary[Embedding, dict[Pooling, Pooler]]" = WeakKeyDictionary()


def pool(embedding: "Embedding", texts: Iterable[str], pooling: Pooling) -> Pooled:
    """The tokens that it has met are remembered for as long as the embedding lives."""
    if not (pooler := _poolers.setdefault(embedding, {}).get(pooling)):
        from embedlab.native.pooler import Pooler  # which waits for Numba

        pooler = _poolers[embedding][pooling] = Pooler(embedding, pooling)
    return Pooled(*pooler.pool(embedding, texts))
