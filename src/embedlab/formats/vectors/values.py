"""The range of values within which float32 gives true lengths and cosines. Vectors beyond it are refused."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import OutOfRangeError
from embedlab.formats.vectors.rows import MAX_VALUE


def largest(*arrays: NDArray[Any]) -> float:
    """The largest magnitude in the arrays, or NaN if any value is NaN. No array is copied."""
    ends = [end for array in arrays for end in (array.min(initial=0), array.max(initial=0))]
    return float(np.abs(ends).max())


def check_range(value: float, title: str, settings: str) -> None:
    """Refuse the vectors called `title` if `value`, their largest, is out of range. `settings` scale them."""
    if not value <= MAX_VALUE:
        raise OutOfRangeError(
            f"The vectors of {title} are out of range, since they may hold no NaN, infinity or value beyond "
            f"±{MAX_VALUE:.0e}: lower {settings}."
        )
    if value < 1 / MAX_VALUE:
        raise OutOfRangeError(
            f"The vectors of {title} are all within ±{1 / MAX_VALUE:.0e}, too small for a cosine: bring "
            f"{settings} nearer to 1."
        )
