"""The tagger that gave a score, as one that needs no store."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.experiment.scoring import TaskRecipe
from embedlab.results.runs import Run
from embedlab.system import guard
from embedlab.system.files import COMPRESSORS
from embedlab.tasks.tagging.task import WEIGHTS, WordTagging

if TYPE_CHECKING:
    from embedlab.tasks.tagging.saved import Tagger


def tagging_of(task: TaskRecipe | None) -> type[WordTagging]:
    if not (task and issubclass(task.kind, WordTagging)):
        subject = f"task={task.part.name} has" if task else "This command trains"
        raise EmbedlabError(
            f"{subject} no tagger: choose pos, chunk, ner or mention, for `tag` or `evaluate`."
        )
    return task.kind


def check_path(path: Path, task: TaskRecipe | None, inputs: Sequence[guard.Input]) -> None:
    tagging_of(task)
    if path.suffix.lower() in COMPRESSORS:
        raise EmbedlabError(
            f"A tagger's file cannot be compressed, as {path} would be: export_precision shrinks it."
        )
    guard.check([guard.Target(path, "tagger.save", named=True)], inputs)


def scored_tagger(run: Run, task: TaskRecipe, embedding: Embedding) -> "Tagger":
    from embedlab.tasks.tagging.network import Network
    from embedlab.tasks.tagging.saved import Tagger

    assert run.score
    return Tagger(embedding, Network.read(run.score / WEIGHTS), tagging_of(task).spans)


def score_of_file(path: Path, task: TaskRecipe) -> float:
    """The test score of a saved tagger, in points."""
    from embedlab.tasks.tagging.metrics import SpanF1, WordAccuracy
    from embedlab.tasks.tagging.saved import Tagger

    test, metric = task.data.items.test, SpanF1() if tagging_of(task).spans else WordAccuracy()
    metric.update(
        Tagger.load(path).tag(sentence.words for sentence in test), [sentence.tags for sentence in test]
    )
    return 100 * float(metric.compute())
