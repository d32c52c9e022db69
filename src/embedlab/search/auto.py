"""The course of a search, in two rounds.

The first climbs by small changes from recipes that the sources' scores suggest, and judges tagging by a
stand-in. That ranks unlike embeddings as the tagger does, but not close ones, and is blind to the rows'
lengths. So in the final round, if there is time, the tagger itself chooses among a few, and sets the taper.
"""

import random
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, ClassVar

from embedlab import progress
from embedlab.combine.base import check_reduces
from embedlab.combine.blend import Blend
from embedlab.embedding import Embedding
from embedlab.runtime import Runtime
from embedlab.search.candidates import Candidate, Mixer, changes, starts
from embedlab.search.evaluators import DevEvaluator
from embedlab.search.goal import Goal, Scores

_LEAST_GAIN = 0.02  # in worth; with less, the search would follow the luck of its dev items
_TAPERS = (0.15, 0.3)
_FINALISTS = 2 + len(_TAPERS)


@dataclass(frozen=True)
class Auto:
    store_id: ClassVar[str] = "embedlab.experiment.auto.search.Auto"
    version: ClassVar[int] = 1 + Blend.version  # since its vectors are a blend's
    keeps_one_source: ClassVar[bool] = False

    dim: int
    seconds: float
    trials: int
    stand_in: bool
    seed: int

    def search(
        self, sources: Sequence[Embedding], vocabulary: str, judges: Sequence[DevEvaluator], runtime: Runtime
    ) -> tuple[Candidate, dict[str, Any]]:
        """The best, and a record of the search. The sources and one recipe are scored whatever the time."""
        check_reduces(sum(source.dim for source in sources), self.dim)
        with progress.bar("auto") as update, progress.without_bars():
            clock, mixer = _Clock(self.seconds, update), Mixer(sources, vocabulary, self.dim)
            goal, aligned, tagger_seconds = Goal(runtime), list(mixer.sources()), 0.0
            chosen = [judge.quickest() if self.stand_in else judge for judge in judges]
            for judge in sorted(chosen, key=lambda judge: (judge.is_tagging, not judge.small)):  # cheap first
                began = clock.spent
                goal.add(judge, aligned)
                tagger_seconds += (
                    judge.is_tagging * (clock.spent - began) / len(aligned) * judge.times_quicker
                )
            goal.check()
            taggers = [judge for judge in judges if judge.is_tagging and judge.name in goal.judges]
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
                # Against the source that the stand-in found best.
                for judge in (judge for judge in taggers if goal.judges[judge.name].small):
                    goal.add(judge, [aligned[goal.of_sources[judge.name].index(goal.best[judge.name])]])
                last = _Round(goal, mixer, clock)
                last.run(_finalists(first, last), self.seconds)
                record["finals"] = last.records()
        return last.best, {
            **{"recipe": last.best.settings(self.dim), "dev_scores": last.tried[last.best]},
            **{"best_of_sources": goal.best, **record},
            "word_tasks": [judge.name for judge in judges if not judge.is_tagging],
        }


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
        return next((own for own in options if own not in self.tried and self.mixer.allows(own)), None)

    def run(self, candidates: Iterable[Candidate], deadline: float) -> None:
        """A trial starts only if the longest so far would still end in time."""
        longest = 0.0
        for candidate in candidates:
            began, rival = self.clock.spent, self.tried[self.best] if self.tried else None
            if rival and began + longest > deadline:
                return
            self.tried[candidate] = own = self.goal.scores(self.mixer.mix(candidate), rival)
            if not rival or self.goal.worth(own) > self.goal.worth(rival) + _LEAST_GAIN:
                self.best = candidate
            longest = max(longest, self.clock.spent - began)
            self.clock.update(min(self.clock.spent / self.clock.budget, 1), "")

    def records(self) -> list[dict[str, Any]]:
        return [{**candidate._asdict(), "dev_scores": own} for candidate, own in self.tried.items()]


def _finalists(first: _Round, final: _Round) -> Iterator[Candidate]:
    """The first round's winner and the recipe that it began with, then more taper while that helps."""
    yield from dict.fromkeys([first.best, next(iter(first.tried))])
    for taper in _TAPERS:
        yield (tapered := final.best._replace(taper=taper))
        if final.best != tapered:
            return
