"""Scoring an embedding for a search. A judge is built without any test item, and so cannot reveal one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from embedlab.datasets import benchmark_parts
from embedlab.embedding import Embedding
from embedlab.errors import DivergedError
from embedlab.experiment.inputs import load_task_data
from embedlab.experiment.recipes import TaskRecipe
from embedlab.matrices import centred, unit_rows
from embedlab.runtime import Runtime
from embedlab.store.entries import fingerprint
from embedlab.tasks.base import Task

_STAND_IN = {"units": 25, "epochs": 1, "lr": 0.008, "batch_size": 512}
_NO_STAND_IN = ("mention",)  # there it does not rank as the tagger does: scripts/stand_in.py
_FEWEST_STEPS = 200  # on little data it takes smaller batches, and more epochs


def dev_items(recipe: TaskRecipe, data_dir: Path) -> Any:
    """Train and dev sentences, or the part of a word benchmark that is held out for searches."""
    items = load_task_data(recipe, data_dir).items
    return items._replace(test=[]) if recipe.is_tagging else benchmark_parts.for_search(items)


@dataclass(frozen=True)
class DevEvaluator:
    recipe: TaskRecipe
    items: Any  # from `dev_items`
    small: Mapping[str, Any] = field(default_factory=dict)  # a stand-in's own settings

    @property
    def name(self) -> str:
        return self.recipe.part.name

    @property
    def is_tagging(self) -> bool:
        return self.recipe.is_tagging

    @cached_property
    def task(self) -> Task:
        items = self.items._replace(test=self.items.dev) if self.is_tagging else self.items
        task: Task = self.recipe.part.load()(items, **{**self.recipe.part.settings, **self.small})
        return task

    def identity(self) -> dict[str, Any]:
        return {"data": fingerprint(self.items), **self.recipe.part.identity()}

    def quickest(self) -> "DevEvaluator":
        """Of those that rank alike."""
        return self.stand_in() if self.is_tagging and self.name not in _NO_STAND_IN else self

    def stand_in(self) -> "DevEvaluator":
        """A tagger that is a quarter as wide and trains briefly.

        It gets rows of unit length, since so short a training punishes long ones as a full one does not.
        """
        return replace(self, small=_small(self.items.train))

    @property
    def times_quicker(self) -> float:
        """Than the task itself, roughly."""
        return 2.5 * float(self.recipe.part.settings["epochs"] / self.small["epochs"]) if self.small else 1.0

    def score(self, embedding: Embedding, runtime: Runtime) -> float | None:
        try:
            return self.task.dev_score(self._as_shown(embedding), runtime)
        except DivergedError:
            return None

    def measure(self, embedding: Embedding, runtime: Runtime) -> tuple[float | None, float | None]:
        """Its score, and half the width of the interval. A stand-in's is doubled, for its own luck."""
        try:
            found = self.task.evaluate(self._as_shown(embedding), runtime)
        except DivergedError:
            return None, None
        return found.score, (found.ci95[1] - found.ci95[0]) / (1 if self.small else 2) if found.ci95 else None

    def _as_shown(self, embedding: Embedding) -> Embedding:
        return Embedding(embedding.words, unit_rows(centred(embedding.vectors))) if self.small else embedding


def _small(train: Any) -> Mapping[str, Any]:
    tokens = sum(len(sentence.words) for sentence in train)
    size = min(max(tokens // _FEWEST_STEPS, 64), _STAND_IN["batch_size"])
    return {**_STAND_IN, "batch_size": size, "epochs": min(max(round(_FEWEST_STEPS * size / tokens), 1), 4)}
