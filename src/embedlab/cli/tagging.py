"""`embedlab tag`, and the settings `tagger.save` and `tagger.load`."""

import sys
from contextlib import nullcontext

from rich.filesize import decimal

from embedlab.cli.context import Context
from embedlab.config.job import Job
from embedlab.errors import EmbedlabError
from embedlab.experiment.predictors import ScoredPredictor, check_path, score_of_file
from embedlab.experiment.scoring import TaskRecipe
from embedlab.export.precision import FLOAT32
from embedlab.formats.corpora import Reading
from embedlab.formats.paths import check_writable
from embedlab.inference.tagging.tagger import Tagger
from embedlab.system import guard, progress
from embedlab.system.files import identity, plain_suffix, writing
from embedlab.tasks.tagging.new_text import as_columns, as_json, by_line, by_sentence


def check_saving(job: Job, context: Context, task: TaskRecipe | None) -> None:
    """Refuse, before any training, a tagger.save or a tagger.load that the job could not act on."""
    settings = job.settings
    if settings.tagger_files.load and context.command.name != "tag":
        raise EmbedlabError("tagger.load is for `embedlab tag`.")
    if path := settings.tagger_files.save:
        check_path(path, task, settings.inputs)
        if settings.export.path and identity(settings.export.path) == identity(path):
            raise EmbedlabError(f"export and tagger.save both name {path}: give each its own file.")


def save(job: Job, context: Context, predictor: ScoredPredictor) -> None:
    """Write the tagger that was scored to the file of tagger.save, if that is set."""
    path = job.settings.tagger_files.save
    if not path:
        return
    result = predictor.run.result
    if not context.claim(str(path.resolve()), result.key):
        raise EmbedlabError(
            f"{path} holds another job's tagger: give each its own, as in "
            "'tagger.save=${hydra:job.num}.safetensors'."
        )
    precision = job.settings.export.precision
    predictor.save(path, job.scoring, context.command.words(), precision)
    guard.note_export(path, job.settings.inputs)
    progress.note(f"{path} holds the tagger, for tagger.load={path}")
    if precision != FLOAT32 and result.score is not None:
        scores = f"{score_of_file(path, predictor.task):.2f}, against {result.score:.2f} in float32"
        progress.note(f"In {precision} it takes {decimal(path.stat().st_size)}, and scores {scores}.")


def reading_of(job: Job) -> Reading | None:
    """How to read the text of `embedlab tag`, or None where the tagger is only to be saved."""
    export = job.settings.export
    files = job.settings.tagger_files
    if export.format not in (None, "jsonl"):
        raise EmbedlabError("`tag` writes tags: its only export_format is jsonl.")
    if export.precision != FLOAT32 and not files.save:
        raise EmbedlabError("`tag` takes export_precision only for the file of tagger.save.")
    if files.save and files.load:
        raise EmbedlabError("Give either tagger.save or tagger.load, not both.")
    text = job.text_to_tag
    if not text.path:
        if files.save and not export.path:
            return None
        raise EmbedlabError("Give the text to tag, as in text.path=new.txt.")
    (reading,) = text.readings("text")
    if export.path:
        check_writable(export.path, job.settings.inputs)
    reading.announce(text.title)
    return reading


def write_tags(job: Job, tagger: Tagger, reading: Reading) -> None:
    """Tag the text, and write the tags to the file of `export` or else to standard output."""
    path = job.settings.export.path
    is_json = job.settings.export.format == "jsonl" or (path and plain_suffix(path) == ".jsonl")
    texts, spelt = (by_line, as_json) if is_json else (by_sentence, as_columns)
    count = 0
    with writing(path) if path else nullcontext(sys.stdout.buffer) as file:
        for tags in tagger.stream(texts(reading)):
            if file.write(spelt(tags).encode()):
                count += 1
        if not count:
            raise EmbedlabError(f"{job.settings.text.path} is empty: there is nothing to tag.")
    if path:
        guard.note_export(path, job.settings.inputs)
    labelled = f"{count:,} {'texts' if is_json else 'sentences'}, model-labelled"
    progress.note(f"{path} holds {labelled}." if path else f"Tagged {labelled}.")
