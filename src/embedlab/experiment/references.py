"""Rows of a report that have no word vectors: a task's lexical baselines, and a teacher itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from embedlab.errors import EmbedlabError
from embedlab.experiment.evaluation import Recipe, unscored_result
from embedlab.experiment.scoring import Scorable, TaskRecipe
from embedlab.experiment.workspace import Workspace
from embedlab.models.teacher import Teacher
from embedlab.results.result import BASELINE_ROLE, TEACHER_ROLE
from embedlab.results.runs import Run
from embedlab.tasks.text.lexical import BASELINES

TEACHER = "teacher"
REFERENCES = (*BASELINES, TEACHER)


@dataclass(frozen=True)
class Reference(ABC):
    """A method that a task scores in the place of an embedding, to compare embeddings with."""

    role: ClassVar[str]  # as its result records it
    advice: ClassVar[str]  # what a user who wanted its vectors can do

    name: str  # of its row
    seed: int
    method: str  # one of REFERENCES

    @abstractmethod
    def scorable(self, workspace: Workspace) -> Scorable:
        """What the task is given, with its part of the score's key."""

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that shape its score, under their keys in the config."""
        return {}

    def check(self, task: TaskRecipe) -> None:
        """Refuse a task that cannot score it."""
        if not task.kind.baselines:
            raise EmbedlabError(
                f"embedding={self.method} is for text tasks, and not for task={task.spec.name}."
            )

    def lacks_vectors(self) -> EmbedlabError:
        """The error for whatever asks for its word vectors."""
        return EmbedlabError(f"{self.method} has no word vectors to combine or export: {self.advice}.")

    def evaluate(self, workspace: Workspace, task: TaskRecipe) -> Run:
        """Score the method on the task, unless the store has that score."""
        task = task.for_row({})
        task.check_data()
        self.check(task)
        return task.score(workspace, self.scorable(workspace), self.unscored(workspace, task))

    def unscored(self, workspace: Workspace, task: TaskRecipe | None = None) -> Run:
        """A run without a score, which records what is asked for."""
        settings = self.settings | (task.settings(workspace) if task else {})
        result = unscored_result(workspace, task, self.name, [self.method], self.seed, settings)
        return Run(replace(result, provenance={"role": self.role}))


@dataclass(frozen=True)
class LexicalBaseline(Reference):
    """A baseline that matches words, such as TF-IDF or BM25. The task itself runs it."""

    role = BASELINE_ROLE
    advice = "lexical=true scores an embedding together with it"

    def scorable(self, workspace: Workspace) -> Scorable:
        return Scorable(self.method, {"baseline": self.method}, lambda: self.method)

    def check(self, task: TaskRecipe) -> None:
        super().check(task)
        if self.method not in task.kind.baselines:
            raise EmbedlabError(
                f"task={task.spec.name} has the baseline {task.kind.baselines[0]}, not {self.method}."
            )


@dataclass(frozen=True)
class TeacherReference(Reference):
    """The transformer that vectors are distilled from, which shows what distilling loses."""

    role = TEACHER_ROLE
    advice = "embedding=distilled makes some from it"

    teacher: Teacher

    def scorable(self, workspace: Workspace) -> Scorable:
        identity = {"teacher": self.teacher.identity(workspace.store.digests)}
        return Scorable(self.method, identity, lambda: self.teacher)

    @property
    def settings(self) -> dict[str, Any]:
        return self.teacher.settings


Contender = Recipe | Reference
"""Whatever a task can score, and so a row of a report."""
