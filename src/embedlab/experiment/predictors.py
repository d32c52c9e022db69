"""A task's predictor, for the commands and the Python API to use or to save."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from embedlab.errors import EmbedlabError
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.references import Contender, LexicalBaseline
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.workspace import Workspace
from embedlab.export.card import History, Scored
from embedlab.export.model_file import as_saved, write_predictor
from embedlab.export.precision import FLOAT32, INT8
from embedlab.inference.predictor import Predictor
from embedlab.results.runs import Run
from embedlab.system import guard
from embedlab.system.files import COMPRESSORS
from embedlab.tasks.shipping import PRECISION

_TASKS = {"tagger": "pos, chunk, ner or mention", "classifier": "task=classify", "index": "task=retrieval"}


@dataclass(frozen=True)
class Fitted:
    """What the `task` fitted on the `row`, as it was scored in that `run`.

    Only a search index can do without a run, as it must where there are no judgements.
    """

    workspace: Workspace
    row: Contender
    task: TaskRecipe
    run: Run | None

    def __post_init__(self) -> None:
        if self.run and self.run.result.score is None and not self.run.files:
            raise EmbedlabError(
                f"There is no {self.task.predicts}, since {self.run.result.details['reason']}."
            )

    @property
    def precision(self) -> str:
        """That of its file. Without dev data to choose one, it is int8 unless the user has named another."""
        if self.run:
            return str(self.run.result.details.get(PRECISION, FLOAT32))
        return str(self.task.spec.settings.get(PRECISION) or INT8)

    def open(self) -> Predictor:
        """The predictor as its file would give it."""
        return as_saved(self._unrounded, self.precision)

    def save(self, path: Path, scoring: Mapping[str, Any], command: Sequence[str] = ()) -> None:
        """Write it to one file, with its score, the settings of `scoring` and the `command` that made it."""
        scores = []
        if self.run and (result := self.run.result).score is not None:
            scores.append(Scored(result.task, result.dataset, result.metric, result.score))
        write_predictor(self._unrounded, path, History.shareable(scores, command, scoring), self.precision)

    @cached_property
    def _unrounded(self) -> Predictor:
        row = self.row
        if isinstance(row, Recipe):
            task = self.task.for_row(row.on_texts)
            subject = row.unknown.scored(self.workspace, row.source.entry(self.workspace))
        else:
            task = self.task.for_row({})
            subject = row.scorable(self.workspace).open()
        details, kept = (self.run.result.details, self.run.score) if self.run else ({}, None)
        return task.build(task.data.items).predictor(subject, details, kept)


def can_be_kept(row: Contender, task: TaskRecipe) -> bool:
    """Whether the row's predictor can be saved. That of a teacher or of the CRF cannot."""
    return isinstance(row, Recipe) or (isinstance(row, LexicalBaseline) and task.kind.scores_texts)


def check_predicts(kind: str, task: TaskRecipe | None, row: Contender | None = None) -> None:
    """Refuse a task that fits no predictor of that kind, or a row of which none can be kept."""
    if not (task and task.predicts == kind):
        subject = f"task={task.spec.name} has" if task else "This command trains"
        raise EmbedlabError(f"{subject} no {kind}: choose {_TASKS[kind]}, for `evaluate` or `study`.")
    if row and not can_be_kept(row, task):
        raise EmbedlabError(f"{row.name} is only there to compare with, and its {kind} cannot be kept.")


def check_path(kind: str, path: Path, inputs: Sequence[guard.Input]) -> None:
    """Refuse a file that the predictor could not be saved to, before any training."""
    if path.suffix.lower() in COMPRESSORS:
        raise EmbedlabError(
            f"The {kind}'s file cannot be compressed, as {path} would be: export_precision shrinks it."
        )
    guard.check([guard.Target(path, f"{kind}.save", named=True)], inputs)
