"""Choosing the settings of any source, or of a task, from a grid, on dev data."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from embedlab.embedding import Embedding
from embedlab.errors import DivergedError, OutOfRangeError
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.sources import NO_GRID, Grid, Source, noting
from embedlab.experiment.workspace import Workspace
from embedlab.search.evaluators import DevEvaluator
from embedlab.store.entries import Entry, fingerprint
from embedlab.system import progress
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class Searching(Source):
    """A source that chooses how to build another, on the dev data of some tasks."""

    source: Source
    evaluators: Sequence[DevEvaluator]

    name = property(lambda self: self.source.name)
    members = property(lambda self: self.source.members)
    combination = property(lambda self: self.source.combination)
    corpora = property(lambda self: self.source.corpora)
    scaled_by = property(lambda self: self.source.scaled_by)

    def inputs(self, workspace: Workspace) -> list[Entry]:
        for evaluator in self.evaluators:
            evaluator.check()
        return self.source.inputs(workspace)

    def settled(self, workspace: Workspace) -> "Searching":
        return replace(self, source=self.source.settled(workspace))

    def as_asked(self, inputs: Sequence[Entry]) -> dict[str, Any]:
        judged_on = fingerprint([fingerprint(evaluator.items) for evaluator in self.evaluators])
        return {**self.source.as_asked(inputs), "judged_on": judged_on}

    @property
    def word_tasks(self) -> list[str]:
        """The names of the tasks whose dev data is a part of their test items."""
        return [evaluator.name for evaluator in self.evaluators if evaluator.recipe.kind.holds_out]


def evaluators_of(source: Source) -> list[DevEvaluator]:
    """The evaluators of every search that goes into a source, or into one of its members."""
    searches = (one for one in (source, *source.members) if isinstance(one, Searching))
    return [evaluator for search in searches for evaluator in search.evaluators]


@dataclass(frozen=True)
class Tuned(Searching):
    """A source whose settings are the point of the grid that its one evaluator scores best."""

    grid: Grid

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return {
            **self.source.identity(workspace, inputs, self.grid),
            "judge": self.evaluators[0].identity(workspace),
        }

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        def score(point: Mapping[str, Any]) -> float | None:
            quiet = runtime.untracked()
            return self.evaluators[0].score(self.source.updated(point).build(inputs, quiet), quiet)

        best, trials = best_point(self.name, self.grid, score)
        return noting(
            self.source.updated(best).build(inputs, runtime),
            tuning=trials,
            word_tasks=self.word_tasks,
            **self.as_asked(inputs),
        )

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        (evaluator,) = self.evaluators
        dataset = {"combination.dataset": evaluator.recipe.origin.dataset}
        return self.source.settings(workspace, self.grid) | dataset | evaluator.settings(workspace)


@dataclass(frozen=True)
class TunedTask(TaskRecipe):
    """A task whose settings are chosen from a grid, anew for each embedding."""

    choices: Grid = field(default_factory=dict)

    @property
    def grid(self) -> Grid:
        return self.choices

    def chosen(self, embedding: Embedding, runtime: Runtime) -> tuple[Mapping[str, Any], dict[str, Any]]:
        evaluator = DevEvaluator(self)
        quiet = runtime.untracked()
        best, trials = best_point(
            self.spec.name, self.grid, lambda point: evaluator.score(embedding, quiet, point)
        )
        return best, {"tuning": trials}


def best_point(
    name: str, grid: Grid, dev_score: Callable[[Mapping[str, Any]], float | None]
) -> tuple[dict[str, Any], list[Any]]:
    """The best point of the grid, and a record of every trial. A trial that diverges only loses."""
    trials: list[dict[str, Any]] = []
    out_of_range = []
    for values in product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        try:
            score = dev_score(point)
        except DivergedError as error:
            if isinstance(error, OutOfRangeError):
                out_of_range.append(error)
            score = None
        if score is not None and not math.isfinite(score):
            score = None
        trials.append({"settings": point, "dev_score": score})
        shown = " ".join(f"{key}={value}" for key, value in point.items())
        outcome = "diverged" if score is None else f"gives {score:.2f} on dev"
        progress.step(f"tuning {name}: {shown} {outcome}")
    finished = [trial for trial in trials if trial["dev_score"] is not None]
    if out_of_range and not finished:  # it names the setting, which need not be of the grid
        raise out_of_range[0]
    if not finished:
        raise DivergedError(f"every trial for {name}", "the values of lr_grid", "no score")
    return max(finished, key=lambda trial: trial["dev_score"])["settings"], trials
