"""The settings `save` and `load` of a tagger, a classifier and a search index."""

from collections.abc import Callable
from pathlib import Path

from rich.filesize import decimal

from embedlab.cli.context import Context
from embedlab.config.job import Job
from embedlab.errors import EmbedlabError
from embedlab.experiment.predictors import Fitted, check_path, check_predicts
from embedlab.experiment.references import Contender
from embedlab.experiment.scoring import TaskRecipe
from embedlab.report import wording
from embedlab.system import guard
from embedlab.system.files import identity

COMMANDS = {"tagger": "tag", "classifier": "classify", "index": "search"}  # that use each kind of predictor

_USES = {
    "tagger": ("Tagger", 'tag("A new text.")'),
    "classifier": ("Classifier", 'predict(["A new text."])'),
    "index": ("Index", 'search("a query", count=10)'),
}


def check(job: Job, command: str, task: TaskRecipe | None, row: Contender | None = None) -> None:
    """Refuse, before any training, a `save` or a `load` that the job could not act on."""
    settings = job.settings
    for kind in settings.loads:
        if COMMANDS[kind] != command:
            raise EmbedlabError(f"{kind}.load is for `embedlab {COMMANDS[kind]}`.")
        if kind in settings.saves:
            raise EmbedlabError(f"Give either {kind}.save or {kind}.load, not both.")
    for kind, path in settings.saves.items():
        check_predicts(kind, task, row)
        check_path(kind, path, settings.inputs)
        if settings.export.path and identity(settings.export.path) == identity(path):
            raise EmbedlabError(f"export and {kind}.save both name {path}: give each its own file.")


def save(job: Job, context: Context, fitted: Fitted, show: Callable[[str], None]) -> None:
    """Write the job's predictor to the file of its setting `save`, if that is set, and say how to use it."""
    for kind, path in job.settings.saves.items():
        if not context.claim(str(path.resolve()), fitted.run.result.key if fitted.run else fitted.row.name):
            raise EmbedlabError(
                f"{path} holds another job's {kind}: give each its own, as in "
                f"'{kind}.save=${{hydra:job.num}}.safetensors'."
            )
        fitted.save(path, job.scoring, context.command.words())
        guard.note_export(path, job.settings.inputs)
        show(_described(kind, path, fitted))


def _described(kind: str, path: Path, fitted: Fitted) -> str:
    """The file's size and test score, and the lines of Python that use it."""
    text = f"{path} holds the {kind}: {decimal(path.stat().st_size)} in {fitted.precision}"
    if fitted.run and (result := fitted.run.result).score is not None:
        text += f", with {result.metric} {wording.points(result.score)} on test data"
    if kind == "index":
        text += ".\nIt has all the documents' words, addresses and long numbers too"
    name, call = _USES[kind]
    return (
        f"{text}.\nGive it to `embedlab {COMMANDS[kind]}` as {kind}.load, or in Python:\n"
        f"  from embedlab import {name}  # or embedlab_inference, which needs no PyTorch\n"
        f"  {name}.load({str(path)!r}).{call}"
    )
