"""Numbers, lists and names, as the report writes them."""

from collections.abc import Iterable

METRICS = {"accuracy": "accuracy", "f1": "F1", "spearman": "Spearman", "ndcg@10": "nDCG@10"}


def points(value: float, *, signed: bool = False) -> str:
    """A gap too small for one decimal gets two, and never reads as -0.0."""
    digits = 2 if signed and 0 < abs(value) < 0.095 else 1
    return f"{round(value, digits) + 0.0:{'+' * signed}.{digits}f}"


def gap(value: float) -> str:
    return points(value, signed=True).lstrip("+")


def p_value(p: float) -> str:
    """Never rounded across the level of 0.05."""
    return "<0.001" if p < 0.001 else f"{min(p, 0.049):.3f}" if p < 0.05 else f"{p:.2f}"


def share(value: float) -> str:
    """100% and 0% mean all and none."""
    return f"{min(max(value, 0.01), 0.99) if 0 < value < 1 else value:.0%}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def speed(a_second: float | None) -> str:
    """With two digits, which is all that one timing can tell."""
    return f"{float(f'{a_second:.2g}'):,.0f}" if a_second else ""


def listed(names: Iterable[object]) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
