"""The course of a search, in two rounds.

The first climbs by small changes from recipes that the sources' scores suggest, and scores tagging by a
proxy. That ranks unlike embeddings as the tagger does, but not close ones, and is blind to the rows' lengths.
So in the final round, if there is time, the tagger itself chooses among a few, and sets the taper.
"""

import random
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, ClassVar

from embedlab.combine.base import check_reduces
from embedlab.combine.blend import Blend
from embedlab.component import Component
from embedlab.embedding import Embedding
from embedlab.experiment.sources import NO_GRID, CombinedSource, Grid, noting
from embedlab.experiment.workspace import Workspace
from embedlab.search.candidates import Candidate, Mixer, changes, starts
from embedlab.search.evaluators import DevEvaluator
from embedlab.search.goal import Goal, Scores
from embedlab.search.tuning import Searching
from embedlab.settings import COUNT, POSITIVE, SEED, SWITCH, WIDTH, Rule
from embedlab.store.entries import Entry
from embedlab.store.vectors import open_embedding
from embedlab.system import progress
from embedlab.system.runtime import Runtime

_LEAST_GAIN = 0.02  # in worth; with less, the search would follow the noise of its dev items
_TAPERS = (0.15, 0.3)
_FINALISTS = 2 + len(_TAPERS)


@dataclass(frozen=True)
class Auto(Component):
    store_id = "embedlab.experiment.auto.search.Auto"
    version = 1 + Blend.version  # since its vectors are a blend's
    rules: ClassVar[Mapping[str, Rule]] = {
        "dim": WIDTH,
        "seconds": POSITIVE,
        "trials": COUNT,
        "stand_in": SWITCH,
        "seed": SEED,
    }

    dim: int
    seconds: float
    trials: int
    stand_in: bool
    seed: int

    def search(
        self,
        sources: Sequence[Embedding],
        vocabulary: str,
        evaluators: Sequence[DevEvaluator],
        runtime: Runtime,
    ) -> tuple[Candidate, dict[str, Any]]:
        """The best, and a record of the search. The sources and one recipe are scored whatever the time."""
        check_reduces(sum(source.dim for source in sources), self.dim)
        with progress.bar("auto") as update, progress.without_bars():
            clock, mixer = _Clock(self.seconds, update), Mixer(sources, vocabulary, self.dim)
            goal, aligned, tagger_seconds = Goal(runtime), list(mixer.sources()), 0.0
            chosen = [evaluator.quickest() if self.stand_in else evaluator for evaluator in evaluators]
            for evaluator in sorted(
                chosen, key=lambda evaluator: (evaluator.trains, not evaluator.proxy)
            ):  # cheap first
                began = clock.spent
                goal.add(evaluator, aligned)
                tagger_seconds += (
                    evaluator.trains
                    * (clock.spent - began)
                    / len(aligned)
                    * (evaluator.proxy.speedup if evaluator.proxy else 1)
                )
            goal.check()
            taggers = [
                evaluator
                for evaluator in evaluators
                if evaluator.trains and evaluator.name in goal.evaluators
            ]
            has_final = bool(taggers) and 3 * tagger_seconds < 0.8 * self.seconds - clock.spent
            reserved = min((1 + _FINALISTS) * tagger_seconds, 0.8 * self.seconds - clock.spent) * has_final

            first, chance = _Round(goal, mixer, clock), random.Random(self.seed)
            suggested = list(starts(goal, mixer))
            climb = iter(
                lambda: first.untried(chain(suggested, changes(first.best, chance) if first.tried else ())),
                None,
            )
            first.run(islice(climb, self.trials), self.seconds - reserved)
            record, last = {"trials": first.records()}, first
            if has_final:
                # Against the source that the proxy found best.
                for evaluator in (
                    evaluator for evaluator in taggers if goal.evaluators[evaluator.name].proxy
                ):
                    goal.add(
                        evaluator, [aligned[goal.of_sources[evaluator.name].index(goal.best[evaluator.name])]]
                    )
                last = _Round(goal, mixer, clock)
                last.run(_finalists(first, last), self.seconds)
                record["finals"] = last.records()
        return last.best, {
            **{"recipe": last.best.settings(self.dim), "dev_scores": last.tried[last.best]},
            **{"best_of_sources": goal.best, **record},
        }


@dataclass(frozen=True)
class Searched(Searching):
    """A combination whose part is `Auto`."""

    source: CombinedSource

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return {
            **self.source.identity(workspace, inputs),
            "judge": [task.identity(workspace) for task in self.evaluators],
        }

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        """The vectors are made as the recipe alone makes them, to the byte."""
        part, vocabulary, sources = (
            self.source.spec,
            self.source.vocabulary,
            list(map(open_embedding, inputs)),
        )
        best, record = part.build().search(sources, vocabulary, self.evaluators, runtime.untracked())
        blend, preparation = best.parts(part.settings["dim"])
        embedding = blend.combine(sources, runtime, vocabulary, preparation)
        record["word_tasks"] = self.word_tasks
        return noting(embedding, settings=part.settings, search=record, **self.as_asked(inputs))

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        settings = self.source.settings(workspace)
        settings["auto.tasks"] = [f"{task.name}:{task.recipe.origin.title}" for task in self.evaluators]
        for evaluator in self.evaluators:
            settings |= evaluator.settings(workspace)
        for name in sorted(self.source.spec.settings.keys() - {"dim", "seed"}):
            settings[f"auto.{name}"] = settings.pop(f"combination.{name}")
        return settings


@dataclass
class _Clock:
    budget: float
    update: progress.Update
    began: float = field(default_factory=time.monotonic)

    @property
    def spent(self) -> float:
        return time.monotonic() - self.began


class _Round:
    best: Candidate

    def __init__(self, goal: Goal, mixer: Mixer, clock: _Clock) -> None:
        self.goal, self.mixer, self.clock = goal, mixer, clock
        self.tried: dict[Candidate, Scores] = {}

    def untried(self, options: Iterable[Candidate]) -> Candidate | None:
        return next(
            (option for option in options if option not in self.tried and self.mixer.allows(option)), None
        )

    def run(self, candidates: Iterable[Candidate], deadline: float) -> None:
        """A trial starts only if the longest so far would still end in time."""
        longest = 0.0
        for candidate in candidates:
            began, rival = self.clock.spent, self.tried[self.best] if self.tried else None
            if rival and began + longest > deadline:
                return
            self.tried[candidate] = scores = self.goal.scores(self.mixer.mix(candidate), rival)
            if not rival or self.goal.worth(scores) > self.goal.worth(rival) + _LEAST_GAIN:
                self.best = candidate
            longest = max(longest, self.clock.spent - began)
            self.clock.update(min(self.clock.spent / self.clock.budget, 1), "")

    def records(self) -> list[dict[str, Any]]:
        return [{**candidate._asdict(), "dev_scores": scores} for candidate, scores in self.tried.items()]


def _finalists(first: _Round, final: _Round) -> Iterator[Candidate]:
    """The first round's winner and the recipe that it began with, then more taper while that helps."""
    yield from dict.fromkeys([first.best, next(iter(first.tried))])
    for taper in _TAPERS:
        yield (tapered := final.best._replace(taper=taper))
        if final.best != tapered:
            return
