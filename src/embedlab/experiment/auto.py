"""`combination=auto`: a search for the `blend` that does best on several tasks at once.

A score counts by its lead over the best source, z, in margins of error. The search raises the mean of
-exp(-z), under which a loss on one task outweighs an equal gain on another. It starts from a few recipes that
the sources' own scores suggest, and then tries small changes to the best so far.
"""

import math
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from statistics import fmean
from typing import Any, ClassVar, NamedTuple

import numpy as np

from embedlab import progress
from embedlab.combine.alignment import align
from embedlab.combine.base import check_reduces
from embedlab.combine.blend import Blend
from embedlab.combine.concat import Concat
from embedlab.combine.preparation import Preparation
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.experiment.judges import Judge
from embedlab.matrices import Matrix, Square, gram
from embedlab.runtime import Runtime

_LADDER = (0, 0.1, 0.2, 0.3, 0.45, 0.7, 1, 1.5, 2.2)  # of weights
_OTHERS: dict[str, Sequence[Any]] = {
    "unit": (False, True),
    "drop_top": (0, 1, 2, 4),
    "power": (0.5, 0.7, 0.85, 1),
}
_HOPE = 0.25  # a trial ends once it would lose even if the tasks still to do gained this much


class Candidate(NamedTuple):
    weights: tuple[float, ...]
    geometry: tuple[float, ...]
    unit: bool = True
    drop_top: int = 0
    power: float = 0.85

    def parts(self, dim: int) -> tuple[Blend, Preparation]:
        return Blend(dim, self.geometry, self.power), Preparation(
            True, self.drop_top, self.unit, self.weights
        )

    def settings(self, dim: int) -> dict[str, Any]:
        """Those of `combination=blend`."""
        lists = {"weights": list(self.weights), "geometry": list(self.geometry)}
        return {"dim": dim, "centre": True, **self._asdict(), **lists}


@dataclass(frozen=True)
class Auto:
    version: ClassVar[int] = 1
    keeps_one_source: ClassVar[bool] = False

    dim: int
    seconds: float
    trials: int
    stand_in: bool
    seed: int

    def search(
        self, sources: Sequence[Embedding], vocabulary: str, judges: Sequence[Judge], runtime: Runtime
    ) -> tuple[Candidate, dict[str, Any]]:
        """The best, and a record of the search. The sources and one recipe are scored whatever the time."""
        check_reduces(sum(source.dim for source in sources), self.dim)
        began, mixer = time.monotonic(), _Mixer(sources, vocabulary, self.dim)
        with progress.bar("auto") as update, progress.without_bars():
            goal = _Goal(list(mixer.sources()), judges, runtime)
            tried: dict[Candidate, dict[str, float | None]] = {}
            best, longest, starts = None, 0.0, list(_starts(goal, mixer))
            chance = random.Random(self.seed)
            for _ in range(self.trials):
                now = time.monotonic()
                if best and now - began + longest > self.seconds:
                    break
                options = starts if best is None else [*starts, *_changes(best, chance)]
                if not (candidate := next((c for c in options if c not in tried and mixer.allows(c)), None)):
                    break
                tried[candidate] = goal.scores(mixer.mix(candidate), tried[best] if best else None)
                if best is None or goal.worth(tried[candidate]) > goal.worth(tried[best]):
                    best = candidate
                longest = max(longest, time.monotonic() - now)
                done = max((time.monotonic() - began) / self.seconds, len(tried) / self.trials)
                update(min(done, 1), f"{len(tried)} recipes tried")
        assert best
        return best, {
            "recipe": best.settings(self.dim),
            "dev_scores": tried[best],
            "best_of_sources": goal.best,
            "trials": [{**candidate._asdict(), "dev_scores": own} for candidate, own in tried.items()],
            "word_tasks": [judge.name for judge in judges if not judge.is_tagging],
        }


