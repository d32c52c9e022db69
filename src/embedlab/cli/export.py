"""Giving a job's vectors to whatever asks for them, once for a whole sweep."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.filesize import decimal

from embedlab.cli import export_commands, sweep
from embedlab.cli.context import Context
from embedlab.config.job import Job
from embedlab.config.overrides import Override, quoted
from embedlab.errors import EmbedlabError
from embedlab.experiment.evaluation import Recipe, has_seen_benchmarks
from embedlab.experiment.exported import last_pooling, rescored, scores_of
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.tracking import Tracker
from embedlab.export.card import History
from embedlab.export.exports import MODEL2VEC, Export
from embedlab.export.model_file import size_of
from embedlab.results import job_files
from embedlab.results.result import Result
from embedlab.results.spelling import name_of
from embedlab.results.sweeps import read_sweep
from embedlab.store.entries import Entry
from embedlab.store.vectors import open_embedding
from embedlab.system import file_record, guard, progress


def export_vectors(
    job: Job, context: Context, recipe: Recipe, tracker: Tracker, task: TaskRecipe | None
) -> None:
    """Write the vectors to the file of `export`, and to the tracker if it takes them.

    What a search has found is exported even unasked, into the launch's folder.
    """
    entry = recipe.source.entry(job.workspace)
    digest = entry.metadata["digest"]
    is_found = "search" in entry.metadata
    is_first = (tracker.takes_vectors or is_found) and context.claim(digest, str(context.folder))
    export = job.export
    if export:
        if not context.claim(str(export.path.resolve()), digest):
            raise EmbedlabError(
                f"{export.path} holds another job's vectors: give each its own, as in "
                "'export=${hydra:job.num}.vec'."
            )
        _ship(job, context, recipe, entry, export, task)
    if is_first and is_found:
        if not export:
            path = (context.sweep_folder or context.folder) / job_files.SEARCH_EXPORT.format(digest[:6])
            guard.check([job_files.target(path)])
            words = Export(path, underscores=True).write(open_embedding(entry))
            print(f"Exported {words:,} words to {path}")
            file_record.note(path)
        command = export_commands.without_search(job, context.command, entry)
        print(f"The recipe, which makes the same vectors without a search:\n  {shlex.join(command.words())}")
    if (export or (is_first and is_found)) and has_seen_benchmarks(entry.metadata):
        print("The search saw part of each benchmark without dev data: score the file with hold_out=true.")
    if is_first and tracker.takes_vectors:
        path = context.folder / job_files.ARTIFACT
        guard.check([job_files.target(path)])
        tracker.vectors(entry)
        if path.exists():  # W&B may have failed
            file_record.note(path)


def _ship(
    job: Job, context: Context, recipe: Recipe, entry: Entry, export: Export, task: TaskRecipe | None
) -> None:
    """Write the export, with the pooling that a text task chose. If it loses something, score it too."""
    settings = job.settings
    workspace = job.workspace.untracked()
    embedding = job.unknown.for_export(job.workspace, entry)
    is_text_task = bool(task and task.kind.scores_texts)
    results = _results_so_far(context)
    before = None
    if task and is_text_task and settings.lexical:  # the file holds the vectors alone, which are scored so
        results.append(recipe.evaluate(workspace, task).result)
        recipe = replace(recipe, on_texts={**recipe.on_texts, "lexical": False})
    if task and (is_text_task or context.command.name == "evaluate" or export.losses(embedding)):
        before = recipe.evaluate(workspace, task).result
        results.append(before)
    pooling = (
        settings.pooling
        or (before.details.get("pooling") if before else None)
        or last_pooling(workspace, entry, job.unknown)
    )
    embedding = embedding.with_pooling(pooling)

    command = export_commands.for_embedding(job, context.command, recipe, with_task=is_text_task)
    command = command.plus(
        *settings.export.format_overrides(), Override.of("export", quoted(str(export.path)))
    )
    if context.command.name == "train":
        command = replace(command, name="train")
    if pooling and not (is_text_task or settings.pooling):
        command = command.plus(Override.of("pooling", pooling))
        progress.note(f"The export has pooling={pooling}, with which a text task last scored these vectors.")

    history = History.shareable(scores_of(results, entry, job.unknown, pooling), command.words(), job.scoring)
    words = export.write(embedding, settings.inputs, history)
    written = sum(path.stat().st_size for path in export.files if path.exists())
    print(f"Exported {words:,} words ({decimal(written)}) to {export.path}")
    if before and is_text_task:
        _print_if_lower(before, results)
    if task and before and export.losses(embedding):
        _print_score("original", before, size_of(embedding))
        _print_score("exported", rescored(workspace, export, embedding, recipe, task), written)
        if not (export.is_ours or export.format == MODEL2VEC):
            print("  Both are on text that is tokenised and case-folded as embedlab does it.")


def _print_if_lower(alone: Result, results: Sequence[Result]) -> None:
    """Give the score of the vectors alone, if a baseline or lexical=true did better on the same items."""
    rivals = [
        result
        for result in results
        if result.details.get("lexical_share") and result.inputs.get("data") == alone.inputs["data"]
    ]
    best = max(rivals, key=lambda one: (one.details.get("dev_score") or 0) + one.dev_margin, default=None)
    if best and best.score is not None and alone.score is not None and alone.score < best.score:
        print(
            f"  The file holds the vectors alone, which score {alone.score:.1f} on {alone.task}, against "
            f"{best.score:.1f} for {name_of(best)}."
        )


def _print_score(title: str, result: Result, size: int) -> None:
    score = "no score" if result.score is None else f"{result.metric} {result.score:.2f}"
    if "covered" in result.details and result.settings["unknown"] == "zero" and result.coverage < 1:
        score += f", leaving out {1 - result.coverage:.0%} of the items,"
    print(f"  {title}: {score} on {result.task} ({result.dataset}), {decimal(size)}")


def _results_so_far(context: Context) -> list[Result]:
    """The results of the job's sweep, or of the study that it follows."""
    folders = [Path(context.base or "", folder) for folder in sweep.current.finished]
    if context.sweep_folder:
        folders.append(context.sweep_folder)
    return [run.result for run in read_sweep(*folders, launch=context.launch).runs]
