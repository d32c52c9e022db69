"""Choosing settings on dev data."""

import math
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

from embedlab import progress
from embedlab.errors import DivergedError, OutOfRangeError
from embedlab.experiment.recipes import Part


def best_settings(
    part: Part, dev_score: Callable[[Mapping[str, Any]], float | None]
) -> tuple[dict[str, Any], list[Any]]:
    """The part's settings with the best point of its grid, and every trial. One that diverges only loses."""
    trials: list[dict[str, Any]] = []
    out_of_range = []
    for values in product(*part.grid.values()):
        point = dict(zip(part.grid, values, strict=True))
        try:
            score = dev_score({**part.settings, **point})
        except DivergedError as error:
            out_of_range += [error] * isinstance(error, OutOfRangeError)
            score = None
        if score is not None and not math.isfinite(score):
            score = None
        trials.append({"settings": point, "dev_score": score})
        shown = " ".join(f"{name}={value}" for name, value in point.items())
        progress.note(
            f"tuning {part.name}: {shown} {'diverged' if score is None else f'gives {score:.2f} on dev'}"
        )
    finished: list[Any] = [trial for trial in trials if trial["dev_score"] is not None]
    if out_of_range and not finished:  # it names the setting, which need not be of the grid
        raise out_of_range[0]
    if not finished:
        raise DivergedError(f"every trial for {part.name}", "the values of lr_grid", "no score")
    return {**part.settings, **max(finished, key=lambda trial: trial["dev_score"])["settings"]}, trials
