"""Rows to compare with on text tasks, which have no word vectors: lexical baselines, and a teacher itself."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.experiment.scoring import Scorable, TaskRecipe
from embedlab.experiment.sources import NO_GRID, Grid, Source
from embedlab.experiment.workspace import Workspace
from embedlab.models.teacher import Teacher
from embedlab.results.result import BASELINE, CEILING
from embedlab.store.entries import Entry
from embedlab.system.runtime import Runtime
from embedlab.tasks.text.lexical import BASELINES

TEACHER = "teacher"
REFERENCES = (*BASELINES, TEACHER)


class Reference(Source):
    role: ClassVar[str]
    instead: ClassVar[str]  # what a user who wanted its vectors can do

    @abstractmethod
    def subject(self) -> Any:
        """What a task is given."""

    def check(self, task: TaskRecipe) -> None:
        if not task.kind.baselines:
            raise EmbedlabError(
                f"embedding={self.name} is for text tasks, and not for task={task.spec.name}."
            )

    def scorable(self, workspace: Workspace) -> Scorable:
        return Scorable(self.name, self.identity(workspace, []), self.subject)

    def inputs(self, workspace: Workspace) -> list[Entry]:
        raise EmbedlabError(f"{self.name} has no word vectors to combine or export: {self.instead}.")

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        raise NotImplementedError


@dataclass(frozen=True)
class Lexical(Reference):
    baseline: str

    role, instead = BASELINE, "lexical=true scores an embedding together with it"
    name = property(lambda self: self.baseline)

    def subject(self) -> str:
        return self.baseline

    def check(self, task: TaskRecipe) -> None:
        super().check(task)
        if self.name not in task.kind.baselines:
            raise EmbedlabError(
                f"task={task.spec.name} has the baseline {task.kind.baselines[0]}, not {self.name}."
            )

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return {"baseline": self.name}


@dataclass(frozen=True)
class TeacherReference(Reference):
    teacher: Teacher

    role, instead = CEILING, "embedding=distilled makes some from it"
    name = property(lambda self: TEACHER)

    def subject(self) -> Teacher:
        return self.teacher

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return {"teacher": self.teacher.identity(workspace.store.digests)}

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        return self.teacher.settings
