"""Short ways to the typed objects that `config/` makes."""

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


def ner(files, name="ner", **settings):
    spec = ComponentSpec(name, "embedlab.tasks.tagging.task.SpanTagging", TAGGER | settings)
    return TaskRecipe(spec, Origin(name, None, dict(zip(["train", "dev", "test"], files, strict=True))))


def result_of(workspace, source, task):
    return Recipe(source.name, source).evaluate(workspace, task).result
