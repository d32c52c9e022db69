"""Giving a job's vectors to whatever asks for them, once for a whole sweep."""

import shlex

from embedlab.cli import plan
from embedlab.cli.arguments import as_typed, key_of
from embedlab.cli.context import Context
from embedlab.cli.translate import Config
from embedlab.errors import EmbedlabError
from embedlab.experiment.combining import has_searched_words
from embedlab.experiment.tracking import Tracker
from embedlab.files import expand, locked, write_text
from embedlab.guard import record, rule
from embedlab.results import job_files
from embedlab.results.spelling import found_settings
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.vectors import open_embedding

_OF_THE_SEARCH = (
    "auto",
    "combination",
    "task",
    "tagger",
    "analogy",
    "export",
    "floor",
    "with_sources",
    "hold_out",
)


def hand_over(config: Config, context: Context, entry: Entry, tracker: Tracker) -> None:
    """What a search has found is exported even unasked, into the launch's folder."""
    digest, job = entry.metadata["digest"], str(context.folder)
    first = (tracker.takes_vectors or "search" in entry.metadata) and _claim(context, digest, job) == job
    if config["export"]:
        path = expand(config["export"])
        if _claim(context, str(path.resolve()), digest) != digest:
            raise EmbedlabError(
                f"{path} holds another job's vectors: give each its own, as in "
                "'export=${hydra:job.num}.vec'."
            )
        words = open_embedding(entry).export(
            path, underscores=config["underscores"], inputs=plan.inputs(config)
        )
        print(f"Exported {words:,} words to {path}")
    if first and "search" in entry.metadata:
        if not config["export"]:
            path = (context.sweep_folder or context.folder) / job_files.SEARCH_EXPORT.format(digest[:6])
            rule.check([job_files.target(path)])
            words = open_embedding(entry).export(path, underscores=True)
            record.note(path)
            print(f"Exported {words:,} words to {path}")
        kept = [
            as_typed(own) for own in context.overrides if key_of(own).partition(".")[0] not in _OF_THE_SEARCH
        ]
        command = shlex.join(["embedlab", "export", *kept, *found_settings(entry.metadata), "export=mix.vec"])
        print(f"The recipe, which makes the same vectors without a search:\n  {command}")
        if has_searched_words(entry.metadata):
            print("The search saw part of each word benchmark: score the file with hold_out=true.")
    if first and tracker.takes_vectors:
        rule.check([job_files.target(path := context.folder / job_files.ARTIFACT)])
        tracker.vectors(entry)
        if path.exists():  # W&B may have failed
            record.note(path)


def _claim(context: Context, what: str, claimant: str) -> str:
    """The first claimant of that among the sweep's jobs, in whichever process."""
    if not context.sweep_folder:
        return claimant
    claim = context.sweep_folder / ".claims" / fingerprint([context.launch, what])
    with locked(claim.with_suffix(".lock"), "exporting"):
        if not claim.exists():
            write_text(claim, claimant)
        return claim.read_text("utf-8")
