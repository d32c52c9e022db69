"""The predictor that gave a run its score, for the commands and the Python API to use or to save."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from embedlab.errors import EmbedlabError
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.exported import scores_of
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.workspace import Workspace
from embedlab.export.card import History
from embedlab.export.model_file import write_tagger
from embedlab.export.precision import FLOAT32
from embedlab.inference.tagging.tagger import Tagger
from embedlab.results.runs import Run
from embedlab.system import guard
from embedlab.system.files import COMPRESSORS
from embedlab.tasks.tagging.task import WordTagging
from embedlab.tasks.tagging.weights import WEIGHTS, read_network


@dataclass(frozen=True)
class ScoredPredictor:
    """What the `task` fitted on the embedding of the `recipe`, in that `run`."""

    workspace: Workspace
    recipe: Recipe
    task: TaskRecipe
    run: Run

    def open(self) -> Tagger:
        """The predictor, from the store."""
        vectors = self.recipe.source.entry(self.workspace)
        assert self.run.score
        network = read_network(self.run.score / WEIGHTS)
        return Tagger(
            self.recipe.unknown.scored(self.workspace, vectors), network, tagging_of(self.task).spans
        )

    def save(
        self, path: Path, scoring: Mapping[str, Any], command: Sequence[str] = (), precision: str = FLOAT32
    ) -> None:
        """Write it to one file, with its score, the settings of `scoring` and the `command` that made it."""
        vectors = self.recipe.source.entry(self.workspace)
        scores = scores_of([self.run.result], vectors, self.recipe.unknown)
        write_tagger(self.open(), path, History.shareable(scores, command, scoring), precision)


def tagging_of(task: TaskRecipe | None) -> type[WordTagging]:
    """The class of a tagging task. Any other task, or none, is refused."""
    if not (task and issubclass(task.kind, WordTagging)):
        subject = f"task={task.spec.name} has" if task else "This command trains"
        raise EmbedlabError(
            f"{subject} no tagger: choose pos, chunk, ner or mention, for `tag` or `evaluate`."
        )
    return task.kind


def check_path(path: Path, task: TaskRecipe | None, inputs: Sequence[guard.Input]) -> None:
    """Refuse a `tagger.save` that could not be written, before any training."""
    tagging_of(task)
    if path.suffix.lower() in COMPRESSORS:
        raise EmbedlabError(
            f"A tagger's file cannot be compressed, as {path} would be: export_precision shrinks it."
        )
    guard.check([guard.Target(path, "tagger.save", named=True)], inputs)


def score_of_file(path: Path, task: TaskRecipe) -> float:
    """The test score of a saved tagger, in points."""
    from embedlab.tasks.tagging.metrics import metric_for

    test = task.data.items.test
    predicted = Tagger.load(path).tag(sentence.words for sentence in test)
    metric = metric_for(spans=tagging_of(task).spans)
    metric.update(predicted, [sentence.tags for sentence in test])
    return 100 * float(metric.compute())
