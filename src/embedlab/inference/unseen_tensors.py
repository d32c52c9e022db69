"""A maker of unseen words' vectors, or a fitted map, as the tensors of a file."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import EmbedlabError
from .ngrams import NGrams
from .pieces import Pieces
from .subwords import Subwords
from .unseen import CombinedUnseen, Deferred, FittedMap, Unseen

# Files hold these names, and the classes' fields.
_KINDS = {
    "subwords": Subwords,
    "ngrams": NGrams,
    "pieces": Pieces,
    "combined": CombinedUnseen,
    "map": FittedMap,
}


def to_tensors(value: Unseen | FittedMap, name: str = "unseen") -> dict[str, NDArray[Any]]:
    """The value's arrays as `name.0`, `name.1` and so on, and all else as the bytes of JSON under `name`."""
    tensors: dict[str, NDArray[Any]] = {}
    kinds: dict[type, str] = {kind: key for key, kind in _KINDS.items()}

    def plain(item: Any) -> dict[str, Any]:
        if isinstance(item, Deferred):
            return plain(item.resolved())
        if isinstance(item, np.ndarray):
            key = f"{name}.{len(tensors)}"
            tensors[key] = np.ascontiguousarray(item)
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
    """The value that `to_tensors` wrote under that name."""

    def built(record: dict[str, Any]) -> Any:
        return tensors[record["tensor"]] if "tensor" in record else _KINDS[record.pop("kind")](**record)

    return json.loads(tensors[name].tobytes(), object_hook=built)
