"""`combination=auto`: the search for the best blend of some sources, in two rounds.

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
    """The search, with the settings of the section `auto`."""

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
        """The best candidate, and a record of the search.

        The sources and one candidate are scored however little time there is.
        """
        check_reduces(sum(source.dim for source in sources), self.dim)
        with progress.bar("auto") as update, progress.folded_into():
            clock = _Clock(self.seconds, update)
            mixer = Mixer(sources, vocabulary, self.dim)
            aligned = list(mixer.sources())
            goal = Goal(runtime)
            tagger_seconds = self._score_sources(goal, evaluators, aligned, clock)
            taggers = [one for one in evaluators if one.trains and one.name in goal.evaluators]
            spare = 0.8 * self.seconds - clock.spent
            has_final = bool(taggers) and 3 * tagger_seconds < spare
            reserved = min((1 + _FINALISTS) * tagger_seconds, spare) if has_final else 0

            first = last = _Round(goal, mixer, clock)
            climb = _climb(first, list(starts(goal, mixer)), random.Random(self.seed))
            first.run(islice(climb, self.trials), self.seconds - reserved)
            records = {"trials": first.records()}
            if has_final:
                for tagger in taggers:
                    if goal.evaluators[tagger.name].proxy:
                        goal.add(tagger, [aligned[goal.best_source(tagger.name)]])
                last = _Round(goal, mixer, clock)
                last.run(_finalists(first, last), self.seconds)
                records["finals"] = last.records()
        return last.best, {
            "recipe": last.best.settings(self.dim),
            "dev_scores": last.tried[last.best],
            "best_of_sources": goal.best,
            **records,
        }

    def _score_sources(
        self, goal: Goal, evaluators: Sequence[DevEvaluator], sources: Sequence[Embedding], clock: "_Clock"
    ) -> float:
        """Add each task to the goal, cheapest first. Returns the seconds that a trial with taggers takes."""
        if self.stand_in:
            evaluators = [evaluator.quickest() for evaluator in evaluators]
        tagger_seconds = 0.0
        for evaluator in sorted(evaluators, key=lambda one: (one.trains, not one.proxy)):
            began = clock.spent
            goal.add(evaluator, sources)
            if evaluator.trains:
                speedup = evaluator.proxy.speedup if evaluator.proxy else 1
                tagger_seconds += speedup * (clock.spent - began) / len(sources)
        goal.check()
        return tagger_seconds


@dataclass(frozen=True)
class Searched(Searching):
    """The blend that a search finds. Its source is a combination whose spec names `Auto`."""

    source: CombinedSource

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return {
            **self.source.identity(workspace, inputs),
            "judge": [task.identity(workspace) for task in self.evaluators],
        }

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        """Search, and then make the vectors just as `combination=blend` does with what was found."""
        spec = self.source.spec
        vocabulary = self.source.vocabulary
        sources = list(map(open_embedding, inputs))
        best, record = spec.build().search(sources, vocabulary, self.evaluators, runtime.untracked())
        blend = best.blend(spec.settings["dim"])
        embedding = blend.combine(sources, runtime, vocabulary, best.preparation)
        record["word_tasks"] = self.word_tasks
        return noting(embedding, settings=spec.settings, search=record, **self.as_asked(inputs))

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        settings = self.source.settings(workspace)
        settings["auto.tasks"] = [evaluator.title for evaluator in self.evaluators]
        for evaluator in self.evaluators:
            settings |= evaluator.settings(workspace)
        for name in sorted(self.source.spec.settings.keys() - {"dim", "seed"}):
            settings[f"auto.{name}"] = settings.pop(f"combination.{name}")
        return settings


@dataclass
class _Clock:
    """The time that a search has spent, and its progress bar."""

    budget: float  # seconds
    update: progress.Update
    began: float = field(default_factory=time.monotonic)

    @property
    def spent(self) -> float:
        return time.monotonic() - self.began


class _Round:
    """The candidates that have been tried against one goal, and the best of them."""

    best: Candidate

    def __init__(self, goal: Goal, mixer: Mixer, clock: _Clock) -> None:
        self.goal = goal
        self.mixer = mixer
        self.clock = clock
        self.tried: dict[Candidate, Scores] = {}

    def run(self, candidates: Iterable[Candidate], deadline: float) -> None:
        """Try the candidates in turn. A trial starts only if the longest so far would still end in time."""
        longest = 0.0
        for candidate in candidates:
            began = self.clock.spent
            rival = self.tried[self.best] if self.tried else None
            if rival and began + longest > deadline:
                return
            self.tried[candidate] = scores = self.goal.scores(self.mixer.mix(candidate), rival)
            if not rival or self.goal.worth(scores) > self.goal.worth(rival) + _LEAST_GAIN:
                self.best = candidate
            longest = max(longest, self.clock.spent - began)
            self.clock.update(min(self.clock.spent / self.clock.budget, 1), "")

    def records(self) -> list[dict[str, Any]]:
        return [{**candidate._asdict(), "dev_scores": scores} for candidate, scores in self.tried.items()]


def _climb(first: _Round, suggested: Sequence[Candidate], chance: random.Random) -> Iterator[Candidate]:
    """The suggested candidates, and then changes to the round's best so far, until none is left to try."""
    while True:
        options = chain(suggested, changes(first.best, chance) if first.tried else ())
        untried = next((one for one in options if one not in first.tried and first.mixer.allows(one)), None)
        if untried is None:
            return
        yield untried


def _finalists(first: _Round, final: _Round) -> Iterator[Candidate]:
    """The first round's winner and the recipe that it began with, then more taper while that helps."""
    yield from dict.fromkeys([first.best, next(iter(first.tried))])
    for taper in _TAPERS:
        tapered = final.best._replace(taper=taper)
        yield tapered
        if final.best != tapered:
            return
