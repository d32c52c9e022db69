"""Rows of a report that have no word vectors: a task's baselines, and a teacher itself."""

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
from embedlab.tasks.families import BASELINES, CRF

TEACHER = "teacher"
REFERENCES = (*BASELINES, TEACHER)


@dataclass(frozen=True)
class Reference(ABC):
    """A method that a task scores in the place of an embedding, to compare embeddings with."""

    role: ClassVar[str]  # as its result records it

    name: str  # of its row
    seed: int
    method: str  # one of REFERENCES

    @abstractmethod
    def scorable(self, workspace: Workspace) -> Scorable:
        """What the task is given, with its part of the score's key."""

    @property
    @abstractmethod
    def advice(self) -> str:
        """What a user who wanted its vectors can do."""

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that shape its score, under their keys in the config."""
        return {}

    @abstractmethod
    def check(self, task: TaskRecipe) -> None:
        """Refuse a task that cannot score it."""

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
    """A baseline that goes by the spelling of words: TF-IDF, BM25 or a CRF. The task itself runs it."""

    role = BASELINE_ROLE

    @property
    def advice(self) -> str:
        if self.method == CRF:
            return "it is only there to compare a tagger with"
        return "lexical=true scores an embedding together with it"

    def scorable(self, workspace: Workspace) -> Scorable:
        return Scorable(self.method, {"baseline": self.method}, lambda: self.method)

    def check(self, task: TaskRecipe) -> None:
        own = task.kind.baselines
        if not own:
            kind = "tagging" if self.method == CRF else "text"
            raise EmbedlabError(
                f"embedding={self.method} is for {kind} tasks, and not for task={task.spec.name}."
            )
        if self.method not in own:
            raise EmbedlabError(f"task={task.spec.name} has the baseline {own[0]}, not {self.method}.")


@dataclass(frozen=True)
class TeacherReference(Reference):
    """The transformer that vectors are distilled from, which shows what distilling loses."""

    role = TEACHER_ROLE

    teacher: Teacher

    @property
    def advice(self) -> str:
        return "embedding=distilled makes some from it"

    def check(self, task: TaskRecipe) -> None:
        if not task.kind.scores_texts:
            raise EmbedlabError(
                f"embedding={self.method} is for text tasks, and not for task={task.spec.name}."
            )

    def scorable(self, workspace: Workspace) -> Scorable:
        identity = {"teacher": self.teacher.identity(workspace.store.digests)}
        return Scorable(self.method, identity, lambda: self.teacher)

    @property
    def settings(self) -> dict[str, Any]:
        return self.teacher.settings


Contender = Recipe | Reference
"""Whatever a task can score, and so a row of a report."""
