"""The tagger that gave a score, as one that needs no store."""

from collections.abc import Sequence
from pathlib import Path

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.experiment.scoring import TaskRecipe
from embedlab.inference.tagging.tagger import Tagger
from embedlab.results.runs import Run
from embedlab.system import guard
from embedlab.system.files import COMPRESSORS
from embedlab.tasks.tagging.task import WordTagging
from embedlab.tasks.tagging.weights import WEIGHTS, read_network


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


def scored_tagger(run: Run, task: TaskRecipe, embedding: Embedding) -> Tagger:
    """The tagger that gave the run its score, from the weights in the store."""
    assert run.score
    return Tagger(embedding, read_network(run.score / WEIGHTS), tagging_of(task).spans)


def score_of_file(path: Path, task: TaskRecipe) -> float:
    """The test score of a saved tagger, in points."""
    from embedlab.tasks.tagging.metrics import metric_for

    test = task.data.items.test
    predicted = Tagger.load(path).tag(sentence.words for sentence in test)
    metric = metric_for(spans=tagging_of(task).spans)
    metric.update(predicted, [sentence.tags for sentence in test])
    return 100 * float(metric.compute())
