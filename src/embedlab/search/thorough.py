"""`effort=thorough`: a model's settings, climbed on dev data from those of `standard`.

Each trial's scores and time are an entry of the store. The same trials follow from the same scores, so a
search that is run again reads its way to where it stopped. The trial that was under way has a checkpoint.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from embedlab import effort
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


@dataclass(frozen=True)
class Thorough(Searching):
    source: Trained
    seconds: float
    seed: int  # of every trial, so that one search serves all the seeds of a sweep
    unknown: Unknown
    trials: Sequence[Trial] = ()  # once it is settled

    def settled(self, workspace: Workspace) -> "Thorough":
        if self.trials:
            return self
        inputs, source = self.inputs(workspace), self.source.settled(workspace)
        names = [name for name in source.model.declared("standard") if self._is_left(name)]
        start = {name: source.model.settings[name] for name in names}
        evaluators = [evaluator.identity(workspace) for evaluator in self.evaluators]
        trials = [best := self._trial(workspace, inputs, source, start, evaluators)]
        tried, margins = [start], best["margins"]

        def worth(trial: Trial) -> float:
            scores = trial["dev_scores"]
            known = [task for task in margins if scores.get(task) is not None]
            return (
                fmean(scores[task] / margins[task] for task in known) if len(known) == len(margins) else -1e9
            )

        if not margins:
            raise EmbedlabError(
                f"effort=thorough has no task to go by: {self.name} diverged, or knows too few dev items."
            )
        # A change that helps is tried again, and the search ends after a round of changes without a gain.
        changes, at, failures = list(_changes(names)), 0, 0
        while failures < len(changes):
            name, factor = changes[at % len(changes)]
            point = {**best["settings"], name: effort.like(start[name], best["settings"][name] * factor)}
            rule, cost = source.model.rules().get(name), best["seconds"] * max(factor, 1)
            affordable = sum(trial["seconds"] for trial in trials) + cost <= self.seconds
            if affordable and point not in tried and (not rule or rule.holds(point[name])):
                tried.append(point)
                trials.append(trial := self._trial(workspace, inputs, source, point, evaluators))
                if worth(trial) > worth(best) + _LEAST_GAIN:
                    best, failures = trial, 0
                    continue
            at, failures = at + 1, failures + 1
        return replace(self, source=source.updated(best["settings"]), trials=trials)

    def entry(self, workspace: Workspace) -> Entry:
        """That of the chosen settings, as if the user had given them."""
        entry = (settled := self.settled(workspace)).source.entry(workspace)
        record = {"tuning": list(settled.trials), "word_tasks": self.word_tasks}
        return replace(entry, metadata=entry.metadata | record | self.as_asked([]))

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return self.source.identity(workspace, inputs, grid)

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        return self.source.build(inputs, runtime)

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        tasks = [f"{task.name}:{task.recipe.origin.title}" for task in self.evaluators]
        return {"thorough.seconds": self.seconds, "auto.tasks": tasks, **self.source.settings(workspace)}

    def _is_left(self, name: str) -> bool:
        value = self.source.model.settings.get(name)
        return effort.is_left(value)

    def _trial(
        self,
        workspace: Workspace,
        inputs: Sequence[Entry],
        source: Trained,
        point: Mapping[str, Any],
        evaluators: list[Any],
    ) -> Trial:
        source = replace(source.updated(point), shared={**source.shared, "seed": self.seed})
        unknown = [self.unknown.name, self.unknown.chosen, FIT_VERSION]
        identity = {"trial": source.identity(workspace, inputs), "judge": evaluators, "unknown": unknown}

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            found, earlier = {}, 0
            try:
                resuming = replace(
                    runtime.untracked(), checkpoint=workspace.store.checkpoint("trial", identity)
                )
                embedding = self.unknown.applied(source.build(inputs, resuming))
                earlier = embedding.provenance.get("earlier_seconds", 0)
                found = {task.name: task.measure(embedding, runtime.untracked()) for task in self.evaluators}
            except DivergedError:
                pass
            found = {task: pair for task, pair in found.items() if pair[0] is not None}
            shown = " ".join(f"{name}={spelt(value)}" for name, value in point.items())
            scores = ", ".join(f"{task} {score:.2f}" for task, (score, _) in found.items())
            progress.note(f"tuning {self.name}: {shown} gives {scores or 'no score'} on dev")
            return {
                **{"name": self.name, "about": shown, "earlier_seconds": earlier},
                "dev_scores": {task: score for task, (score, _) in found.items()},
                "margins": {task: max(margin or 1, 0.1) for task, (_, margin) in found.items()},
            }

        metadata = workspace.get("trial", identity, make).metadata
        return {
            "settings": dict(point),
            **{key: metadata[key] for key in ("dev_scores", "margins", "seconds")},
        }


def _changes(names: Sequence[str]) -> Iterator[tuple[str, float]]:
    return ((name, factor) for name in names for factor in (2, 0.5))
