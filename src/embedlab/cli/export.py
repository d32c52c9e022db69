"""Giving a job's vectors to whatever asks for them, once for a whole sweep."""

import shlex
from collections.abc import Collection
from pathlib import Path

from rich.filesize import decimal

from embedlab.cli import sweep
from embedlab.cli.context import Context
from embedlab.config.compose import task_is_corpus
from embedlab.config.inputs import inputs
from embedlab.config.job import Job
from embedlab.config.overrides import OF_A_FILE, as_typed, key_of
from embedlab.effort import THOROUGH
from embedlab.errors import EmbedlabError
from embedlab.experiment.evaluation import Recipe, has_seen_benchmarks
from embedlab.experiment.exported import last_pooling, rescored, scores_of
from embedlab.experiment.outside import FromFile
from embedlab.experiment.references import Reference
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.tracking import Tracker
from embedlab.export.card import History
from embedlab.export.exports import MODEL2VEC, Export
from embedlab.export.model_file import size_of
from embedlab.results import job_files
from embedlab.results.result import Result
from embedlab.results.spelling import found_settings
from embedlab.results.sweeps import read_sweep
from embedlab.search.tuning import Searching
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.vectors import open_embedding
from embedlab.system import file_record, guard, progress
from embedlab.system.files import locked, write_text

_OF_THE_SWEEP = {
    "export",
    "export_format",
    "export_precision",
    "export_language",
    "also",
    "floor",
    "with_sources",
    "tagger.save",
}
_OF_TASKS = {"task", "tagger", "analogy", "auto"}
_NO_COMBINATION = ["combination=concat", "combination.centre=false", "combination.drop_top=0"]
_NO_COMBINATION += ["combination.unit_length=false", "combination.weights=null"]


def export_vectors(
    job: Job, context: Context, recipe: Recipe, tracker: Tracker, task: TaskRecipe | None
) -> None:
    """What a search has found is exported even unasked, into the launch's folder."""
    entry = recipe.source.entry(job.workspace)
    digest, folder, is_found = entry.metadata["digest"], str(context.folder), "search" in entry.metadata
    first = (tracker.takes_vectors or is_found) and claim(context, digest, folder) == folder
    if export := job.export:
        if claim(context, str(export.path.resolve()), digest) != digest:
            raise EmbedlabError(
                f"{export.path} holds another job's vectors: give each its own, as in "
                "'export=${hydra:job.num}.vec'."
            )
        _ship(job, context, recipe, entry, export, task)
    if first and is_found:
        if not export:
            path = (context.sweep_folder or context.folder) / job_files.SEARCH_EXPORT.format(digest[:6])
            guard.check([job_files.target(path)])
            words = Export(path, underscores=True).write(open_embedding(entry))
            print(f"Exported {words:,} words to {path}")
            file_record.note(path)
        print(f"The recipe, which makes the same vectors without a search:\n  {_recipe(job, context, entry)}")
    if (job["export"] or (first and is_found)) and has_seen_benchmarks(entry.metadata):
        print("The search saw part of each benchmark without dev data: score the file with hold_out=true.")
    if first and tracker.takes_vectors:
        guard.check([job_files.target(path := context.folder / job_files.ARTIFACT)])
        tracker.vectors(entry)
        if path.exists():  # W&B may have failed
            file_record.note(path)


