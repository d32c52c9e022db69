"""What Hydra runs: one job of each command that makes or scores vectors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from embedlab.cli import export_commands, logged, saving, sweep
from embedlab.cli.context import Context
from embedlab.cli.export import export_vectors
from embedlab.config.job import Job
from embedlab.effort import CLASSIC
from embedlab.errors import EmbedlabError
from embedlab.experiment.baselines import baselines_for
from embedlab.experiment.describe import describe_embedding
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.health import below_random
from embedlab.experiment.outside import FromFile
from embedlab.experiment.predictors import Fitted
from embedlab.experiment.references import Contender, Reference
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.tracking import Tracker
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
from embedlab.system.files import plain_suffix

_diverged: dict[str, str] = {}  # so that the later jobs of a sweep do not train such a model again


def train(job: Job, context: Context) -> None:
    entry = _build(job, context, job.model())
    if not job.export:
        print(f"The vectors are in the store ({entry.folder}). Add export=my.vec for a file of them.")


def export(job: Job, context: Context) -> None:
    recipe = job.embedding()
    if not (job.export or isinstance(recipe.source, Searched)):
        raise EmbedlabError("Say where the vectors are to go, as in export=my.vec.")
    try:
        task = job.task() if job.settings.chosen_task else None
    except EmbedlabError:
        if job.settings.export.format_overrides():  # then the task is there to score the file
            raise
        task = None
    _build(job, context, recipe, task)


def evaluate(job: Job, context: Context) -> float | None:
    """Score one row on one task. Returns the dev score, if there is a sweeper to take it."""
    row = job.contender()
    _mark_cell(job, context, row, job.task(needs_data=False))
    task = job.task()
    _mark_cell(job, context, row, task)
    saving.check(job, context.command.name, task, row)
    if isinstance(row, Reference):
        run = _evaluate_reference(job, context, row, task)
    else:
        run = _evaluate_embedding(job, context, row, task)
    if not context.has_sweeper:
        return None
    score: float | None = run.result.details.get("dev_score")
    if score is None and isinstance(row, Recipe):
        embedding = job.unknown.scored(job.workspace, row.source.entry(job.workspace))
        return DevEvaluator(task).score(embedding, job.workspace.runtime)
    return score


def fit(job: Job, context: Context, row: Contender, task: TaskRecipe) -> Fitted:
    """Fit the task's predictor for a command that uses it, and score it if the task has test items."""
    job.check(tasks=[task])
    has_test_items = bool(task.data.items.test)
    if isinstance(row, Recipe):
        row = _prepared(job, row, None)
    else:
        row.check(task)
    if not has_test_items:
        return Fitted(job.workspace, row, task, None)
    with _tracked(job, context, row, task) as (workspace, _):
        run = row.evaluate(workspace, task)
    progress.note(terminal.one_line(run.result))
    _compare_with_crf(job, row, task, run, progress.note)
    return Fitted(job.workspace, row, task, run)


def parse(job: Job, context: Context) -> None:
    text = job.corpus
    path = job.settings.export.path
    if not (text.path and path):
        raise EmbedlabError("Give the text and the file to write, as in corpus.path=my.txt export=my.conllu.")
    if len(text.paths) > 1:
        raise EmbedlabError("`parse` takes one corpus.path: parse each, and give the list of their parses.")
    if not plain_suffix(path).startswith(".conll"):
        raise EmbedlabError(
            f"A parse is CoNLL-U: end export={path} in .conllu, or in .conllu.gz to compress it."
        )
    check_writable(path, job.settings.inputs)
    (reading,) = text.readings()
    reading.announce(text.title)
    parser = job.workspace.parser
    said = "holds" if parser.parse(reading, path) else "already holds"
    guard.note_export(path, job.settings.inputs)
    print(f"{path} {said} the parse, model-labelled by {parser.check()}. Give it as corpus.path.")


