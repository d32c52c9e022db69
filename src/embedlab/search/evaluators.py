"""Scoring an embedding for a search. The task is built without any test item, and so cannot reveal one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from embedlab.effort import is_left
from embedlab.embedding import Embedding
from embedlab.errors import DivergedError, EmbedlabError
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.sources import keyed
from embedlab.experiment.workspace import Workspace
from embedlab.store.entries import fingerprint
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Proxy, Task


@dataclass(frozen=True)
class DevEvaluator:
    """By the task's dev view, or else by a `dev_score` of its class."""

    recipe: TaskRecipe
    proxy: Proxy | None = None

    @property
    def name(self) -> str:
        return self.recipe.spec.name

    @property
    def trains(self) -> bool:
        return self.recipe.kind.uses_trainer

    @cached_property
    def view(self) -> Any:
        view = self.recipe.kind.dev_view(self.recipe.data.items)
        if view is None and not self._has_dev_score:
            raise EmbedlabError(
                f"task={self.name} has no dev data, and nothing is chosen by a test score: give its class a "
                "dev_view or a dev_score."
            )
        return view

    @property
    def items(self) -> Any:
        return self.recipe.data.items if self.view is None else self.view

    def identity(self, workspace: Workspace) -> dict[str, Any]:
        used = self.recipe.used
        identity = {"data": fingerprint(self.items), **used.identity(), **workspace.flags(self.recipe.spec)}
        return identity | self.recipe.kind.key_items(self.items, used.settings, False)

    def settings(self, workspace: Workspace) -> dict[str, Any]:
        settings = keyed(workspace, f"combination.judge.{self.recipe.kind.section}", self.recipe.spec)
        return {key: value for key, value in settings.items() if not is_left(value)}  # which differ by task

    def quickest(self) -> "DevEvaluator":
        """With the task's proxy, if it has one."""
        return replace(
            self, proxy=self.recipe.kind.proxy(self.recipe.origin, self.items, self.recipe.used.settings)
        )

    def score(self, embedding: Embedding, runtime: Runtime, settings: Mapping[str, Any] = {}) -> float | None:
        return self.measure(embedding, runtime, settings, margin=False)[0]

    def measure(
        self, embedding: Embedding, runtime: Runtime, settings: Mapping[str, Any] = {}, *, margin: bool = True
    ) -> tuple[float | None, float | None]:
        """Its score, and half the width of the interval. A proxy's is doubled, for its variance."""
        task = self.recipe.build(self.items, self.proxy.settings if self.proxy else settings)
        embedding = self.proxy.prepare(embedding) if self.proxy else embedding
        try:
            if self._has_dev_score and (self.view is None or not margin):
                return task.dev_score(embedding, runtime), None
            found = task.evaluate(embedding, runtime)
        except DivergedError:
            return None, None
        return found.score, (found.ci95[1] - found.ci95[0]) / (1 if self.proxy else 2) if found.ci95 else None

    @property
    def _has_dev_score(self) -> bool:
        return self.recipe.kind.dev_score is not Task.dev_score
