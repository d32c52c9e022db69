"""What Hydra runs: one job of each command."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

from embedlab.cli import logged, sweep, tagging
from embedlab.cli.context import Context
from embedlab.cli.export import arguments, export_vectors
from embedlab.config.inputs import inputs
from embedlab.config.job import Job
from embedlab.config.options import UNCHOSEN
from embedlab.effort import CLASSIC
from embedlab.errors import EmbedlabError
from embedlab.experiment import tracking
from embedlab.experiment.describe import describe_embedding
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.health import below_random
from embedlab.experiment.outside import FromFile
from embedlab.experiment.references import Lexical, Reference, TeacherReference
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.taggers import scored_tagger, tagging_of
from embedlab.experiment.workspace import Workspace
from embedlab.formats.paths import check_writable
from embedlab.report import terminal
from embedlab.results import job_files
from embedlab.results.job_files import RANDOM_BASELINE, RESULT, SOURCE, TRAINED
from embedlab.results.runs import Run
from embedlab.results.spelling import name_of
from embedlab.search.auto import Searched
from embedlab.search.evaluators import DevEvaluator
from embedlab.store.entries import Entry
from embedlab.system import guard, progress
from embedlab.system.files import expand, plain_suffix

_diverged: dict[str, str] = {}  # so that the later jobs of a sweep do not train it again


def train(job: Job, context: Context) -> None:
    entry = _build(job, context, job.trained(job["model"]))
    if not job["export"]:
        print(f"The vectors are in the store ({entry.folder}). Add export=my.vec for a file of them.")


def export(job: Job, context: Context) -> None:
    recipe = job.embedding()
    if not (job["export"] or isinstance(recipe.source, Searched)):
        raise EmbedlabError("Say where the vectors are to go, as in export=my.vec.")
    task = None
    if UNCHOSEN not in job["task"]:
        with (
            nullcontext() if job.export_overrides else suppress(EmbedlabError)
        ):  # a task without data is ignored
            task = job.task()
    _build(job, context, recipe, task)


def evaluate(job: Job, context: Context) -> float | None:
    """Returns the dev score, if there is a sweeper to take it."""
    recipe = job.embedding()
    try:
        task = job.task()
    except EmbedlabError:
        _mark_cell(job, context, recipe, job.task(needs_data=False))
        raise
    _mark_cell(job, context, recipe, task)
    with _tracked(job, context, recipe, task) as (workspace, tracker, recipe):
        evaluator = DevEvaluator(task)
        _ = context.has_sweeper and evaluator.view  # a task without one is refused before any training
        run = recipe.evaluate(workspace, task)
        for file in run.files:
            job_files.write(context.folder / file.name, file.read_bytes())
        _record(run, context, recipe, RESULT)
        if (
            "hold_out" in run.result.settings and not task.hold_out
        ):  # what is compared with it gets the same items
            task = replace(task, hold_out=True)
        _against_random(job, context, recipe, task, run)
        tracker.summary(logged.numbers(run.result))
        if context.in_sweep:
            progress.note(terminal.one_line(run.result))
        else:
            terminal.print_result(run.result)
            print(f"The result is in {context.folder / RESULT}")
        logs_vectors = tracker.takes_vectors and not isinstance(recipe.source, Reference)
        if job["export"] or logs_vectors or isinstance(recipe.source, Searched):
            export_vectors(job, context, recipe, tracker, task)
        tagging.save(job, context, recipe, task, run)
    if context.in_sweep:
        _score_sources(job, context, recipe, task, run)
        _score_references(job, context, recipe, task)
    if not context.has_sweeper:
        return None
    score: float | None = run.result.details.get("dev_score")
    return (
        evaluator.score(
            job.unknown.scored(job.workspace, recipe.source.entry(job.workspace)), job.workspace.runtime
        )
        if score is None
        else score
    )


def tag(job: Job, context: Context) -> None:
    reading = tagging.reading_of(job, context)
    if path := job.path(job["tagger"]["load"]):
        from embedlab.inference.tagging.tagger import Tagger

        tagger = Tagger.load(path)
    else:
        tagging_of(job.task(needs_data=False))
        task = job.task()
        with _tracked(job, context, job.embedding(), task, exports=False) as (workspace, _, recipe):
            run = recipe.evaluate(workspace, task)
        progress.note(terminal.one_line(run.result))
        tagging.save(job, context, recipe, task, run)
        tagger = scored_tagger(
            run, task, job.unknown.scored(job.workspace, recipe.source.entry(job.workspace))
        )
    if reading:
        tagging.write_tags(job, context, tagger, reading)


def parse(job: Job, context: Context) -> None:
    text, parser = job.text(), job.workspace.parser
    if not (text.path and job["export"]):
        raise EmbedlabError("Give the text and the file to write, as in corpus.path=my.txt export=my.conllu.")
    if len(text.paths) > 1:
        raise EmbedlabError("`parse` takes one corpus.path: parse each, and give the list of their parses.")
    if not plain_suffix(path := expand(job["export"])).startswith(".conll"):
        raise EmbedlabError(
            f"A parse is CoNLL-U: end export={path} in .conllu, or in .conllu.gz to compress it."
        )
    check_writable(path, inputs(job.values, context.base))
    (reading := text.readings()[0]).announce(text.title)
    said = "holds" if parser.parse(reading, path) else "already holds"
    guard.note_export(path, inputs(job.values, context.base))
    print(f"{path} {said} the parse, model-labelled by {parser.check()}. Give it as corpus.path.")


def _build(job: Job, context: Context, recipe: Recipe, task: TaskRecipe | None = None) -> Entry:
    with _tracked(job, context, recipe) as (workspace, tracker, recipe):
        if not (entry := recipe.source.entry(workspace)).built:  # or it has been described just now
            progress.note(f"From the store: {describe_embedding(entry.metadata)}")
        _record(recipe.unscored(workspace, None, entry), context, recipe, TRAINED)
        tracker.summary({key: value for key, value in entry.metadata.items() if type(value) in (int, float)})
        export_vectors(job, context, recipe, tracker, task)
    return entry


def _against_random(job: Job, context: Context, recipe: Recipe, task: TaskRecipe, run: Run) -> None:
    """The random baseline is made of the corpus's words. Under effort=classic, only a sweep scores it."""
    wanted = job["floor"] and (context.in_sweep or recipe.effort != CLASSIC)
    if not (wanted and recipe.source.corpora):
        return
    baseline = (random := job.trained()).evaluate(job.workspace, task)
    if context.in_sweep:
        _record(baseline, context, random, RANDOM_BASELINE)
    if run.result.sources != baseline.result.sources:
        for warning in below_random(name_of(run.result), run.result, baseline.result):
            progress.warn(warning)
            run.result.warnings.append(warning)
            _record(run, context, recipe, RESULT)


