"""Short ways to the typed objects that `config/` makes."""

from embedlab.component import ComponentSpec
from embedlab.config.compose import Composer, resolve
from embedlab.config.job import Job
from embedlab.config.options import Options
from embedlab.config.overrides import prepare, refuse_dashes
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.scoring import TaskRecipe
from embedlab.tasks.base import Origin

TAGGER = {"epochs": 2, "lr": 0.003, "batch_size": 64, "seed": 1}


def compose(command, overrides):
    with (composer := Composer(command, Options())).active():
        return resolve(composer.compose(prepare(overrides)))


def job_of(*overrides, command="evaluate"):
    refuse_dashes(overrides)
    with (composer := Composer(command, Options())).active():
        return Job(composer.compose(prepare(overrides)), composer.options)


def ner(files, name="ner", **settings):
    part = ComponentSpec(name, "embedlab.tasks.tagging.task.SpanTagging", TAGGER | settings)
    return TaskRecipe(part, Origin(name, None, dict(zip(["train", "dev", "test"], files, strict=True))))


def result_of(workspace, source, task):
    return Recipe(source.name, source).evaluate(workspace, task).result
