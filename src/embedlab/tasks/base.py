"""What a task is, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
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
    kept: dict[str, bytes] = field(default_factory=dict)  # files that only the store gets


class Task(ABC):
    """Takes its data, and the `settings` of its file under conf/task."""

    version: ClassVar[int] = 1  # raise it with any change to what the same settings give
    key_defaults: ClassVar[
        Mapping[str, Any]
    ] = {}  # settings that leave the store's key alone at these values
    section: ClassVar[str] = "task"  # of the config, where its settings stand

    @abstractmethod
    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score: ...

    def dev_score(self, embedding: Embedding, runtime: Runtime) -> float | None:
        """For a search. A task that has no dev items of its own is given those that it may use."""
        return self.evaluate(embedding, runtime).score


def side_by_side(embedding: Embedding, words: Sequence[str]) -> str:
    """For a result without a score, whose cause is often a prefix, a suffix or another language."""
    missing = (word for word, row in zip(words, embedding.rows(words, fold=True), strict=True) if row < 0)
    ours, theirs = (
        ", ".join(repr(word[:40]) for word in own[:3]) for own in (embedding.words, [*dict.fromkeys(missing)])
    )
    return f"; it has words like {ours}, and lacks {theirs}" if theirs else ""
