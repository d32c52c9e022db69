"""Memory-mapping a safetensors file, whose library would copy each tensor into memory."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {"U8": "u1", "F16": "<f2", "F32": "<f4", "F64": "<f8"}


def map_tensors(path: Path, name: str) -> dict[str, NDArray[Any]]:
    """The tensors called `name` or `name.*`, of a file that is known to be whole."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    return {
        key: data[start:][slice(*place["data_offsets"])].view(_TYPES[place["dtype"]]).reshape(place["shape"])
        for key, place in json.loads(data[8:start].tobytes()).items()
        if key.partition(".")[0] == name
    }
