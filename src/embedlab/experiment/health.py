"""Signs that vectors are bad, each with what to change."""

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
_FEWEST = 20


def mean_cosine(vectors: Matrix) -> float:
    """Of all pairs among evenly spaced rows. Too few say nothing, and give 0."""
    rows = unit_rows(np.asarray(vectors[:: -(-len(vectors) // _SAMPLE) or 1], np.float64))
    if len(rows) < _FEWEST or rows.shape[1] < 2:
        return 0.0
    total = rows.sum(axis=0, dtype=np.float64)
    return round(float(total @ total - rows.any(axis=1).sum()) / (len(rows) * (len(rows) - 1)), 4)


def examined(vectors: Entry, effort: str) -> tuple[dict[str, Any], list[str]]:
    """Their metadata with the mean cosine, and any warning, which is also shown."""
    metadata = dict(vectors.metadata)
    if "mean_cosine" not in metadata:
        metadata["mean_cosine"] = mean_cosine(open_vectors(vectors))
    if (cosine := metadata["mean_cosine"]) <= COLLAPSED:
        return metadata, []
    advice = _advice(effort) if metadata.get("corpus") else "combination.centre=true removes what they share"
    warning = f"The vectors of {metadata['name']} have collapsed, to a mean cosine of {cosine:.2f}: {advice}."
    progress.warn(warning)
    return metadata, [warning]


def below_random(name: str, result: Result, baseline: Result) -> list[str]:
    """By dev scores where there are any, since the advice is to change a setting."""
    scores, where = [side.details.get("dev_score") for side in (result, baseline)], "the dev data of "
    if None in scores:
        scores, where = [result.score, baseline.score], ""
    score, random = scores
    if score is None or random is None or score > random:
        return []
    return [
        f"{name} is not above random vectors on {where}{result.task}, with {score:.1f} against {random:.1f}: "
        f"{_advice(result.settings.get('effort', CLASSIC))}."
    ]


def _advice(effort: str) -> str:
    if effort == CLASSIC:
        return "set effort=standard, which trains a small corpus for longer"
    return "raise the model's epochs, or give more text"
