"""The commands that make a job's vectors or its predictor again, for results and model cards to record."""

from dataclasses import replace

from embedlab.config.command import Command
from embedlab.config.job import Job
from embedlab.config.overrides import READING_KEYS, SAVE_KEYS, Override, quoted
from embedlab.effort import THOROUGH
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.outside import FromFile
from embedlab.experiment.predictors import can_be_kept
from embedlab.experiment.references import Contender
from embedlab.experiment.scoring import TaskRecipe
from embedlab.results.spelling import found_settings
from embedlab.search.tuning import evaluators_of
from embedlab.store.entries import Entry

_OF_OUTPUTS = {  # these say what to write or to score besides, and shape no vectors
    "export",
    "export_format",
    "export_precision",
    "export_language",
    "also",
    "floor",
    "with_sources",
    *SAVE_KEYS,
}
_NO_COMBINATION = (
    Override.of("combination", "concat"),
    Override.of("combination.centre", False),
    Override.of("combination.drop_top", 0),
    Override.of("combination.unit_length", False),
    Override.of("combination.weights", None),
)


def for_embedding(job: Job, ran: Command, recipe: Recipe, *, with_task: bool) -> Command:
    """The command for the job's embedding, from the one that `ran`, but for the file to write.

    The settings of tasks stay where they shape the vectors, or if asked `with_task`, for a task's pooling.
    """
    dropped = set(_OF_OUTPUTS)
    if not with_task:
        dropped.add("hold_out")
    source = recipe.source
    if not (with_task or evaluators_of(source) or any(corpus.tokens for corpus in source.corpora)):
        dropped |= _of_tasks(job)
    if recipe.name != "file":  # a sweep gives the path to its other rows too
        dropped.add("embedding.path")
    command = replace(ran, name="export").without(dropped)
    # A file of settings may hold what the command line has lost, and so that is undone by an override.
    return command.plus(Override.of("also", None)) if ran.files.name else command


def for_other_row(job: Job, ran: Command, recipe: Recipe, *, with_task: bool) -> Command:
    """The command for a row that the job scored beside its own: one of its sources, or random vectors."""
    chosen = [Override.of("embedding", recipe.name)]
    if ran.files.name:
        chosen += _NO_COMBINATION
    if isinstance(recipe.source, FromFile):
        chosen.append(Override.of("embedding.path", quoted(recipe.source.name)))
    elif ran.files.name:
        chosen.append(Override.of("embedding.sources", [quoted(recipe.name)]))
    rest = for_embedding(job, ran, recipe, with_task=with_task)
    rest = rest.without({"embedding", "combination"}, but=READING_KEYS)
    return replace(rest, overrides=(*chosen, *rest.overrides))


def for_predictor(ran: Command, task: TaskRecipe, row: Contender) -> list[str]:
    """The arguments of `embedlab evaluate` that save the predictor of the job's row, or of its baseline.

    There are none for the paper's tagger, since `tagger.save` would train the strong one.
    """
    kind = task.predicts
    if not (kind and can_be_kept(row, task)) or (kind == "tagger" and not task.is_strong):
        return []
    command = ran.without(_OF_OUTPUTS - {"export_precision"})
    if not isinstance(row, Recipe):
        command = command.without({"embedding", "combination", "lexical", "models"})
        command = command.plus(Override.of("embedding", row.name))
    if ran.files.name:
        command = command.plus(Override.of("also", None), Override.of("export", None))
    return command.plus(Override.of(f"{kind}.save", f"{kind}.safetensors")).arguments()


def without_search(job: Job, ran: Command, found: Entry) -> Command:
    """The command that makes the vectors which a search has `found`, from their settings alone."""
    settings = job.settings
    dropped = {*_OF_OUTPUTS, "combination", "hold_out"}
    tasks_shape_sources = settings.effort == THOROUGH or settings.task_is_corpus or job.corpus.held_out
    if not tasks_shape_sources:
        dropped |= _of_tasks(job)
    name = settings.embedding.name
    as_row = Override.of("embedding", f"{name}-auto")
    kept = (
        Override.of("embedding", name) if one == as_row else one for one in ran.without(dropped).overrides
    )
    blend = (Override.of(key, value) for key, value in found_settings(found.metadata).items())
    return Command("export", (*kept, *blend, Override.of("export", "mix.vec")), ran.files)


def _of_tasks(job: Job) -> set[str]:
    """The sections that say what is scored or searched on, and how."""
    return {"task", "auto", *job.settings.options.task_sections}
