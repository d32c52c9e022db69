"""What each setting may be. A rule goes by a setting's whole key, or else by its last name."""

import codecs
import math
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from embedlab.errors import EmbedlabError


class Rule(NamedTuple):
    holds: Callable[[Any], bool]
    wanted: str
    choices: tuple[str, ...] = ()


def _whole(low: int, high: int = 2**31 - 1) -> Rule:
    return Rule(lambda x: type(x) is int and low <= x <= high, f"a whole number from {low} to {high:,}")


def _number(holds: Callable[[float], bool], wanted: str) -> Rule:
    return Rule(lambda x: type(x) in (int, float) and math.isfinite(x) and holds(x), wanted)


def _one_of(*choices: str) -> Rule:
    return Rule(lambda x: x in choices, " or ".join(choices), choices)


def _list_of(rule: Rule) -> Rule:
    return Rule(
        lambda x: isinstance(x, list | tuple) and len(x) > 0 and all(map(rule.holds, x)),
        f"a list in square brackets, each item {rule.wanted}",
    )


def _or_null(rule: Rule) -> Rule:
    return Rule(lambda x: x is None or rule.holds(x), rule.wanted, rule.choices)


def _is_encoding(name: Any) -> bool:
    try:
        "".encode(codecs.lookup(name).name)  # refuses codecs such as base64, which are not for text
    except (LookupError, TypeError):
        return False
    return True


_POSITIVE = _number(lambda x: x > 0, "a number above 0")
_NOT_NEGATIVE = _number(lambda x: x >= 0, "a number, 0 or more")
_READING = _one_of("auto", "text", "prose", "wrapped", "wiki", "jsonl", "csv", "numbered", "tagged", "conllu")
_SWITCH = Rule(lambda x: isinstance(x, bool), "true or false")
_NAME = Rule(lambda x: isinstance(x, str) and x != "", "a name")
_PATH = Rule(_NAME.holds, "a path")
_COLUMN = Rule(lambda x: _NAME.holds(x) or (type(x) is int and x != 0), "a name, or a number from 1 or -1")

RULES: dict[str, Rule] = {
    **dict.fromkeys(["batch_size", "candidates", "epochs", "min_count", "shortlist"], _whole(1)),
    **dict.fromkeys(["context_min_count", "held_out", "jobs_at_once", "memory_mb", "samples"], _whole(1)),
    **dict.fromkeys(["lr", "seconds", "x_max"], _POSITIVE),
    **dict.fromkeys(["allow_pickle", "floor", "kernels", "lowercase", "tune", "underscores"], _SWITCH),
    **dict.fromkeys(
        ["artifacts", "centre", "stand_in", "standardise", "unit_length", "with_sources"], _SWITCH
    ),
    **dict.fromkeys(["case", "fine_tune", "hold_out", "suffix", "viterbi"], _SWITCH),
    **dict.fromkeys(["buckets", "max_n", "min_n", "trials"], _whole(1)),
    **dict.fromkeys(["power", "ridge", "smoothing", "taper"], _NOT_NEGATIVE),
    **dict.fromkeys(["corpus.format", "text.format"], _READING),
    **dict.fromkeys(["dev", "export", "path", "test", "train"], _or_null(_PATH)),
    **dict.fromkeys(["data_dir", "pipeline", "store"], _PATH),
    **dict.fromkeys(["rating_column", "tag_column", "word_column"], _or_null(_COLUMN)),
    **dict.fromkeys(["dim", "hidden"], _whole(1, 65_536)),
    **dict.fromkeys(["devices", "negatives", "window"], _whole(1, 1_000)),
    **dict.fromkeys(["geometry", "weights"], _or_null(_list_of(_NOT_NEGATIVE))),
    "accelerator": _one_of("cpu", "gpu"),
    "batch_size_grid": _list_of(_whole(1)),
    "checkpoint_seconds": _number(lambda x: x >= 0, "a number of seconds, 0 or more"),
    "dataset": _or_null(_NAME),
    "drop_top": _whole(0, 65_536),
    "encoding": Rule(_is_encoding, "the name of a text encoding, such as utf-8 or cp1252"),
    "epochs_grid": _list_of(_whole(1)),
    "field": _COLUMN,
    "lr_grid": _list_of(_POSITIVE),
    "method": _one_of("add", "mul"),
    "mode": _or_null(_one_of("offline", "online", "disabled")),
    "noise": _number(lambda x: 0 <= x < 1, "a number from 0 to below 1"),
    "repeatable": Rule(_or_null(_SWITCH).holds, "true, false or null"),
    "seed": _whole(0, 2**32 - 1),
    "softmax": _one_of("full", "sampled"),
    "sources": _list_of(_NAME),
    "subsample": _number(lambda x: 0 <= x < 1, "a number from 0 (keep every word) to below 1"),
    "task.format": _one_of("auto", "columns", "conllu", "jsonl", "trees", "slashed", "conll2012"),
    "tasks": _or_null(_list_of(_NAME)),
    "threads": _or_null(_whole(1, 4_096)),
    "vocabulary": _one_of("intersection", "union"),
}


def check(settings: Mapping[str, Any], prefix: str = "") -> None:
    """Refuse the first value that breaks its rule, looking into nested mappings too."""
    # Plain values first: a bad `dim` is to be reported as such, not as the `combination.dim` that copies it.
    for name, value in sorted(settings.items(), key=lambda item: isinstance(item[1], Mapping)):
        rule = RULES.get(prefix + name) or RULES.get(name)
        if rule and not rule.holds(value):
            shown = "null" if value is None else repr(value)
            near = get_close_matches(str(value), rule.choices, n=1, cutoff=0.7)
            ending = f": did you mean {near[0]}?" if near else "."
            raise EmbedlabError(f"{prefix}{name} must be {rule.wanted}, not {shown}{ending}")
        if isinstance(value, Mapping):
            check(value, f"{prefix}{name}.")