def _build(job: Job, context: Context, recipe: Recipe, task: TaskRecipe | None = None) -> Entry:
    """Build the embedding and export it. The `task`, if any, is for scoring the export."""
    if job.export:
        job.export.check(job.settings.inputs)
    saving.check(job, context.command.name, None)
    if task:
        job.check(tasks=[task])
    recipe = _prepared(job, recipe, None)
    with _tracked(job, context, recipe, None) as (workspace, tracker):
        entry = recipe.source.entry(workspace)
        if not entry.built:  # or it has been described just now
            progress.note(f"From the store: {describe_embedding(entry.metadata)}")
        _record(job, context, recipe, None, recipe.unscored(workspace, None, entry), TRAINED)
        tracker.summary({key: value for key, value in entry.metadata.items() if type(value) in (int, float)})
        export_vectors(job, context, recipe, tracker, task)
    return entry


def _evaluate_reference(job: Job, context: Context, reference: Reference, task: TaskRecipe) -> Run:
    if job.export:
        raise reference.lacks_vectors()
    _check(job, None, task)
    task.check_data()
    with _tracked(job, context, reference, task) as (workspace, tracker):
        run = _score(job, context, workspace, reference, task)
        _announce(context, tracker, run)
    _save(job, context, reference, task, run)
    return run


def _evaluate_embedding(job: Job, context: Context, recipe: Recipe, task: TaskRecipe) -> Run:
    """Score the embedding, and in a sweep also its sources and the baselines. Write what is asked for."""
    if job.export:
        job.export.check(job.settings.inputs)
    recipe = _prepared(job, recipe, task)
    with _tracked(job, context, recipe, task) as (workspace, tracker):
        run = _score(job, context, workspace, recipe, task)
        if "hold_out" in run.result.settings and not task.hold_out:
            task = replace(task, hold_out=True)  # so that what is compared with it gets the same items
        baselines = baselines_for([recipe], task, job.random_baseline) if job.settings.floor else None
        if baselines and baselines.random and (context.in_sweep or recipe.effort != CLASSIC):
            _compare_with_random(job, context, recipe, task, run, baselines.random)
        _announce(context, tracker, run)
        if job.export or tracker.takes_vectors or isinstance(recipe.source, Searched):
            export_vectors(job, context, recipe, tracker, task)
    if context.in_sweep:
        others: dict[str, Contender] = {}
        if job.settings.with_sources and "sources" in run.result.provenance:
            for place, source in enumerate(recipe.source.members, 1):
                name = "file" if isinstance(source, FromFile) else source.name
                others[SOURCE.format(place)] = job.recipe(name, source)
        if baselines:
            others.update(zip(job_files.REFERENCES, baselines.references, strict=False))
        for file, other in others.items():
            _record(job, context, other, task, other.evaluate(job.workspace, task), file)
    else:
        _compare_with_crf(job, recipe, task, run, print)
    _save(job, context, recipe, task, run)
    return run


def _save(job: Job, context: Context, row: Contender, task: TaskRecipe, run: Run) -> None:
    if job.settings.saves:
        fitted = Fitted(job.workspace, row, task, run)
        saving.save(job, context, fitted, progress.note if context.in_sweep else print)


def _score(job: Job, context: Context, workspace: Workspace, row: Contender, task: TaskRecipe) -> Run:
    """Score the job's own row, and write its result and the task's files into the job's folder."""
    if context.has_sweeper:
        DevEvaluator(task).check()
    run = row.evaluate(workspace, task)
    for file in run.files:
        job_files.write(context.folder / file.name, file.read_bytes())
    _record(job, context, row, task, run, RESULT)
    return run


def _announce(context: Context, tracker: Tracker, run: Run) -> None:
    """Give the job's score to the tracker and to the user."""
    tracker.summary(logged.numbers(run.result))
    if context.in_sweep:
        progress.step(terminal.one_line(run.result))
    elif not sweep.current.finished:  # or it saves what a study has just shown
        terminal.print_result(run.result)
        print(f"The result is in {context.folder / RESULT}")


