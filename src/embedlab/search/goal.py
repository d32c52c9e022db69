"""The objective that the search for a combination maximises.

A score counts by its lead over the best source, z, in margins of error. A recipe's worth is the mean of
-exp(-z), under which a loss on one task outweighs an equal gain on another.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.search.evaluators import DevEvaluator
from embedlab.system import progress
from embedlab.system.runtime import Runtime

Scores = Mapping[str, float | None]

_HOPE = 0.25  # a trial ends once it would lose even if the tasks still to do gained this many margins
_FAILED = -30.0  # the lead of no score


class Goal:
    """The tasks of a search. For each it has the sources' dev scores, their best, and its margin of error."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.evaluators: dict[str, DevEvaluator] = {}
        self.best: dict[str, float] = {}
        self.margins: dict[str, float] = {}
        self.of_sources: dict[str, list[float | None]] = {}

    def add(self, evaluator: DevEvaluator, sources: Sequence[Embedding]) -> None:
        """Score the sources on a task, which replaces any of its name. Trials meet tasks in this order."""
        scores, margins = zip(*(evaluator.measure(source, self.runtime) for source in sources), strict=True)
        known = [score for score in scores if score is not None]
        if not known:
            progress.warn(f"auto leaves out {evaluator.name}, on whose dev items no source has a score.")
            return
        name = evaluator.name
        self.evaluators[name] = evaluator
        self.of_sources[name] = list(scores)
        self.best[name] = max(known)
        self.margins[name] = max(margins[self.best_source(name)] or 1, 0.1)

    def best_source(self, task: str) -> int:
        """The place of the source that scored best on the task."""
        return self.of_sources[task].index(self.best[task])

    def check(self) -> None:
        if not self.evaluators:
            raise EmbedlabError("auto has no task to go by: the sources know too few of their dev items.")

    def lead(self, task: str, score: float | None) -> float:
        """By how many margins of error the score is above that of the best source."""
        return _FAILED if score is None else max((score - self.best[task]) / self.margins[task], _FAILED)

    def worth(self, scores: Scores) -> float:
        """The objective for a trial's scores. A task that the trial did not reach counts as failed."""
        return fmean(-math.exp(-self.lead(task, scores.get(task))) for task in self.evaluators)

    def scores(self, embedding: Embedding, rival: Scores | None) -> Scores:
        """The embedding's dev scores, task by task, for as long as it may still beat the `rival` scores."""
        found: dict[str, float | None] = {}
        hoped = {task: score and score + _HOPE * self.margins[task] for task, score in (rival or {}).items()}
        for task, evaluator in self.evaluators.items():
            if rival and self.worth(hoped | found) < self.worth(rival):
                break
            found[task] = evaluator.score(embedding, self.runtime)
        return found
