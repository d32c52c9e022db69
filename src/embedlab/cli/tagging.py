"""`embedlab tag`, and the settings `tagger.save` and `tagger.load`."""

import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

from rich.filesize import decimal

from embedlab.cli.context import Context
from embedlab.cli.export import claim
from embedlab.config.inputs import inputs
from embedlab.config.job import Job
from embedlab.errors import EmbedlabError
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.exported import scores_of
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.taggers import check_path, score_of_file, scored_tagger
from embedlab.export.card import History
from embedlab.export.model_file import write_tagger
from embedlab.export.precision import FLOAT32
from embedlab.formats.corpora import Reading
from embedlab.formats.paths import check_writable
from embedlab.results.runs import Run
from embedlab.system import guard, progress
from embedlab.system.files import expand, identity, plain_suffix, writing

if TYPE_CHECKING:
    from embedlab.inference.tagging.tagger import Tagger


def check_saving(job: Job, context: Context, task: TaskRecipe | None) -> None:
    if job["tagger"]["load"] and context.command != "tag":
        raise EmbedlabError("tagger.load is for `embedlab tag`.")
    if path := job["tagger"]["save"] and expand(job["tagger"]["save"]):
        check_path(path, task, inputs(job.values, context.base))
        if job["export"] and identity(expand(job["export"])) == identity(path):
            raise EmbedlabError(f"export and tagger.save both name {path}: give each its own file.")


def save(job: Job, context: Context, recipe: Recipe, task: TaskRecipe, run: Run) -> None:
    if not job["tagger"]["save"]:
        return
    path, entry = expand(job["tagger"]["save"]), recipe.source.entry(job.workspace)
    if claim(context, str(path.resolve()), run.result.key) != run.result.key:
        raise EmbedlabError(
            f"{path} holds another job's tagger: give each its own, as in "
            "'tagger.save=${hydra:job.num}.safetensors'."
        )
    tagger = scored_tagger(run, task, job.unknown.scored(job.workspace, entry))
    command = ["embedlab", context.command, *context.flags, *context.typed]
    history = History.shareable(scores_of([run.result], entry, job.unknown), command, job.scoring)
    write_tagger(tagger, path, history, precision := job["export_precision"])
    guard.note_export(path, inputs(job.values, context.base))
    progress.note(f"{path} holds the tagger, for tagger.load={path}")
    if precision != FLOAT32 and run.result.score is not None:
        scores = f"{score_of_file(path, task):.2f}, against {run.result.score:.2f} in float32"
        progress.note(f"In {precision} it takes {decimal(path.stat().st_size)}, and scores {scores}.")


def reading_of(job: Job, context: Context) -> Reading | None:
    """None where the tagger is only to be saved."""
    if job["export_format"] not in (None, "jsonl"):
        raise EmbedlabError("`tag` writes tags: its only export_format is jsonl.")
    if job["export_precision"] != FLOAT32 and not job["tagger"]["save"]:
        raise EmbedlabError("`tag` takes export_precision only for the file of tagger.save.")
    if job["tagger"]["save"] and job["tagger"]["load"]:
        raise EmbedlabError("Give either tagger.save or tagger.load, not both.")
    if not (text := job.text("text")).path:
        if job["tagger"]["save"] and not job["export"]:
            return None
        raise EmbedlabError("Give the text to tag, as in text.path=new.txt.")
    (reading,) = text.readings("text")
    if job["export"]:
        check_writable(expand(job["export"]), inputs(job.values, context.base))
    reading.announce(text.title)
    return reading


def write_tags(job: Job, context: Context, tagger: "Tagger", reading: Reading) -> None:
    from embedlab.tasks.tagging.new_text import as_columns, as_json, by_line, by_sentence

    path = job["export"] and expand(job["export"])
    is_json = job["export_format"] == "jsonl" or (path and plain_suffix(path) == ".jsonl")
    texts, spelt = (by_line, as_json) if is_json else (by_sentence, as_columns)
    with writing(path) if path else nullcontext(sys.stdout.buffer) as file:
        if not (
            count := sum(bool(file.write(spelt(tags).encode())) for tags in tagger.stream(texts(reading)))
        ):
            raise EmbedlabError(f"{job['text']['path']} is empty: there is nothing to tag.")
    if path:
        guard.note_export(path, inputs(job.values, context.base))
    labelled = f"{count:,} {'texts' if is_json else 'sentences'}, model-labelled"
    progress.note(f"{path} holds {labelled}." if path else f"Tagged {labelled}.")
