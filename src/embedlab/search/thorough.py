"""`effort=thorough`: a model's settings, climbed on dev data from those of `standard`.

Each trial's scores and time are an entry of the store. The same trials follow from the same scores, so a
search that is run again reads its way to where it stopped. The trial that was under way has a checkpoint.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from embedlab.effort import ByEffort, rounded_like
from embedlab.embedding import Embedding
from embedlab.errors import DivergedError, EmbedlabError
from embedlab.experiment.sources import NO_GRID, Grid
from embedlab.experiment.trained import Trained
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.workspace import Workspace
from embedlab.models.ngram_fitting import FIT_VERSION
from embedlab.results.spelling import spelt
from embedlab.search.tuning import Searching
from embedlab.store.entries import Entry
from embedlab.system import progress
from embedlab.system.runtime import Runtime

_LEAST_GAIN = 0.1  # margins of error, in the mean over tasks; with less, the search would follow noise

Trial = dict[str, Any]
"""The `settings`, `dev_scores`, `margins` and `seconds` of one trial, as a result records them."""


@dataclass(frozen=True)
class Thorough(Searching):
    """A model whose settings, where they are left to `effort`, are chosen by coordinate search."""

    source: Trained
    seconds: float  # the budget for all its trials
    seed: int  # of every trial, so that one search serves all the seeds of a sweep
    unknown: Unknown
    trials: Sequence[Trial] = ()  # once it is settled

    def settled(self, workspace: Workspace) -> "Thorough":
        """The source with the best settings that the search finds, and with the search's trials."""
        if self.trials:
            return self
        inputs = self.inputs(workspace)
        source = self.source.settled(workspace)
        given = self.source.model.settings
        names = [name for name in source.model.declared("standard") if isinstance(given.get(name), ByEffort)]
        start = {name: source.model.settings[name] for name in names}
        evaluators = [evaluator.identity(workspace) for evaluator in self.evaluators]
        best = self._trial(workspace, inputs, source, start, evaluators)
        trials = [best]
        margins = best["margins"]
        if not margins:
            raise EmbedlabError(
                f"effort=thorough has no task to go by: {self.name} diverged, or knows too few dev items."
            )
        # A change that helps is tried again, and the search ends after a round of changes without a gain.
        changes = [(name, factor) for name in names for factor in (2, 0.5)]
        at = failures = 0
        while failures < len(changes):
            name, factor = changes[at % len(changes)]
            point = {**best["settings"], name: rounded_like(start[name], best["settings"][name] * factor)}
            rule = source.model.rules().get(name)
            cost = best["seconds"] * max(factor, 1)
            is_affordable = sum(trial["seconds"] for trial in trials) + cost <= self.seconds
            is_new = all(trial["settings"] != point for trial in trials)
            if is_affordable and is_new and (not rule or rule.holds(point[name])):
                trial = self._trial(workspace, inputs, source, point, evaluators)
                trials.append(trial)
                if _worth(trial, margins) > _worth(best, margins) + _LEAST_GAIN:
                    best = trial
                    failures = 0
                    continue
            at += 1
            failures += 1
        return replace(self, source=source.updated(best["settings"]), trials=trials)

    def entry(self, workspace: Workspace) -> Entry:
        """The entry of the chosen settings, as if the user had given them."""
        settled = self.settled(workspace)
        entry = settled.source.entry(workspace)
        record = {"tuning": list(settled.trials), "word_tasks": self.word_tasks}
        return replace(entry, metadata=entry.metadata | record | self.as_asked([]))

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return self.source.identity(workspace, inputs, grid)

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        return self.source.build(inputs, runtime)

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        tasks = [evaluator.title for evaluator in self.evaluators]
        return {"thorough.seconds": self.seconds, "auto.tasks": tasks, **self.source.settings(workspace)}

    def _trial(
        self,
        workspace: Workspace,
        inputs: Sequence[Entry],
        source: Trained,
        point: Mapping[str, Any],
        evaluators: list[Any],
    ) -> Trial:
        """Train and score the model with the settings of `point`, unless the store has that trial."""
        source = replace(source.updated(point), shared={**source.shared, "seed": self.seed})
        unknown = [self.unknown.name, self.unknown.chosen, FIT_VERSION]
        identity = {"trial": source.identity(workspace, inputs), "judge": evaluators, "unknown": unknown}

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            found = {}
            earlier = 0
            with suppress(DivergedError):
                checkpoint = workspace.store.checkpoint("trial", identity)
                embedding = source.build(inputs, replace(runtime.untracked(), checkpoint=checkpoint))
                embedding = self.unknown.applied(embedding)
                earlier = embedding.provenance.get("earlier_seconds", 0)
                found = {task.name: task.measure(embedding, runtime.untracked()) for task in self.evaluators}
            found = {task: pair for task, pair in found.items() if pair[0] is not None}
            shown = " ".join(f"{name}={spelt(value)}" for name, value in point.items())
            scores = ", ".join(f"{task} {score:.2f}" for task, (score, _) in found.items())
            progress.step(f"tuning {self.name}: {shown} gives {scores or 'no score'} on dev")
            return {
                "name": self.name,
                "about": shown,
                "earlier_seconds": earlier,
                "dev_scores": {task: score for task, (score, _) in found.items()},
                "margins": {task: max(margin or 1, 0.1) for task, (_, margin) in found.items()},
            }

        metadata = workspace.get("trial", identity, make).metadata
        measured = {key: metadata[key] for key in ("dev_scores", "margins", "seconds")}
        return {"settings": dict(point), **measured}


def _worth(trial: Trial, margins: Mapping[str, float]) -> float:
    """The mean of a trial's dev scores, each in its task's margins of error. Without them all, it loses."""
    scores = trial["dev_scores"]
    if any(scores.get(task) is None for task in margins):
        return -math.inf
    return fmean(float(scores[task]) / margin for task, margin in margins.items())
