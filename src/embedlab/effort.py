"""Settings that are left to `effort`, and the rule by which they follow from the size of a corpus.

Until the data has been read, such a setting is the text `effort:NAME:VALUE`, with its value under `classic`.
An interpolation passes that on, so a setting that copies another gets the same number.
"""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

EFFORTS = CLASSIC, STANDARD, THOROUGH = "classic", "standard", "thorough"

SIZES = 200_000, 2_000_000, 19_000_000, 1_000_000_000  # tokens
MIN_COUNT = 1, 3, 10, 50
POST_PROCESSING = {"centre": True, "whiten": 0.15}  # of every model's vectors

_LEFT = re.compile(r"effort:(\w+):(.+)")


def left(name: str, classic: Any) -> str:
    return f"effort:{name}:{json.dumps(classic)}"


def is_left(value: Any) -> bool:
    return isinstance(value, str) and bool(_LEFT.fullmatch(value))


def settled(settings: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Each that is left gets the value under its name, or without one its classic value."""

    def value(given: Any) -> Any:
        match = isinstance(given, str) and _LEFT.fullmatch(given)
        return values.get(match[1], json.loads(match[2])) if match else given

    return {name: value(given) for name, given in settings.items()}


def by_size(values: Any, tokens: int) -> Any:
    """A tuple has a value for each of SIZES. It goes as a power of the size between two, and stays beyond."""
    if not isinstance(values, tuple):
        return values
    tokens = min(max(tokens, SIZES[0]), SIZES[-1])
    at = max(1, sum(size < tokens for size in SIZES))
    share = math.log(tokens / SIZES[at - 1]) / math.log(SIZES[at] / SIZES[at - 1])
    return like(values[0], values[at - 1] * (values[at] / values[at - 1]) ** share)


def like(model: Any, value: float) -> Any:
    """A whole number if `model` is one, and else with two digits, so that it can be typed."""
    return round(value) if isinstance(model, int) else float(f"{value:.2g}")
