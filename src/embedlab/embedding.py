"""The type that every stage passes on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import EmbedlabError


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """Distinct words, most frequent first, a float32 row for each, and a record of how they were made."""

    words: Sequence[str]
    vectors: NDArray[np.float32]
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "vectors", np.asarray(self.vectors, dtype=np.float32))
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.words):
            raise EmbedlabError(
                f"{len(self.words):,} words need a matrix of as many rows, not of shape {self.vectors.shape}."
            )
        if len(set(self.words)) != len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self._row[word] != row)
            raise EmbedlabError(f"An embedding's words must be distinct, but {repeated!r} is repeated.")

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._row

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self.vectors[self._row[word]]
        return vector

    def __repr__(self) -> str:
        return f"Embedding({len(self):,} words, {self.dim} dimensions)"

    def rows(self, words: Iterable[str], *, fold: bool = False) -> NDArray[np.int64]:
        """The row of each word, or -1. With `fold`, that of its most frequent variant in any case."""
        if fold:
            return np.fromiter((self._folded_row.get(word.casefold(), -1) for word in words), np.int64)
        return np.fromiter((self._row.get(word, -1) for word in words), np.int64)

    @cached_property
    def _row(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _folded_row(self) -> dict[str, int]:
        return {self.words[row].casefold(): row for row in reversed(range(len(self.words)))}
