"""A safetensors file as NumPy arrays, over one read or one mapping of it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SCALES = ".scales"  # after the name of an int8 matrix, it names the factor of each row

Tensors = dict[str, NDArray[Any]]

_TYPES = {"U8": "u1", "U16": "<u2", "U32": "<u4", "I8": "i1", "F16": "<f2", "F32": "<f4", "F64": "<f8"}


@dataclass(frozen=True)
class TensorFile:
    """One version of a file. The safetensors library would open it again for each part, and might mix two."""

    metadata: dict[str, str]
    places: dict[str, Any]  # each tensor's type, shape and offsets in `data`
    data: NDArray[np.uint8]

    @classmethod
    def open(cls, path: Path, *, mmap: bool) -> "TensorFile":
        """Read or map the file. Raises ValueError if it is not whole. Nothing may write to a mapped one."""
        content = np.memmap(path, np.uint8, "r") if mmap else np.fromfile(path, np.uint8)
        start = 8 + int.from_bytes(content[:8].tobytes(), "little")
        if start > len(content):
            raise ValueError("it has no header")
        try:
            places = dict(json.loads(content[8:start].tobytes()))
            metadata = dict(places.pop("__metadata__", None) or {})
            size = max((place["data_offsets"][1] for place in places.values()), default=0)
        except (LookupError, TypeError, ValueError, RecursionError):
            raise ValueError("its header is damaged") from None
        if size != len(content) - start:
            raise ValueError("it is not as long as its header says")
        return cls(metadata, places, content[start:])

    def tensors(self, name: str | None = None) -> Tensors:
        """All tensors, or those called `name` or `name.*`. float16 and int8 are widened to float32."""
        tensors = {
            key: self.data[slice(*place["data_offsets"])].view(_TYPES[place["dtype"]]).reshape(place["shape"])
            for key, place in self.places.items()
            if name in (None, key.partition(".")[0])
        }
        return widened(tensors)


def widened(narrow: Tensors) -> Tensors:
    """The tensors with float32 in the place of float16, and of int8 and its scales."""
    tensors = dict(narrow)
    for key, values in narrow.items():
        if values.dtype == np.int8:
            tensors[key] = values * tensors.pop(key + SCALES)[:, None]
        elif values.dtype == np.float16:
            tensors[key] = values.astype(np.float32)
    return tensors


def from_strings(strings: Iterable[str]) -> NDArray[np.uint8]:
    """The strings as the bytes of a JSON list, since many would not fit a file's header."""
    return np.frombuffer(json.dumps(list(strings), ensure_ascii=False).encode(), np.uint8)


def to_strings(tensor: NDArray[np.uint8]) -> list[str]:
    """The strings that `from_strings` was given. Raises ValueError for any other bytes."""
    strings = json.loads(tensor.tobytes())
    if not isinstance(strings, list) or set(map(type, strings)) - {str}:
        raise ValueError("its words are no list of strings")
    return strings
