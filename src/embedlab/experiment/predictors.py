"""The predictor that gave a run its score, for the commands and the Python API to use or to save."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.exported import scores_of
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.taggers import scored_tagger
from embedlab.experiment.workspace import Workspace
from embedlab.export.card import History
from embedlab.export.model_file import write_tagger
from embedlab.export.precision import FLOAT32
from embedlab.inference.tagging.tagger import Tagger
from embedlab.results.runs import Run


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
        return scored_tagger(self.run, self.task, self.recipe.unknown.scored(self.workspace, vectors))

    def save(
        self, path: Path, scoring: Mapping[str, Any], command: Sequence[str] = (), precision: str = FLOAT32
    ) -> None:
        """Write it to one file, with its score, the settings of `scoring` and the `command` that made it."""
        vectors = self.recipe.source.entry(self.workspace)
        scores = scores_of([self.run.result], vectors, self.recipe.unknown)
        write_tagger(self.open(), path, History.shareable(scores, command, scoring), precision)
