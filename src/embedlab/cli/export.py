"""Giving a job's vectors to whatever asks for them, once for a whole sweep."""

import shlex
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from embedlab.cli.context import Context
from embedlab.config.compose import task_is_corpus
from embedlab.config.inputs import inputs
from embedlab.config.job import Job
from embedlab.config.overrides import OF_A_FILE, as_typed, key_of
from embedlab.effort import THOROUGH
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.experiment.evaluation import Recipe, has_seen_benchmarks
from embedlab.experiment.outside import FromFile
from embedlab.experiment.references import Reference
from embedlab.experiment.tracking import Tracker
from embedlab.files import expand, locked, write_text
from embedlab.guard import record, rule
from embedlab.results import job_files
from embedlab.results.result import Result
from embedlab.results.spelling import found_settings
from embedlab.search.tuning import Searching
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.vectors import open_embedding

_OF_THE_SWEEP, _OF_TASKS = {"export", "also", "floor", "with_sources"}, {"task", "tagger", "analogy", "auto"}
_NO_COMBINATION = ["combination=concat", "combination.centre=false", "combination.drop_top=0"]
_NO_COMBINATION += ["combination.unit_length=false", "combination.weights=null"]


def export_vectors(
    job: Job, context: Context, entry: Entry, tracker: Tracker, scored: Result | None = None
) -> None:
    """With the pooling that they were `scored` with. What a search has found is exported even unasked."""
    digest, folder, is_found = entry.metadata["digest"], str(context.folder), "search" in entry.metadata
    first = (tracker.takes_vectors or is_found) and _claim(context, digest, folder) == folder
    pooling = job["pooling"] or (scored.details.get("pooling") if scored else None)

    def write(embedding: Embedding, path: Path, **options: Any) -> None:
        words = replace(embedding, pooling=embedding.pooling_by(pooling)).export(path, **options)
        print(f"Exported {words:,} words to {path}")

    if job["export"]:
        path = expand(job["export"])
        if _claim(context, str(path.resolve()), digest) != digest:
            raise EmbedlabError(
                f"{path} holds another job's vectors: give each its own, as in "
                "'export=${hydra:job.num}.vec'."
            )
        embedding = job.unknown.handed_over(job.lab, entry)
        write(embedding, path, underscores=job["underscores"], inputs=inputs(job.values, context.base))
    if first and is_found:
        if not job["export"]:
            path = (context.sweep_folder or context.folder) / job_files.SEARCH_EXPORT.format(digest[:6])
            rule.check([job_files.target(path)])
            write(open_embedding(entry), path, underscores=True)
            record.note(path)
        print(f"The recipe, which makes the same vectors without a search:\n  {_recipe(job, context, entry)}")
    if (job["export"] or (first and is_found)) and has_seen_benchmarks(entry.metadata):
        print("The search saw part of each benchmark without dev data: score the file with hold_out=true.")
    if first and tracker.takes_vectors:
        rule.check([job_files.target(path := context.folder / job_files.ARTIFACT)])
        tracker.vectors(entry)
        if path.exists():  # W&B may have failed
            record.note(path)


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
    if not (with_task or any(isinstance(one, Searching) for one in (recipe.source, *recipe.source.members))):
        dropped |= _OF_TASKS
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
    shape = job["effort"] == THOROUGH or task_is_corpus(job.values)
    kept = _without(context, {*_OF_THE_SWEEP, "combination", "hold_out", *(() if shape else _OF_TASKS)})
    name = job["embedding"]["name"]
    kept = [f"embedding={name}" if override == f"embedding={name}-auto" else override for override in kept]
    found = found_settings(entry.metadata)
    return shlex.join(["embedlab", "export", *context.flags, *kept, *found, "export=mix.vec"])


def _without(context: Context, sections: Collection[str]) -> list[str]:
    return [
        as_typed(override)
        for override in context.overrides
        if key_of(override).partition(".")[0] not in sections or key_of(override) in OF_A_FILE
    ]


def _claim(context: Context, what: str, claimant: str) -> str:
    """The first claimant of that among the sweep's jobs, in whichever process."""
    if not context.sweep_folder:
        return claimant
    claim = context.sweep_folder / ".claims" / fingerprint([context.launch, what])
    with locked(claim.with_suffix(".lock"), "exporting"):
        if not claim.exists():
            write_text(claim, claimant)
        return claim.read_text("utf-8")
