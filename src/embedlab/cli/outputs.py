"""Where `tag`, `classify` and `search` write their answers: to the file of `export`, or standard output."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from embedlab.cli.saving import COMMANDS
from embedlab.config.job import Job
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import check_writable
from embedlab.system import guard
from embedlab.system.files import plain_suffix, writing

_SUFFIXES = ".csv", ".tsv", ".tab", ".txt", ".jsonl"


def has_input(job: Job, kind: str, given: object, wanted: str) -> bool:
    """Whether the command was `given` something to answer. It must be, unless it only saves its predictor.

    Settings for the output that it could not follow are refused here, before any training.
    """
    settings = job.settings
    export = settings.export
    if export.format not in (None, "jsonl"):
        raise EmbedlabError(f"`{COMMANDS[kind]}` writes no vectors: its only export_format is jsonl.")
    if export.precision and kind not in settings.saves:
        raise EmbedlabError(f"`{COMMANDS[kind]}` takes export_precision only for the file of {kind}.save.")
    if not given and (export.path or kind not in settings.saves):
        raise EmbedlabError(f"Give {wanted}.")
    if export.path:
        if kind != "tagger" and not export.format and plain_suffix(export.path) not in _SUFFIXES:
            raise EmbedlabError(
                f"`{COMMANDS[kind]}` writes a table or JSON Lines: end export in .csv, .tsv or .jsonl."
            )
        check_writable(export.path, settings.inputs)
    return bool(given)


def is_jsonl(job: Job) -> bool:
    export = job.settings.export
    return export.format == "jsonl" or bool(export.path and plain_suffix(export.path) == ".jsonl")


def separator(job: Job) -> str:
    """That of the cells of a table, by the file's suffix."""
    path = job.settings.export.path
    return "\t" if path and plain_suffix(path) in (".tsv", ".tab") else ","


@contextmanager
def opened(job: Job) -> Iterator[IO[bytes]]:
    """The output. A file appears only when the block ends well."""
    path = job.settings.export.path
    if not path:
        yield sys.stdout.buffer
        return
    with writing(path) as file:
        yield file
    guard.note_export(path, job.settings.inputs)
