"""Scoring an embedding for a search. The task is built without any test item, and so cannot reveal one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from embedlab.effort import ByEffort
from embedlab.embedding import Embedding
from embedlab.errors import DivergedError, EmbedlabError
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.sources import config_keys
from embedlab.experiment.workspace import Workspace
from embedlab.store.entries import fingerprint
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Proxy, Task


@dataclass(frozen=True)
class DevEvaluator:
    """Scores embeddings on a task's dev view, or else by the `dev_score` method of its class."""

    recipe: TaskRecipe
    proxy: Proxy | None = None

    @property
    def name(self) -> str:
        return self.recipe.spec.name

    @property
    def title(self) -> str:
        """The task and its data set, as a result records them."""
        return f"{self.name}:{self.recipe.origin.title}"

    @property
    def trains(self) -> bool:
        """Whether each score takes training, as that of a tagger does."""
        return self.recipe.kind.uses_trainer

    def check(self) -> Any:
        """Read the dev view now and return it, so that a task without one costs no training."""
        return self.view

    @cached_property
    def view(self) -> Any:
        """The task's dev view, or None if it has a `dev_score` instead. A task with neither is refused."""
        view = self.recipe.kind.dev_view(self.recipe.data.items)
        if view is None and not self._has_dev_score:
            raise EmbedlabError(
                f"task={self.name} has no dev data, and nothing is chosen by a test score: give its class a "
                "dev_view or a dev_score."
            )
        return view

    @property
    def items(self) -> Any:
        """The items that the task is built with."""
        return self.recipe.data.items if self.view is None else self.view

    def identity(self, workspace: Workspace) -> dict[str, Any]:
        """The task's part in the store key of whatever is chosen by it."""
        used = self.recipe.used
        identity = {"data": fingerprint(self.items), **used.identity(), **workspace.flags(self.recipe.spec)}
        return identity | self.recipe.kind.key_items(self.items, used.settings, False)

    def settings(self, workspace: Workspace) -> dict[str, Any]:
        """The task's settings for a result, without those that are left to `effort`, which differ by task."""
        settings = config_keys(workspace, f"combination.judge.{self.recipe.kind.section}", self.recipe.spec)
        return {key: value for key, value in settings.items() if not isinstance(value, ByEffort)}

    def quickest(self) -> "DevEvaluator":
        """An evaluator that uses the task's proxy, if it has one."""
        proxy = self.recipe.kind.proxy(self.recipe.origin, self.items, self.recipe.used.settings)
        return replace(self, proxy=proxy)

    def score(self, embedding: Embedding, runtime: Runtime, settings: Mapping[str, Any] = {}) -> float | None:
        """The embedding's dev score, with `settings` over the task's own. None if training diverged."""
        return self.measure(embedding, runtime, settings, margin=False)[0]

    def measure(
        self, embedding: Embedding, runtime: Runtime, settings: Mapping[str, Any] = {}, *, margin: bool = True
    ) -> tuple[float | None, float | None]:
        """The dev score and its margin of error, which is half the width of its interval."""
        task = self.recipe.build(self.items, self.proxy.settings if self.proxy else settings)
        embedding = self.proxy.prepare(embedding) if self.proxy else embedding
        try:
            if self._has_dev_score and (self.view is None or not margin):
                return task.dev_score(embedding, runtime), None
            found = task.evaluate(embedding, runtime)
        except DivergedError:
            return None, None
        if not found.ci95:
            return found.score, None
        width = found.ci95[1] - found.ci95[0]
        return found.score, width if self.proxy else width / 2  # a proxy's is doubled, for its variance

    @property
    def _has_dev_score(self) -> bool:
        return self.recipe.kind.dev_score is not Task.dev_score