def _compare_with_random(
    job: Job, context: Context, recipe: Recipe, task: TaskRecipe, run: Run, random: Recipe
) -> None:
    """Score the random vectors, and add a warning to the job's result if it is not above theirs."""
    floor = random.evaluate(job.workspace, task)
    if context.in_sweep:
        _record(job, context, random, task, floor, RANDOM_BASELINE)
    warning = below_random(name_of(run.result), run.result, floor.result)
    if warning and run.result.sources != floor.result.sources:
        progress.step(f"Warning: {warning}")
        run.result.warnings.append(warning)
        _record(job, context, recipe, task, run, RESULT)


def _compare_with_crf(
    job: Job, row: Contender, task: TaskRecipe, run: Run, show: Callable[[str], None]
) -> None:
    """If the run is of the strong tagger, score the CRF and show what the vectors add to it."""
    if task.is_strong and job.settings.floor:
        for baseline in baselines_for([row], task, job.random_baseline).references:
            show(terminal.beside_baseline(run, baseline.evaluate(job.workspace, task)))


def _check(job: Job, recipe: Recipe | None, task: TaskRecipe | None) -> None:
    """Refuse settings that would stop the job, and warn of one that does nothing."""
    if job.settings.also:
        raise EmbedlabError("also adds rows to `embedlab study`: here, write -m embedding=a,b.")
    job.check(recipe.source if recipe else None, [task] if task else [])
    if job.settings.lexical and task and not task.kind.scores_texts:
        progress.warn(f"lexical=true does nothing for task={task.spec.name}, which is no text task.")


def _prepared(job: Job, recipe: Recipe, task: TaskRecipe | None) -> Recipe:
    """Check the job and read its inputs before a logger's run begins, and return the settled recipe."""
    _check(job, recipe, task)
    for member in recipe.source.members:
        if member.corpora:
            member.corpora[0].entry(job.workspace)
        else:
            member.entry(job.workspace)
    if task:
        task.check_data()
    return recipe.settled(job.workspace)


@contextmanager
def _tracked(
    job: Job, context: Context, row: Contender, task: TaskRecipe | None
) -> Iterator[tuple[Workspace, Tracker]]:
    """Within the block, the job has a tracker, and a workspace whose training curves go to it."""
    tracker = job.logger.build(logged.tracked_job(job, context, row.unscored(job.workspace, task).result))
    runtime = replace(job.workspace.runtime, on_point=tracker.point)
    failed = True
    try:
        yield replace(job.workspace, runtime=runtime, diverged=_diverged), tracker
        failed = False
    finally:
        tracker.close(failed=failed)


def _record(job: Job, context: Context, row: Contender, task: TaskRecipe | None, run: Run, file: str) -> None:
    """Write a row's run into the job's folder, with the commands that give its vectors and its predictor."""
    is_the_jobs = file in (RESULT, TRAINED)
    export = []
    if isinstance(row, Recipe):
        command = export_commands.for_embedding if is_the_jobs else export_commands.for_other_row
        export = command(job, context.command, row, with_task="pooling" in run.result.details).arguments()
    save = []
    if task and (is_the_jobs or isinstance(row, Reference)):
        save = export_commands.for_predictor(context.command, task, row)
    overrides = context.overrides if is_the_jobs else []
    result = replace(run.result, sweep=context.launch, overrides=overrides, export=export, save=save)
    replace(run, result=result).write(context.folder / file)


def _mark_cell(job: Job, context: Context, row: Contender, task: TaskRecipe) -> None:
    """Record which cell of the sweep's table is to show that the job failed, if it does."""
    if context.in_sweep:
        asked = row.unscored(job.workspace, task).result
        sweep.record_start(context, replace(asked, details={"failed": True}, key=str(context.folder)))