class _Mixer:
    """Blend, with what its trials share computed once."""

    def __init__(self, sources: Sequence[Embedding], vocabulary: str, dim: int) -> None:
        aligned = align(sources, union=vocabulary == "union")
        self.words, self.dim, self.widths = aligned.words, dim, [source.dim for source in sources]
        self._rows = list(zip(sources, aligned.rows, strict=True))
        self._joined = lru_cache(2)(self._join)
        self._covariance = cache(lambda *how: gram(self._joined(*how)) / len(self.words))

    def sources(self) -> Iterator[Embedding]:
        """On the words that a combination has, so that all are scored on the same items."""
        return (Embedding(self.words, Concat().prepared(*own, Preparation())) for own in self._rows)

    def allows(self, candidate: Candidate) -> bool:
        used = [(w, g) for w, weight, g in zip(self.widths, *candidate[:2], strict=True) if weight]
        wide = sum(width - candidate.drop_top for width, _ in used) >= self.dim
        return wide and all(say for _, say in used) and candidate.drop_top < min(self.widths)

    def mix(self, candidate: Candidate) -> Embedding:
        how, weights = (candidate.drop_top, candidate.unit), np.repeat(candidate.weights, self.widths)
        covariance: Square = self._covariance(*how) * weights * weights[:, None]
        projection = candidate.parts(self.dim)[0].projection(covariance, self.widths)
        return Embedding(self.words, self._joined(*how) @ (weights[:, None] * projection).astype(np.float32))

    def _join(self, drop_top: int, unit: bool) -> Matrix:
        return np.hstack(
            [Blend(self.dim).prepared(*own, Preparation(True, drop_top, unit)) for own in self._rows]
        )


class _Goal:
    def __init__(self, sources: Sequence[Embedding], judges: Sequence[Judge], runtime: Runtime) -> None:
        self.runtime, self.judges = runtime, list[Judge]()
        self.best: dict[str, float] = {}
        self.margins: dict[str, float] = {}
        self.of_sources: dict[str, list[float | None]] = {}
        for judge in sorted(judges, key=lambda judge: judge.is_tagging):  # the cheap ones first
            scores = [judge.score(source, runtime) for source in sources]
            if not (known := [score for score in scores if score is not None]):
                progress.warn(f"auto leaves out {judge.name}, on whose dev items no source has a score.")
                continue
            self.judges.append(judge)
            self.best[judge.name], self.of_sources[judge.name] = max(known), scores
            self.margins[judge.name] = max(judge.margin(sources[scores.index(max(known))], runtime) or 1, 0.1)
        if not self.judges:
            raise EmbedlabError("auto has no task to go by: the sources know too few of their dev items.")

    def lead(self, task: str, score: float | None) -> float:
        return -30 if score is None else max((score - self.best[task]) / self.margins[task], -30)

    def worth(self, scores: Mapping[str, float | None]) -> float:
        """A task that a trial did not reach counts as failed."""
        return fmean(-math.exp(-self.lead(task, scores.get(task))) for task in self.best)

    def scores(
        self, embedding: Embedding, rival: Mapping[str, float | None] | None
    ) -> dict[str, float | None]:
        found: dict[str, float | None] = {}
        hoped = {task: own and own + _HOPE * self.margins[task] for task, own in (rival or {}).items()}
        for judge in self.judges:
            if rival and self.worth(hoped | found) < self.worth(rival):
                break
            found[judge.name] = judge.score(embedding, self.runtime)
        return found


def _starts(goal: _Goal, mixer: _Mixer) -> Iterator[Candidate]:
    """A source that is first on some task keeps its directions. One that is first on word tasks is heard."""
    count = len(mixer.widths)

    def leads(judges: Sequence[Judge]) -> list[list[float]]:
        return [[goal.lead(j.name, goal.of_sources[j.name][own]) for j in judges] for own in range(count)]

    def rungs(values: Sequence[float]) -> tuple[float, ...]:
        wanted = (0.25 + 0.75 * math.exp(value - max(values)) for value in values)
        return tuple(min(_LADDER, key=lambda rung: abs(rung - own)) for own in wanted)

    everywhere = leads(goal.judges)
    heard = leads([judge for judge in goal.judges if not judge.is_tagging] or goal.judges)
    suggested = rungs(list(map(max, everywhere))), rungs([fmean(own) / 2 for own in heard])
    yield Candidate(*suggested)
    yield Candidate(*suggested, unit=False)
    yield Candidate((1,) * count, (1,) * count, power=1)
    alone = tuple(float(own is max(everywhere, key=fmean)) for own in everywhere)
    yield Candidate(alone, tuple(own or 0.3 for own in alone), unit=False, power=1)


def _changes(best: Candidate, chance: random.Random) -> Iterator[Candidate]:
    """Each differs in one setting, by a rung or two, in a random order."""

    def near(ladder: Sequence[Any], value: Any) -> list[Any]:
        at = ladder.index(value)
        return [ladder[at + step] for step in (-2, -1, 1, 2) if 0 <= at + step < len(ladder)]

    changes = [{name: own} for name, ladder in _OTHERS.items() for own in near(ladder, getattr(best, name))]
    for name in "weights", "geometry":
        values = getattr(best, name)
        for at in (at for at in range(len(values)) if name == "weights" or best.weights[at]):
            changes += [{name: (*values[:at], own, *values[at + 1 :])} for own in near(_LADDER, values[at])]
    chance.shuffle(changes)
    return (best._replace(**change) for change in changes)
