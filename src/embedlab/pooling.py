"""A text's vector: the mean of its words' vectors, plain or weighted by frequency."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import NewerFormatError
from embedlab.matrices import Matrix

if TYPE_CHECKING:
    from embedlab.embedding import Embedding

WEIGHTINGS = MEAN, SIF = "mean", "sif"
LOOKUP = {"fold_case": True, "tokeniser": 1}  # how a text becomes rows; the latter is `tokeniser.VERSION`

_HALF_RANK = 100  # the word of this rank counts half
_BLOCK = 1 << 21  # characters
_FILLER = "\0"  # a chunk without tokens, so that an empty text still has a line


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


def pool(embedding: "Embedding", texts: Iterable[str], pooling: Pooling) -> Pooled:
    """Python works on each distinct chunk between spaces, and a sparse product on their occurrences."""
    from scipy.sparse import csr_array

    from embedlab.formats.text import read_words
    from embedlab.formats.tokeniser import tokens_of

    parts, counts = [np.zeros((0, embedding.dim), np.float32)], np.zeros(2)
    for chunks, order in read_words(_blocks(texts)):
        whole = embedding.find(chunks) >= 0 if pooling.tokenised else np.zeros(len(chunks), bool)
        split = [
            () if chunk in ("", _FILLER) else (chunk,) if is_whole else tokens_of(chunk)
            for chunk, is_whole in zip(chunks, whole.tolist(), strict=True)
        ]
        places = {token: at for at, token in enumerate(dict.fromkeys(chain.from_iterable(split)))}
        rows = embedding.find(tokens := list(places))
        vectors, known = embedding.lookup(tokens, rows)
        vectors *= pooling.weights(rows)[:, None]

        def counted(columns: NDArray[np.int32], ends: NDArray[np.int64], width: int) -> csr_array:
            return csr_array(
                (np.ones(len(columns), np.float32), columns, np.append(0, ends)), (len(ends), width)
            )

        columns = np.fromiter(map(places.__getitem__, chain.from_iterable(split)), np.int32)
        in_chunks = counted(columns, np.cumsum(list(map(len, split))), len(tokens))
        in_texts = counted(order, np.flatnonzero(order == 0) + 1, len(chunks))
        kinds = np.column_stack([known, embedding.covered(rows, known), np.ones_like(known)])
        sizes = in_texts @ (in_chunks @ kinds.astype(np.float32))
        parts.append(in_texts @ (in_chunks @ vectors) / sizes[:, :1].clip(min=1))
        counts += sizes[:, 1:].sum(axis=0, dtype=np.float64)
    return Pooled(np.concatenate(parts), float(counts[0] / max(counts[1], 1)))


def _blocks(texts: Iterable[str]) -> Iterator[str]:
    """A text a line."""
    from embedlab.formats.prose import clean

    lines, size = [], 0
    for text in texts:
        lines.append((text if text.isascii() else clean(text)).replace("\n", " "))
        if (size := size + len(text) + 3) >= _BLOCK:
            yield f" {_FILLER}\n".join([*lines, ""])
            lines, size = [], 0
    yield f" {_FILLER}\n".join([*lines, ""])
