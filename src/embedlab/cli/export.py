"""Giving a job's vectors to whatever asks for them, once for a whole sweep."""

import shlex

from embedlab.cli.context import Context
from embedlab.config.inputs import inputs
from embedlab.config.job import Job
from embedlab.config.overrides import OF_A_FILE, as_typed, key_of
from embedlab.effort import THOROUGH
from embedlab.errors import EmbedlabError
from embedlab.experiment.evaluation import Recipe, has_seen_benchmarks
from embedlab.experiment.outside import FromFile
from embedlab.experiment.tracking import Tracker
from embedlab.files import expand, locked, write_text
from embedlab.guard import record, rule
from embedlab.results import job_files
from embedlab.results.spelling import found_settings
from embedlab.search.tuning import Searching
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.vectors import open_embedding

_OF_THE_SEARCH = "auto combination task tagger analogy export floor with_sources hold_out".split()
_NO_COMBINATION = ["combination=concat", "combination.centre=false", "combination.drop_top=0"]
_NO_COMBINATION += ["combination.unit_length=false", "combination.weights=null"]


def export_vectors(job: Job, context: Context, entry: Entry, tracker: Tracker) -> None:
    """What a search has found is exported even unasked, into the launch's folder."""
    digest, folder = entry.metadata["digest"], str(context.folder)
    first = (tracker.takes_vectors or "search" in entry.metadata) and _claim(
        context, digest, folder
    ) == folder
    if job["export"]:
        path = expand(job["export"])
        if _claim(context, str(path.resolve()), digest) != digest:
            raise EmbedlabError(
                f"{path} holds another job's vectors: give each its own, as in "
                "'export=${hydra:job.num}.vec'."
            )
        words = job.unknown.handed_over(job.lab, entry).export(
            path, underscores=job["underscores"], inputs=inputs(job.values, context.base)
        )
        print(f"Exported {words:,} words to {path}")
    if first and "search" in entry.metadata:
        if not job["export"]:
            path = (context.sweep_folder or context.folder) / job_files.SEARCH_EXPORT.format(digest[:6])
            rule.check([job_files.target(path)])
            words = open_embedding(entry).export(path, underscores=True)
            record.note(path)
            print(f"Exported {words:,} words to {path}")
        # Under effort=thorough, the tasks shape the sources too.
        dropped = set(_OF_THE_SEARCH) - (
            {"auto", "task", "tagger", "analogy"} if job["effort"] == THOROUGH else set()
        )
        kept = [as_typed(o) for o in context.overrides if key_of(o).partition(".")[0] not in dropped]
        if f"embedding={(name := job['embedding']['name'])}-auto" in kept:
            kept[kept.index(f"embedding={name}-auto")] = f"embedding={name}"
        command = shlex.join(
            ["embedlab", "export", *context.flags, *kept, *found_settings(entry.metadata), "export=mix.vec"]
        )
        print(f"The recipe, which makes the same vectors without a search:\n  {command}")
    if (job["export"] or (first and "search" in entry.metadata)) and has_seen_benchmarks(entry.metadata):
        print("The search saw part of each word benchmark: score the file with hold_out=true.")
    if first and tracker.takes_vectors:
        rule.check([job_files.target(path := context.folder / job_files.ARTIFACT)])
        tracker.vectors(entry)
        if path.exists():  # W&B may have failed
            record.note(path)


def arguments(context: Context, recipe: Recipe, *, is_the_jobs: bool = True) -> list[str]:
    """Those of `embedlab export` for the job's embedding, or else for one source of it.

    A file of settings may hold what has been dropped from the command line, and so that is undone in words.
    """
    dropped, chosen = {"export", "also", "floor", "with_sources", "hold_out"}, []
    has_file = any(flag.startswith("--config-name") for flag in context.flags)
    if not any(isinstance(source, Searching) for source in (recipe.source, *recipe.source.members)):
        dropped |= {"task", "tagger", "analogy", "auto"}
    if not is_the_jobs:
        dropped |= {"embedding", "combination"}
        chosen = [f"embedding={recipe.name}", *_NO_COMBINATION * has_file]
        if isinstance(recipe.source, FromFile):
            chosen.append(f"embedding.path={recipe.source.name}")
        elif has_file:
            chosen.append(f"embedding.sources=[{recipe.name}]")
    kept = [
        as_typed(override)
        for override in context.overrides
        if key_of(override).partition(".")[0] not in dropped or key_of(override) in OF_A_FILE
    ]
    return [*context.flags, *chosen, *kept, *["also=null"] * has_file]


def _claim(context: Context, what: str, claimant: str) -> str:
    """The first claimant of that among the sweep's jobs, in whichever process."""
    if not context.sweep_folder:
        return claimant
    claim = context.sweep_folder / ".claims" / fingerprint([context.launch, what])
    with locked(claim.with_suffix(".lock"), "exporting"):
        if not claim.exists():
            write_text(claim, claimant)
        return claim.read_text("utf-8")
