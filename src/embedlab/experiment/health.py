"""Signs that vectors are bad, each with what to change."""

import math
from typing import Any

import numpy as np

from embedlab.effort import CLASSIC
from embedlab.matrices import Matrix, unit_rows
from embedlab.results.result import Result
from embedlab.store.entries import Entry
from embedlab.store.vectors import open_vectors
from embedlab.system import progress

COLLAPSED = 0.9  # a mean cosine
_SAMPLE = 10_000  # words
_FEWEST = 20  # words, with fewer than which a mean cosine says nothing


def mean_cosine(vectors: Matrix) -> float:
    """The mean cosine of all pairs in a sample of evenly spaced rows, or 0 if there are too few."""
    step = max(1, math.ceil(len(vectors) / _SAMPLE))
    rows = unit_rows(np.asarray(vectors[::step], np.float64))
    if len(rows) < _FEWEST or rows.shape[1] < 2:
        return 0.0
    total = rows.sum(axis=0, dtype=np.float64)
    return round(float(total @ total - rows.any(axis=1).sum()) / (len(rows) * (len(rows) - 1)), 4)


def examined(vectors: Entry, effort: str) -> tuple[dict[str, Any], list[str]]:
    """The vectors' metadata with their mean cosine, and a warning, also shown, if they have collapsed."""
    metadata = dict(vectors.metadata)
    if "mean_cosine" not in metadata:
        metadata["mean_cosine"] = mean_cosine(open_vectors(vectors))
    cosine = metadata["mean_cosine"]
    if cosine <= COLLAPSED:
        return metadata, []
    advice = _advice(effort) if metadata.get("corpus") else "combination.centre=true removes what they share"
    warning = f"The vectors of {metadata['name']} have collapsed, to a mean cosine of {cosine:.2f}: {advice}."
    progress.warn(warning)
    return metadata, [warning]


def below_random(name: str, result: Result, baseline: Result) -> str | None:
    """A warning if the result is not above that of random vectors.

    Dev scores are compared where there are any, since the advice is to change a setting.
    """
    score, random = result.details.get("dev_score"), baseline.details.get("dev_score")
    where = f"the dev data of {result.task}"
    if score is None or random is None:
        score, random = result.score, baseline.score
        where = result.task
    if score is None or random is None or score > random:
        return None
    return (
        f"{name} is not above random vectors on {where}, with {score:.1f} against {random:.1f}: "
        f"{_advice(result.settings.get('effort', CLASSIC))}."
    )


def _advice(effort: str) -> str:
    if effort == CLASSIC:
        return "set effort=standard, which trains a small corpus for longer"
    return "raise the model's epochs, or give more text"
