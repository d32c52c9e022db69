"""Short ways to the typed objects that `config/` makes."""

import shutil
import tempfile
from functools import cache

from embedlab.cli.command_line import CommandLine
from embedlab.component import ComponentSpec
from embedlab.config.compose import Composer, resolve
from embedlab.config.job import Job
from embedlab.config.options import Options
from embedlab.config.overrides import Override, prepare
from embedlab.config.schema import Settings
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.scoring import TaskRecipe
from embedlab.tasks.base import Origin

TAGGER = {"epochs": 2, "lr": 0.003, "batch_size": 64, "seed": 1}


def compose(command, overrides):
    with (composer := Composer(command, Options())).active():
        return resolve(composer.compose(prepare(map(Override.parse, overrides))))


def job_of(*arguments, command="evaluate"):
    line = CommandLine(command, arguments)
    with (composer := line.composer(overrides := prepare(line.overrides))).active():
        return Job(Settings.of(composer.compose(overrides), line.options))


@cache
def _store_of_the_sample():
    folder = tempfile.TemporaryDirectory()
    job = job_of(f"store={folder.name}")
    job.corpus.entry(job.workspace)
    return folder


def with_sample_corpus(store):
    """Put the sample's corpus, which is built once for all tests, into that store."""
    return shutil.copytree(_store_of_the_sample().name, store, dirs_exist_ok=True)


def ner(files, name="ner", **settings):
    spec = ComponentSpec(name, "embedlab.tasks.tagging.task.SpanTagging", TAGGER | settings)
    return TaskRecipe(spec, Origin(name, None, dict(zip(["train", "dev", "test"], files, strict=True))))


def result_of(workspace, source, task):
    return Recipe(source.name, source).evaluate(workspace, task).result
