"""Memory-mapping a safetensors file, whose library would copy each tensor into memory, and smaller types."""

import json
from collections.abc import Mapping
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


def map_tensors(path: Path, name: str) -> Tensors:
    """The tensors called `name` or `name.*`, of a file that is known to be whole. Small types are widened."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    tensors = {
        key: data[start:][slice(*place["data_offsets"])].view(_TYPES[place["dtype"]]).reshape(place["shape"])
        for key, place in json.loads(data[8:start].tobytes()).items()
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
