"""What each setting may be. A name means the same wherever it appears, so one table serves all."""

import codecs
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from embedlab.errors import EmbedlabError


class Rule(NamedTuple):
    holds: Callable[[Any], bool]
    wanted: str


def _whole(low: int, high: int = 2**31 - 1) -> Rule:
    return Rule(lambda x: type(x) is int and low <= x <= high, f"a whole number from {low} to {high:,}")


def _number(holds: Callable[[float], bool], wanted: str) -> Rule:
    return Rule(lambda x: type(x) in (int, float) and math.isfinite(x) and holds(x), wanted)


def _one_of(*choices: str) -> Rule:
    return Rule(lambda x: x in choices, " or ".join(choices))


def _list_of(rule: Rule) -> Rule:
    return Rule(
        lambda x: isinstance(x, list | tuple) and len(x) > 0 and all(map(rule.holds, x)),
        f"a list in square brackets, each item {rule.wanted}",
    )


def _or_null(rule: Rule) -> Rule:
    return Rule(lambda x: x is None or rule.holds(x), rule.wanted)


def _is_encoding(name: Any) -> bool:
    try:
        "".encode(codecs.lookup(name).name)  # refuses codecs such as base64, which are not for text
    except (LookupError, TypeError):
        return False
    return True


_POSITIVE = _number(lambda x: x > 0, "a number above 0")
_SWITCH = Rule(lambda x: isinstance(x, bool), "true or false")
_NAME = Rule(lambda x: isinstance(x, str) and x != "", "a name")
_PATH = Rule(_NAME.holds, "a path")

RULES: dict[str, Rule] = {
    **dict.fromkeys(["batch_size", "candidates", "epochs", "min_count", "shortlist"], _whole(1)),
    **dict.fromkeys(["context_min_count", "held_out", "memory_mb", "samples"], _whole(1)),
    **dict.fromkeys(["lr", "x_max"], _POSITIVE),
    **dict.fromkeys(["floor", "lowercase", "tune"], _SWITCH),
    **dict.fromkeys(["dev", "export", "path", "test", "train"], _or_null(_PATH)),
    **dict.fromkeys(["data_dir", "store"], _PATH),
    **dict.fromkeys(["dim", "hidden"], _whole(1, 65_536)),
    **dict.fromkeys(["negatives", "window"], _whole(1, 1_000)),
    "accelerator": _one_of("cpu", "gpu"),
    "batch_size_grid": _list_of(_whole(1)),
    "dataset": _or_null(_NAME),
    "encoding": Rule(_is_encoding, "the name of a text encoding, such as utf-8 or cp1252"),
    "epochs_grid": _list_of(_whole(1)),
    "format": _one_of("auto", "text", "conllu"),
    "lr_grid": _list_of(_POSITIVE),
    "mode": _one_of("offline", "online"),
    "seed": _whole(0, 2**32 - 1),
    "softmax": _one_of("full", "sampled"),
    "sources": _list_of(_NAME),
    "subsample": _number(lambda x: 0 <= x < 1, "a number from 0 (keep every word) to below 1"),
    "threads": _or_null(_whole(1, 4_096)),
}


def check(settings: Mapping[str, Any], prefix: str = "") -> None:
    """Refuse the first value that breaks its rule, looking into nested mappings too."""
    # Plain values first: a bad `dim` is to be reported as such, not as the `combination.dim` that copies it.
    for name, value in sorted(settings.items(), key=lambda item: isinstance(item[1], Mapping)):
        rule = RULES.get(name)
        if rule and not rule.holds(value):
            shown = "null" if value is None else repr(value)
            raise EmbedlabError(f"{prefix}{name} must be {rule.wanted}, not {shown}.")
        if isinstance(value, Mapping):
            check(value, f"{prefix}{name}.")
