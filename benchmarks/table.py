"""The output: for each job, a title row and rows of figures."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median

from embedlab import Embedding
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Task


def title(name: str, *columns: str) -> None:
    print()
    row(name, *columns)


def row(name: str, *cells: str) -> None:
    print(f"{name:40}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


def times(name: str, ours: Sequence[float], theirs: Sequence[float], *, unit: str = "s") -> None:
    """Print the median times, and the median and range of the ratios of runs that were made in turn."""
    ratios = [b / a for a, b in zip(ours, theirs, strict=True)]
    span = [f"{min(ratios):.1f} to {max(ratios):.1f}"] if len(ratios) > 1 else []
    row(f"{name}, {unit}", f"{median(ours):.2f}", f"{median(theirs):.2f}", f"{median(ratios):.2f}x", *span)


def megabytes(name: str, *sizes: float) -> None:
    row(f"{name}, MB", *(f"{size / 1e6:.0f}" for size in sizes))


def mean(values: Sequence[float | None]) -> str:
    """The mean of the scores as a cell, which says "none" if one of them is missing."""
    known = [value for value in values if value is not None]
    return f"{fmean(known):.1f}" if len(known) == len(values) else "none"


def scores(tasks: Mapping[str, Task], *sides: Sequence[Embedding]) -> None:
    """Print each side's mean score on each task. A side's embeddings differ in their seeds."""
    for name, task in tasks.items():
        runs = " and ".join(dict.fromkeys(str(len(side)) for side in sides))
        means = (mean([task.evaluate(embedding, Runtime()).score for embedding in side]) for side in sides)
        row(f"{name}, mean of {runs}", *means)
