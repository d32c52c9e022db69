"""How an embedding makes a vector for a word outside its vocabulary, and how that is saved."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import EmbedlabError
from embedlab.inference.ngrams import NGrams
from embedlab.inference.pieces import Pieces
from embedlab.inference.subwords import Subwords
from embedlab.matrices import Matrix, Steps, transformed


class Unseen(Protocol):
    def vectors(self, words: Sequence[str]) -> Matrix:
        """A row for each word: zeros where it can make none."""


@dataclass(frozen=True, eq=False)
class Deferred:
    """One that is made when it is first needed."""

    make: Callable[[], Unseen]

    @cached_property
    def made(self) -> Unseen:
        return self.make()

    def vectors(self, words: Sequence[str]) -> Matrix:
        return self.made.vectors(words)


def made(unseen: Unseen) -> Unseen:
    return unseen.made if isinstance(unseen, Deferred) else unseen


@dataclass(frozen=True, eq=False)
class FittedMap:
    """What a combination fitted: from a word's vectors in the sources to its combined vector."""

    sources: Sequence[Steps]  # each one's preparation, scaling and weight
    fills: Sequence[Matrix]  # one row each: what stands, after those steps, for a word that the source lacks
    merge: Steps  # of the sources side by side

    def apply(self, found: Sequence[tuple[Matrix, NDArray[np.bool_]] | None]) -> Matrix:
        """From each source's vectors and which words have one, as `lookup` gives them, or else None."""
        parts = [
            np.where(pair[1][:, None], transformed(pair[0], steps), fill) if pair else fill
            for pair, steps, fill in zip(found, self.sources, self.fills, strict=True)
        ]
        count = next(len(pair[0]) for pair in found if pair)
        joined = np.hstack([np.broadcast_to(part, (count, part.shape[1])) for part in parts])
        return np.asarray(transformed(joined, self.merge), np.float32)


@dataclass(frozen=True, eq=False)
class CombinedUnseen:
    """A combination's map, applied to the vectors that its sources make. At least one makes some."""

    map: FittedMap
    sources: Sequence[Unseen | None]

    def vectors(self, words: Sequence[str]) -> Matrix:
        made = [source.vectors(words) if source else None for source in self.sources]
        found = [None if rows is None else (rows, np.asarray(rows.any(axis=1))) for rows in made]
        result = self.map.apply(found)
        result[~np.any([pair[1] for pair in found if pair], axis=0)] = 0  # fills alone say nothing of a word
        return result


# Files hold these names, and the classes' fields.
_KINDS = {
    "subwords": Subwords,
    "ngrams": NGrams,
    "pieces": Pieces,
    "combined": CombinedUnseen,
    "map": FittedMap,
}


def to_tensors(value: Unseen | FittedMap, name: str = "unseen") -> dict[str, NDArray[Any]]:
    """Its arrays as `name.0`, `name.1` and so on, and all else as the bytes of JSON under `name`."""
    tensors: dict[str, NDArray[Any]] = {}
    kinds: dict[type, str] = {kind: key for key, kind in _KINDS.items()}

    def plain(item: Any) -> dict[str, Any]:
        if isinstance(item, Deferred):
            return plain(item.made)
        if isinstance(item, np.ndarray):
            tensors[key := f"{name}.{len(tensors)}"] = np.ascontiguousarray(item)
            return {"tensor": key}
        if type(item) not in kinds:
            raise EmbedlabError(f"A {type(item).__name__} cannot be saved with an embedding: use Subwords.")
        # A field at its default is left out, so that a new one changes no file and no digest.
        values = ((field, getattr(item, field.name)) for field in fields(item))
        given = {field.name: value for field, value in values if value is not field.default}
        return {"kind": kinds[type(item)], **given}

    tensors[name] = np.frombuffer(json.dumps(value, default=plain).encode(), np.uint8)
    return tensors


def from_tensors(tensors: Mapping[str, NDArray[Any]], name: str = "unseen") -> Any:
    def built(record: dict[str, Any]) -> Any:
        return tensors[record["tensor"]] if "tensor" in record else _KINDS[record.pop("kind")](**record)

    return json.loads(tensors[name].tobytes(), object_hook=built)