def _score_sources(job: Job, context: Context, recipe: Recipe, task: TaskRecipe, run: Run) -> None:
    if job["with_sources"] and "sources" in run.result.provenance:
        for place, source in enumerate(recipe.source.members, 1):
            other = job.recipe("file" if isinstance(source, FromFile) else source.name, source)
            _record(other.evaluate(job.workspace, task), context, other, SOURCE.format(place))


def _score_references(job: Job, context: Context, recipe: Recipe, task: TaskRecipe) -> None:
    if job["floor"] and task.kind.baselines and not isinstance(recipe.source, Reference):
        references: list[Reference] = [
            Lexical(task.kind.baselines[0]),
            *map(TeacherReference, recipe.source.teachers[:1]),
        ]
        for source, name in zip(references, job_files.REFERENCES, strict=False):
            other = job.recipe(source.name, source)
            _record(other.evaluate(job.workspace, task), context, other, name)


@contextmanager
def _tracked(
    job: Job, context: Context, recipe: Recipe, task: TaskRecipe | None = None, *, exports: bool = True
) -> Iterator[tuple[Workspace, tracking.Tracker, Recipe]]:
    """Inputs are read before there is a run to leave behind, and the recipe comes back settled."""
    workspace = job.workspace
    if job.values.get("also"):
        raise EmbedlabError("also adds rows to `embedlab study`: here, write -m embedding=a,b.")
    if exports and job.export:
        job.export.check(inputs(job.values, context.base))
    tagging.check_saving(job, context, task)
    job.check(recipe.source.corpora[:1])
    if job.values.get("lexical") and task and not task.kind.baselines:
        progress.warn(f"lexical=true does nothing for task={task.spec.name}, which is no text task.")
    is_only_scored = (
        isinstance(recipe.source, Reference) and context.command == "evaluate" and not job["export"]
    )
    for member in () if is_only_scored else recipe.source.members:
        if member.corpora:
            member.corpora[0].entry(workspace)
        else:
            member.entry(workspace)
    _ = task and task.data  # a fault in it must cost no search
    recipe = recipe.settled(workspace)
    flat = logged.keys(job.values, recipe.unscored(workspace, task).result)
    name = "-".join(filter(None, [flat["name"], flat.get("task"), f"seed{recipe.seed}"]))
    config = {**flat, "settings": job.values}
    tracker = job.logger.build(
        tracking.TrackedJob(name, context.command, context.launch, context.folder, config)
    )
    failed = True
    try:
        yield (
            replace(
                workspace, runtime=replace(workspace.runtime, on_point=tracker.point), diverged=_diverged
            ),
            tracker,
            recipe,
        )
        failed = False
    finally:
        tracker.close(failed=failed)


def _record(run: Run, context: Context, recipe: Recipe, name: str) -> None:
    is_the_jobs = name in (RESULT, TRAINED)
    export = arguments(context, recipe, is_the_jobs=is_the_jobs, with_task="pooling" in run.result.details)
    overrides = context.overrides * is_the_jobs
    result = replace(run.result, sweep=context.launch, overrides=overrides, export=export)
    replace(run, result=result).write(context.folder / name)


def _mark_cell(job: Job, context: Context, recipe: Recipe, task: TaskRecipe) -> None:
    if context.in_sweep:
        asked = recipe.unscored(job.workspace, task).result
        sweep.record_start(context, replace(asked, details={"failed": True}, key=str(context.folder)))
