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

_LADDER = (0, 0.1, 0.2, 0.3, 0.45, 0.7, 1, 1.5, 2.2)  # of weights
_OTHERS: dict[str, Sequence[Any]] = {
    "unit_length": (False, True),
    "drop_top": (0, 1, 2, 4),
    "power": (0.5, 0.7, 0.85, 1),
}


class Candidate(NamedTuple):
    weights: tuple[float, ...]
    geometry: tuple[float, ...]
    unit_length: bool = True
    drop_top: int = 0
    power: float = 0.7
    taper: float = 0

    def parts(self, dim: int) -> tuple[Blend, Preparation]:
        return Blend(dim, self.geometry, self.power, self.taper), Preparation(
            True, self.drop_top, self.unit_length, self.weights
        )

    def settings(self, dim: int) -> dict[str, Any]:
        """Those of `combination=blend`."""
        lists = {"weights": list(self.weights), "geometry": list(self.geometry)}
        return {"dim": dim, "centre": True, **self._asdict(), **lists}


class Mixer:
    """Blend, with what its trials share computed once."""

    def __init__(self, sources: Sequence[Embedding], vocabulary: str, dim: int) -> None:
        aligned = align(sources, union=vocabulary == "union")
        self.words, self.dim, self.widths = aligned.words, dim, [source.dim for source in sources]
        self._rows = list(zip(sources, aligned.rows, strict=True))
        self._joined = lru_cache(2)(self._join)
        self._covariance = cache(lambda *how: gram(self._joined(*how)) / len(self.words))

    def sources(self) -> Iterator[Embedding]:
        """On the words that a combination has, so that all are scored on the same items."""
        return (Embedding(self.words, Concat().prepared(*pair, Preparation())) for pair in self._rows)

    def allows(self, candidate: Candidate) -> bool:
        used = [(w, g) for w, weight, g in zip(self.widths, *candidate[:2], strict=True) if weight]
        wide = sum(width - candidate.drop_top for width, _ in used) >= self.dim
        return wide and all(geometry for _, geometry in used) and candidate.drop_top < min(self.widths)

    def mix(self, candidate: Candidate) -> Embedding:
        how, weights = (candidate.drop_top, candidate.unit_length), np.repeat(candidate.weights, self.widths)
        covariance: Square = self._covariance(*how) * weights * weights[:, None]
        blend = candidate.parts(self.dim)[0]
        projection = weights[:, None] * blend.projection(covariance, self.widths)
        return Embedding(self.words, blend.tapered(self._joined(*how) @ projection.astype(np.float32)))

    def _join(self, drop_top: int, unit_length: bool) -> Matrix:
        return np.hstack(
            [Blend(self.dim).prepared(*pair, Preparation(True, drop_top, unit_length)) for pair in self._rows]
        )


def starts(goal: Goal, mixer: Mixer) -> Iterator[Candidate]:
    """A source that is first on some task keeps its directions, and one on word tasks its cosines."""
    count, tasks = len(mixer.widths), list(goal.evaluators.values())

    def leads(evaluators: Sequence[DevEvaluator]) -> list[list[float]]:
        return [
            [goal.lead(task.name, goal.of_sources[task.name][source]) for task in evaluators]
            for source in range(count)
        ]

    def rungs(values: Sequence[float]) -> tuple[float, ...]:
        wanted = (0.25 + 0.75 * math.exp(value - max(values)) for value in values)
        return tuple(min(_LADDER, key=lambda rung: abs(rung - weight)) for weight in wanted)

    everywhere = leads(tasks)
    on_words = leads([evaluator for evaluator in tasks if not evaluator.trains] or tasks)
    suggested = rungs(list(map(max, everywhere))), rungs([fmean(row) / 2 for row in on_words])
    yield Candidate(*suggested)
    yield Candidate(*suggested, unit_length=False)
    yield Candidate((1,) * count, (1,) * count, power=1)
    alone = tuple(float(row is max(everywhere, key=fmean)) for row in everywhere)
    yield Candidate(alone, tuple(weight or 0.3 for weight in alone), unit_length=False, power=1)


def changes(best: Candidate, chance: random.Random) -> Iterator[Candidate]:
    """Each differs in one setting, by a rung or two, in a random order."""

    def near(ladder: Sequence[Any], value: Any) -> list[Any]:
        at = ladder.index(value)
        return [ladder[at + step] for step in (-2, -1, 1, 2) if 0 <= at + step < len(ladder)]

    steps = [{name: new} for name, ladder in _OTHERS.items() for new in near(ladder, getattr(best, name))]
    for name in "weights", "geometry":
        values = getattr(best, name)
        for at in (at for at in range(len(values)) if name == "weights" or best.weights[at]):
            steps += [{name: (*values[:at], new, *values[at + 1 :])} for new in near(_LADDER, values[at])]
    chance.shuffle(steps)
    return (best._replace(**step) for step in steps)
