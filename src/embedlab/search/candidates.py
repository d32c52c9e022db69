"""The recipes that the search tries, and a quick way to their vectors."""

import math
import random
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from embedlab.combine.alignment import align
from embedlab.combine.blend import Blend
from embedlab.combine.concat import Concat
from embedlab.combine.preparation import Preparation
from embedlab.embedding import Embedding
from embedlab.matrices import Matrix, Square, gram
from embedlab.search.evaluators import DevEvaluator
from embedlab.search.goal import Goal

_WEIGHTS = (0, 0.1, 0.2, 0.3, 0.45, 0.7, 1, 1.5, 2.2)  # the grid of `weights` and of `geometry`
_GRID: dict[str, Sequence[Any]] = {
    "unit_length": (False, True),
    "drop_top": (0, 1, 2, 4),
    "power": (0.5, 0.7, 0.85, 1),
}


class Candidate(NamedTuple):
    """One point of the search: settings of `combination=blend`."""

    weights: tuple[float, ...]
    geometry: tuple[float, ...]
    unit_length: bool = True
    drop_top: int = 0
    power: float = 0.7
    taper: float = 0

    def blend(self, dim: int) -> Blend:
        return Blend(dim, self.geometry, self.power, self.taper)

    @property
    def preparation(self) -> Preparation:
        return Preparation(True, self.drop_top, self.unit_length, self.weights)

    def settings(self, dim: int) -> dict[str, Any]:
        """The settings with which `combination=blend` makes this candidate's vectors."""
        lists = {"weights": list(self.weights), "geometry": list(self.geometry)}
        return {"dim": dim, "centre": True, **self._asdict(), **lists}


class Mixer:
    """Makes the vectors of candidates as `Blend` does, but computes only once what they have in common."""

    def __init__(self, sources: Sequence[Embedding], vocabulary: str, dim: int) -> None:
        aligned = align(sources, union=vocabulary == "union")
        self.words = aligned.words
        self.dim = dim
        self.widths = [source.dim for source in sources]
        self._rows = list(zip(sources, aligned.rows, strict=True))
        self._joined = lru_cache(2)(self._join)
        self._covariance = cache(lambda *how: gram(self._joined(*how)) / len(self.words))

    def sources(self) -> Iterator[Embedding]:
        """Each source on the words that a combination has, so that all are scored on the same items."""
        return (Embedding(self.words, Concat().prepared(*pair, Preparation())) for pair in self._rows)

    def allows(self, candidate: Candidate) -> bool:
        """Whether the sources to which the candidate gives weight can fill `dim` dimensions."""
        used = [place for place, weight in enumerate(candidate.weights) if weight]
        is_wide_enough = sum(self.widths[place] - candidate.drop_top for place in used) >= self.dim
        all_have_a_say = all(candidate.geometry[place] for place in used)
        return is_wide_enough and all_have_a_say and candidate.drop_top < min(self.widths)

    def mix(self, candidate: Candidate) -> Embedding:
        """The candidate's vectors."""
        how = candidate.drop_top, candidate.unit_length
        weights = np.repeat(candidate.weights, self.widths)
        covariance: Square = self._covariance(*how) * weights * weights[:, None]
        blend = candidate.blend(self.dim)
        projection = weights[:, None] * blend.projection(covariance, self.widths)
        return Embedding(self.words, blend.tapered(self._joined(*how) @ projection.astype(np.float32)))

    def _join(self, drop_top: int, unit_length: bool) -> Matrix:
        return np.hstack(
            [Blend(self.dim).prepared(*pair, Preparation(True, drop_top, unit_length)) for pair in self._rows]
        )


def starts(goal: Goal, mixer: Mixer) -> Iterator[Candidate]:
    """The candidates to begin with, which the sources' own scores suggest.

    A source that is first on some task keeps its directions, and one that is first on word tasks its cosines.
    """
    count = len(mixer.widths)
    tasks = list(goal.evaluators.values())

    def leads(evaluators: Sequence[DevEvaluator]) -> list[list[float]]:
        return [
            [goal.lead(task.name, goal.of_sources[task.name][source]) for task in evaluators]
            for source in range(count)
        ]

    def weights_for(values: Sequence[float]) -> tuple[float, ...]:
        wanted = (0.25 + 0.75 * math.exp(value - max(values)) for value in values)
        return tuple(min(_WEIGHTS, key=lambda point: abs(point - weight)) for weight in wanted)

    everywhere = leads(tasks)
    on_words = leads([evaluator for evaluator in tasks if not evaluator.trains] or tasks)
    suggested = weights_for(list(map(max, everywhere))), weights_for([fmean(row) / 2 for row in on_words])
    yield Candidate(*suggested)
    yield Candidate(*suggested, unit_length=False)
    yield Candidate((1,) * count, (1,) * count, power=1)
    alone = tuple(float(row is max(everywhere, key=fmean)) for row in everywhere)
    yield Candidate(alone, tuple(weight or 0.3 for weight in alone), unit_length=False, power=1)


def changes(best: Candidate, chance: random.Random) -> Iterator[Candidate]:
    """The candidates that differ from `best` in one setting, by one or two points of its grid, shuffled."""

    def near(grid: Sequence[Any], value: Any) -> list[Any]:
        at = grid.index(value)
        return [grid[at + step] for step in (-2, -1, 1, 2) if 0 <= at + step < len(grid)]

    steps = [{name: new} for name, grid in _GRID.items() for new in near(grid, getattr(best, name))]
    for name in "weights", "geometry":
        values = getattr(best, name)
        for at, value in enumerate(values):
            if name == "weights" or best.weights[at]:
                steps += [{name: (*values[:at], new, *values[at + 1 :])} for new in near(_WEIGHTS, value)]
    chance.shuffle(steps)
    return (best._replace(**step) for step in steps)
