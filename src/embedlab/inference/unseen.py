"""How an embedding makes a vector for a word outside its vocabulary."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .steps import Matrix, Steps, transformed

Found = tuple[Matrix, NDArray[np.bool_]]
"""A row for each of some words, and which of those words have a vector."""


class Unseen(ABC):
    """A maker of vectors for any word, from its spelling."""

    is_native: ClassVar[bool] = False
    """Whether the model's own library makes these vectors, so that they count as part of its vocabulary."""

    def vectors(self, words: Sequence[str]) -> Matrix:
        """A row for each word, which is zeros where no vector can be made. One string is one word."""
        return self._vectors([words] if isinstance(words, str) else words)

    @abstractmethod
    def _vectors(self, words: Sequence[str]) -> Matrix: ...

    def resolved(self) -> "Unseen":
        """The maker that does the work, which is this one unless it is `Deferred`."""
        return self


@dataclass(frozen=True, eq=False)
class Deferred(Unseen):
    """Stands for a maker that is costly to fit, until an unseen word is met."""

    make: Callable[[], Unseen]

    def resolved(self) -> Unseen:
        return self._made

    def _vectors(self, words: Sequence[str]) -> Matrix:
        return self._made.vectors(words)

    @cached_property
    def _made(self) -> Unseen:
        return self.make().resolved()


@dataclass(frozen=True, eq=False)
class FittedMap:
    """What a combination fitted: the way from a word's vectors in the sources to its combined vector."""

    sources: Sequence[Steps]  # each one's preparation, scaling and weight
    fills: Sequence[Matrix]  # one row each: what stands, after those steps, for a word that the source lacks
    merge: Steps  # of the sources side by side

    def apply(self, found: Sequence[Found | None]) -> Matrix:
        """The combined vectors of some words, from what each source has for them. None stands for nothing."""
        count = next(len(pair[0]) for pair in found if pair)
        parts = []
        for pair, steps, fill in zip(found, self.sources, self.fills, strict=True):
            if pair:
                vectors, known = pair
                parts.append(np.where(known[:, None], transformed(vectors, steps), fill))
            else:
                parts.append(np.broadcast_to(fill, (count, fill.shape[1])))
        return np.asarray(transformed(np.hstack(parts), self.merge), np.float32)


@dataclass(frozen=True, eq=False)
class CombinedUnseen(Unseen):
    """A combination's map, applied to the vectors that its sources make. At least one source makes some."""

    map: FittedMap
    sources: Sequence[Unseen | None]

    def _vectors(self, words: Sequence[str]) -> Matrix:
        made = [source.vectors(words) if source else None for source in self.sources]
        found = [None if rows is None else (rows, np.asarray(rows.any(axis=1))) for rows in made]
        result = self.map.apply(found)
        known_to_any = np.any([pair[1] for pair in found if pair], axis=0)
        result[~known_to_any] = 0  # fills alone say nothing of a word
        return result
