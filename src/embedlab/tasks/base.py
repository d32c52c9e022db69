"""What a task is, and what it gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from embedlab.embedding import Embedding
from embedlab.runtime import Runtime
from embedlab.tasks.outcomes import Outcomes


@dataclass(frozen=True)
class Score:
    """`score` is in points, at most 100. Where there is none, `details["reason"]` says why."""

    metric: str
    score: float | None
    ci95: tuple[float, float] | None
    coverage: float
    details: dict[str, Any]
    outcomes: Outcomes | None = None  # without them, the score cannot be tested against another
    files: dict[str, str] = field(default_factory=dict)  # name -> text, for the job's folder


class Task(ABC):
    """Takes its data, and the `settings` of its file under conf/task."""

    version: ClassVar[int] = 1  # raise it with any change to what the same settings give
    section: ClassVar[str] = "task"  # of the config, where its settings stand

    @abstractmethod
    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score: ...
