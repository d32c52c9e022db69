"""Scoring an embedding for a search. A judge is built without any test item, and so cannot reveal one."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from embedlab.datasets import hold_out
from embedlab.embedding import Embedding
from embedlab.errors import DivergedError
from embedlab.experiment.inputs import load_task_data
from embedlab.experiment.recipes import TaskRecipe
from embedlab.experiment.store import fingerprint
from embedlab.matrices import centred, unit_rows
from embedlab.runtime import Runtime
from embedlab.tasks.base import Task

_STAND_IN = {"units": 25, "epochs": 1, "lr": 0.008, "batch_size": 512}
_FEWEST_STEPS = 200  # on little data it takes smaller batches, and more epochs


def dev_items(recipe: TaskRecipe, data_dir: Path) -> Any:
    """Train and dev sentences, or the part of a word benchmark that is held out for searches."""
    items = load_task_data(recipe, data_dir).items
    return items._replace(test=[]) if recipe.is_tagging else hold_out.for_search(items)


def identity(recipe: TaskRecipe, items: Any) -> dict[str, Any]:
    return {"data": fingerprint(items), **recipe.part.identity()}


@dataclass(frozen=True)
class Judge:
    """With `stand_in`, the tagger is a quarter as wide and trains briefly.

    It then gets rows of unit length, since so short a training punishes long ones as a full one does not.
    """

    name: str
    task: Task
    is_tagging: bool
    stand_in: bool

    @classmethod
    def of(cls, recipe: TaskRecipe, items: Any, *, stand_in: bool) -> "Judge":
        part, stand_in = recipe.part, stand_in and recipe.is_tagging
        settings = {**part.settings, **(_small(items.train) if stand_in else {})}
        items = items._replace(test=items.dev) if recipe.is_tagging else items
        return cls(part.name, part.load()(items, **settings), recipe.is_tagging, stand_in)

    def score(self, embedding: Embedding, runtime: Runtime) -> float | None:
        try:
            return self.task.dev_score(self._as_shown(embedding), runtime)
        except DivergedError:
            return None

    def margin(self, embedding: Embedding, runtime: Runtime) -> float | None:
        """Half the width of its score's interval."""
        interval = self.task.evaluate(self._as_shown(embedding), runtime).ci95
        return (interval[1] - interval[0]) / 2 if interval else None

    def _as_shown(self, embedding: Embedding) -> Embedding:
        return (
            Embedding(embedding.words, unit_rows(centred(embedding.vectors))) if self.stand_in else embedding
        )


def _small(train: Any) -> Mapping[str, Any]:
    tokens = sum(len(sentence.words) for sentence in train)
    size = min(max(tokens // _FEWEST_STEPS, 64), _STAND_IN["batch_size"])
    return {**_STAND_IN, "batch_size": size, "epochs": min(max(round(_FEWEST_STEPS * size / tokens), 1), 4)}
