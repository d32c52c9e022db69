"""Numbers, lists and names, as the report writes them."""

from collections.abc import Iterable

_METRICS = {"accuracy": "accuracy", "f1": "F1", "spearman": "Spearman", "ndcg@10": "nDCG@10"}


def points(value: float, *, signed: bool = False) -> str:
    """A score with one decimal, never as -0.0. A `signed` gap that is too small for one decimal gets two."""
    digits = 2 if signed and 0 < abs(value) < 0.095 else 1
    sign = "+" if signed else ""
    return f"{round(value, digits) + 0.0:{sign}.{digits}f}"


def gap(value: float) -> str:
    """A difference of scores, without a plus sign."""
    return points(value, signed=True).lstrip("+")


def p_value(p: float) -> str:
    """A p-value, which is never rounded across the level of 0.05."""
    if p < 0.001:
        return "<0.001"
    if p < 0.05:
        return f"{min(p, 0.049):.3f}"
    return f"{p:.2f}"


def share(value: float) -> str:
    """A share as a percentage, in which 100% and 0% mean all and none."""
    if 0 < value < 1:
        value = min(max(value, 0.01), 0.99)
    return f"{value:.0%}"


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def speed(per_second: float | None) -> str:
    """A speed with two significant digits, which is all that one timing can tell."""
    return f"{float(f'{per_second:.2g}'):,.0f}" if per_second else ""


def metric(name: str) -> str:
    """A metric's name as it is printed, such as F1 for f1."""
    return _METRICS.get(name, name)


def listed(names: Iterable[object]) -> str:
    """The names as in a sentence: a, b and c."""
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    """The count and the noun, which is in the plural unless the count is 1."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
