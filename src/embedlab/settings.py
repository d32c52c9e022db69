"""What a setting may be. A class lists these in its `rules`."""

import codecs
import math
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from embedlab.effort import ByEffort
from embedlab.errors import EmbedlabError, suggest


class Rule(NamedTuple):
    """A test of a setting's value, with the words for the error if it fails."""

    holds: Callable[[Any], bool]
    wanted: str  # follows "must be"
    choices: tuple[str, ...] = ()  # to suggest for a mistyped value


def whole(low: int, high: int = 2**31 - 1) -> Rule:
    """The rule for a whole number from `low` to `high`, both included."""
    return Rule(lambda x: type(x) is int and low <= x <= high, f"a whole number from {low} to {high:,}")


def number(holds: Callable[[float], bool], wanted: str) -> Rule:
    """The rule for a finite number that passes a further test."""
    return Rule(lambda x: type(x) in (int, float) and math.isfinite(x) and holds(x), wanted)


def one_of(*choices: str) -> Rule:
    return Rule(lambda x: x in choices, " or ".join(choices), choices)


def list_of(rule: Rule) -> Rule:
    """The rule for a list that is not empty, each of whose items keeps to `rule`."""
    return Rule(
        lambda x: isinstance(x, list | tuple) and len(x) > 0 and all(map(rule.holds, x)),
        f"a list in square brackets, each item {rule.wanted}",
    )


def or_null(rule: Rule) -> Rule:
    return rule._replace(holds=lambda x: x is None or rule.holds(x))


def _is_encoding(name: Any) -> bool:
    try:
        "".encode(codecs.lookup(name).name)  # refuses codecs such as base64, which are not for text
    except (LookupError, TypeError):
        return False
    return True


COUNT = whole(1)
WIDTH = whole(1, 65_536)
SEED = whole(0, 2**32 - 1)
POSITIVE = number(lambda x: x > 0, "a number above 0")
NOT_NEGATIVE = number(lambda x: x >= 0, "a number, 0 or more")
SHARE = number(lambda x: 0 <= x < 1, "a number from 0 to below 1")
WEIGHTS = or_null(list_of(NOT_NEGATIVE))
SWITCH = Rule(lambda x: isinstance(x, bool), "true or false")
NAME = Rule(lambda x: isinstance(x, str) and x != "", "a name")
PATH = Rule(NAME.holds, "a path")
COLUMN = Rule(lambda x: NAME.holds(x) or (type(x) is int and x != 0), "a name, or a number from 1 or -1")
ENCODING = Rule(_is_encoding, "the name of a text encoding, such as utf-8 or cp1252")


def check(settings: Mapping[str, Any], rules: Mapping[str, Rule], prefix: str = "") -> None:
    """Refuse the first value that breaks its rule. In the error, `prefix` stands before its name."""
    for name, value in settings.items():
        rule = rules.get(name)
        if rule is None or isinstance(value, ByEffort) or rule.holds(value):
            continue
        shown = "null" if value is None else repr(value)
        near = get_close_matches(str(value), rule.choices, n=1, cutoff=0.7)
        ending = f": did you mean {near[0]}?" if near else "."
        raise EmbedlabError(f"{prefix}{name} must be {rule.wanted}, not {shown}{ending}")


def unknown(key: str, valid: Iterable[str]) -> EmbedlabError:
    """The error for a setting that does not exist, which suggests the nearest of the `valid` keys."""
    names = list(valid)
    ending = f": {suggest(key, names)}" if names else "."
    return EmbedlabError(f"There is no setting {key}{ending}")


COLUMNS = Rule(lambda x: COLUMN.holds(x) or list_of(COLUMN).holds(x), f"{COLUMN.wanted}, or a list of those")
