"""Settings that are left to `effort`, and the rule by which they follow from the size of a corpus."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

EFFORTS = CLASSIC, STANDARD, THOROUGH = "classic", "standard", "thorough"

SIZES = 200_000, 2_000_000, 19_000_000, 1_000_000_000  # tokens
MIN_COUNT = 1, 3, 10, 50  # for each of SIZES

_LEAST_WHITENING = 0.15
_WHITENING_FALLS_OVER = 13  # times the tokens


@dataclass(frozen=True)
class ByEffort:
    """Stands for the value of a setting until the data that decides it has been read.

    It keeps the name of its setting, so that another setting which copies it gets the same number.
    """

    name: str
    classic: Any  # the value under effort=classic

    def __str__(self) -> str:
        """The form in which `--cfg`, a logger and the record of a failed job show it."""
        return f"effort:{self.name}:{json.dumps(self.classic)}"

    @classmethod
    def read(cls, value: Any) -> "ByEffort | None":
        """The one that a value in a YAML or JSON file spells, or None for any other value."""
        match = isinstance(value, str) and re.fullmatch(r"effort:(\w+):(.+)", value)
        return cls(match[1], json.loads(match[2])) if match else None


def is_left(recorded: Any) -> bool:
    """Whether a setting in a result was still left to `effort`, as it is if the job failed early."""
    return ByEffort.read(recorded) is not None


def any_left(settings: Mapping[str, Any]) -> bool:
    """Whether any of the settings is left to `effort`."""
    return any(isinstance(value, ByEffort) for value in settings.values())


def as_recorded(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the settings that JSON can hold, with each `ByEffort` spelt out, in sections too."""
    recorded = dict(settings)
    for name, value in settings.items():
        if isinstance(value, ByEffort):
            recorded[name] = str(value)
        elif isinstance(value, Mapping):
            recorded[name] = as_recorded(value)
    return recorded


def settled(settings: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, in which each `ByEffort` has its item of `values`, or without one its classic value."""
    return {
        name: values.get(given.name, given.classic) if isinstance(given, ByEffort) else given
        for name, given in settings.items()
    }


def by_size(values: Any, tokens: int) -> Any:
    """A setting's value for a corpus of so many tokens.

    `values` is a constant, or a tuple with a value for each of SIZES. Between two sizes the value follows a
    power law, and beyond the ends it is constant.
    """
    if not isinstance(values, tuple):
        return values
    tokens = min(max(tokens, SIZES[0]), SIZES[-1])
    upper = max(1, sum(size < tokens for size in SIZES))
    lower = upper - 1
    share = math.log(tokens / SIZES[lower]) / math.log(SIZES[upper] / SIZES[lower])
    return rounded_like(values[0], values[lower] * (values[upper] / values[lower]) ** share)


def post_processing(tokens: int, fully_whitened: int) -> dict[str, Any]:
    """`centre` and `whiten` for a model's vectors, which are whitened in full up to that many tokens.

    On little text, training leaves rare words alike, and whitening tells them apart again.
    """
    share = math.log(tokens / fully_whitened, _WHITENING_FALLS_OVER)
    return {"centre": True, "whiten": rounded_like(1.0, _LEAST_WHITENING ** min(max(share, 0), 1))}


def rounded_like(example: Any, value: float) -> Any:
    """The value as a whole number if `example` is one, and else with two digits, so that it can be typed."""
    return round(value) if isinstance(example, int) else float(f"{value:.2g}")