def _ship(
    job: Job, context: Context, recipe: Recipe, entry: Entry, export: Export, task: TaskRecipe | None
) -> None:
    """With the pooling that a text task chose. If the format loses something, the file is scored too."""
    workspace, embedding = job.workspace.untracked(), job.unknown.for_export(job.workspace, entry)
    is_scored = task and (task.kind.baselines or context.command == "evaluate" or export.losses(embedding))
    before = recipe.evaluate(workspace, task).result if task and is_scored else None
    pooling = (
        job["pooling"]
        or (before and before.details.get("pooling"))
        or last_pooling(workspace, entry, job.unknown)
    )
    scores = scores_of([*_results_so_far(context), *filter(None, [before])], entry, job.unknown, pooling)
    embedding, with_task = embedding.with_pooling(pooling), bool(task and task.kind.baselines)
    command = ["embedlab", "train" if context.command == "train" else "export"]
    command += [
        *arguments(context, recipe, with_task=with_task),
        *job.export_overrides,
        f"export={export.path}",
    ]
    if pooling and not (with_task or job["pooling"]):
        command.append(f"pooling={pooling}")
        progress.note(f"The export has pooling={pooling}, with which a text task last scored these vectors.")
    if job.values.get("lexical"):
        progress.note("The export holds the vectors alone, without the baseline that lexical=true adds.")
    history = History.shareable(scores, command, job.scoring)
    words = export.write(embedding, inputs(job.values, context.base), history)
    written = sum(path.stat().st_size for path in export.files if path.exists())
    print(f"Exported {words:,} words ({decimal(written)}) to {export.path}")
    if task and before and export.losses(embedding):
        after = rescored(workspace, export, embedding, recipe, task)
        sizes = size_of(embedding), written
        for title, result, size in zip(("original", "exported"), (before, after), sizes, strict=True):
            score = "no score" if result.score is None else f"{result.metric} {result.score:.2f}"
            pairs = f", leaving out {1 - result.coverage:.0%} of the items," * bool(_leaves_out(result))
            print(f"  {title}: {score}{pairs} on {before.task} ({before.dataset}), {decimal(size)}")
        if not (export.is_ours or export.format == MODEL2VEC):
            print("  Both are on text that is tokenised and case-folded as embedlab does it.")


def _results_so_far(context: Context) -> list[Result]:
    """The results of the job's sweep, or of the study that it follows."""
    finished = (Path(context.base or "", folder) for folder in sweep.current.finished)
    folders = [*finished, *filter(None, [context.sweep_folder])]
    return [run.result for run in read_sweep(*folders, launch=context.launch).runs]


def _leaves_out(result: Result) -> bool:
    return "covered" in result.details and result.settings["unknown"] == "zero" and result.coverage < 1


def arguments(
    context: Context, recipe: Recipe, *, is_the_jobs: bool = True, with_task: bool = False
) -> list[str]:
    """Those of `embedlab export` for the job's embedding, or else for one source of it.

    A file of settings may hold what has been dropped from the command line, and so that is undone in words.
    """
    if isinstance(recipe.source, Reference):
        return []
    dropped, chosen = {*_OF_THE_SWEEP, *["hold_out"] * (not with_task)}, []
    has_file = any(flag.startswith("--config-name") for flag in context.flags)
    is_searched = any(isinstance(one, Searching) for one in (recipe.source, *recipe.source.members))
    if not (with_task or is_searched or any(corpus.tokens for corpus in recipe.source.corpora)):
        dropped |= _OF_TASKS
    if recipe.name != "file":  # a sweep gives the path to its other rows too
        dropped.add("embedding.path")
    if not is_the_jobs:
        dropped |= {"embedding", "combination"}
        chosen = [f"embedding={recipe.name}", *_NO_COMBINATION * has_file]
        if isinstance(recipe.source, FromFile):
            chosen.append(f"embedding.path={recipe.source.name}")
        elif has_file:
            chosen.append(f"embedding.sources=[{recipe.name}]")
    return [*context.flags, *chosen, *_without(context, dropped), *["also=null"] * has_file]


def _recipe(job: Job, context: Context, entry: Entry) -> str:
    """The tasks stay where they shape the sources too."""
    shape = job["effort"] == THOROUGH or task_is_corpus(job.values) or job.text().held_out
    kept = _without(context, {*_OF_THE_SWEEP, "combination", "hold_out", *(() if shape else _OF_TASKS)})
    name = job["embedding"]["name"]
    kept = [f"embedding={name}" if override == f"embedding={name}-auto" else override for override in kept]
    found = found_settings(entry.metadata)
    return shlex.join(["embedlab", "export", *context.flags, *kept, *found, "export=mix.vec"])


def _without(context: Context, sections: Collection[str]) -> list[str]:
    return [
        as_typed(override)
        for override in context.overrides
        if not {key_of(override), key_of(override).partition(".")[0]} & {*sections}
        or key_of(override) in OF_A_FILE
    ]


def claim(context: Context, what: str, claimant: str) -> str:
    """The first claimant of that among the sweep's jobs, in whichever process."""
    if not context.sweep_folder:
        return claimant
    claim = context.sweep_folder / ".claims" / fingerprint([context.launch, what])
    with locked(claim.with_suffix(".lock"), "exporting"):
        if not claim.exists():
            write_text(claim, claimant)
        return claim.read_text("utf-8")
