"""Smaller types for the matrices of a file. inference/tensors.py widens them again."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.values import largest
from embedlab.inference.tensors import SCALES, Tensors

PRECISIONS = FLOAT32, FLOAT16, INT8 = "float32", "float16", "int8"


def narrowed(tensors: Mapping[str, NDArray[Any]], precision: str) -> Tensors:
    """The tensors, with each float32 matrix in that precision. In int8, a row's largest value is 127."""
    result = dict(tensors)
    for name, values in tensors.items():
        if precision == FLOAT32 or values.ndim != 2 or values.dtype != np.float32:
            continue
        if precision == INT8:
            scales = np.abs(values).max(axis=1, initial=0) / np.float32(127)
            result[name] = np.rint(values / np.where(scales, scales, 1)[:, None]).astype(np.int8)
            result[name + SCALES] = scales
        else:
            most = largest(values)
            if most > np.finfo(np.float16).max or (name == "vectors" and most < 1e-4):
                raise EmbedlabError(
                    f"float16 cannot hold vectors whose largest value is {most:.3g}: choose int8."
                )
            result[name] = values.astype(np.float16)
    return result


def lost_precision(precision: str) -> list[str]:
    """The loss, if any, in a file of that precision."""
    return [] if precision == FLOAT32 else ["the precision of float32"]
