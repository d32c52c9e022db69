"""A safetensors file as arrays over one read or one mapping of it, and smaller types for its matrices."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.values import largest

PRECISIONS = FLOAT32, FLOAT16, INT8 = "float32", "float16", "int8"
SCALES = ".scales"  # after the name of an int8 matrix: the factor of each row

Tensors = dict[str, NDArray[Any]]

_TYPES = {"U8": "u1", "I8": "i1", "F16": "<f2", "F32": "<f4", "F64": "<f8"}


@dataclass(frozen=True)
class TensorFile:
    """All that it gives is of one version of the file. The library would open the file for each part."""

    metadata: dict[str, str]
    places: dict[str, Any]
    data: NDArray[np.uint8]

    @classmethod
    def open(cls, path: Path, *, mmap: bool) -> "TensorFile":
        """Raises ValueError for a file that is not whole. Nothing may write to one that is mapped."""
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

    def tensors(self, name: str) -> Tensors:
        """Those called `name` or `name.*`. Small types are widened to float32."""
        tensors = {
            key: self.data[slice(*place["data_offsets"])].view(_TYPES[place["dtype"]]).reshape(place["shape"])
            for key, place in self.places.items()
            if key.partition(".")[0] == name
        }
        for key, values in list(tensors.items()):
            if values.dtype == np.int8:
                tensors[key] = values * tensors.pop(key + SCALES)[:, None]
            elif values.dtype == np.float16:
                tensors[key] = values.astype(np.float32)
        return tensors


def narrowed(tensors: Mapping[str, NDArray[Any]], precision: str) -> Tensors:
    """With each float32 matrix in that precision. In int8, a row's largest value is 127."""
    result = dict(tensors)
    for name, values in tensors.items():
        if precision == FLOAT32 or values.ndim != 2 or values.dtype != np.float32:
            continue
        if precision == INT8:
            result[name + SCALES] = scales = np.abs(values).max(axis=1, initial=0) / np.float32(127)
            result[name] = np.rint(values / np.where(scales, scales, 1)[:, None]).astype(np.int8)
        elif (most := largest(values)) > np.finfo(np.float16).max or (name == "vectors" and most < 1e-4):
            raise EmbedlabError(
                f"float16 cannot hold vectors whose largest value is {most:.3g}: choose int8."
            )
        else:
            result[name] = values.astype(np.float16)
    return result
