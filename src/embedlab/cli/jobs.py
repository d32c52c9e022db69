"""What Hydra runs: one training or one evaluation."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from embedlab import progress
from embedlab.cli import sweep, translate
from embedlab.cli.context import LAUNCH, Context
from embedlab.cli.translate import Config
from embedlab.datasets.splits import Splits
from embedlab.errors import EmbedlabError
from embedlab.experiment.describe import describe_embedding
from embedlab.experiment.lab import Lab
from embedlab.experiment.recipes import RANDOM, EmbeddingRecipe, FileRecipe
from embedlab.experiment.results import Result
from embedlab.experiment.store import Store
from embedlab.experiment.stored_vectors import open_embedding
from embedlab.experiment.tracking import Job, Tracker
from embedlab.files import expand, replacing
from embedlab.formats.vectors.write import check_destination, write_vectors
from embedlab.report import terminal

_exported: dict[Path, str] = {}  # file -> the digest of the vectors that this sweep wrote there


def train(config: Config, context: Context) -> None:
    recipe = translate.single(config, translate.part(config["model"]))
    with _tracked(config, context, recipe, f"{recipe.name}-seed{config['seed']}") as (lab, tracker):
        entry = lab.embedding(recipe)
        tracker.summary({key: value for key, value in entry.facts.items() if type(value) in (int, float)})
        if not entry.built:
            progress.note(f"From the store: {describe_embedding(entry.facts)}")
        if not config["export"]:
            print(f"The vectors are in the store ({entry.folder}). Add export=my.vec for a file of them.")
        _export(config, lab, recipe)


def evaluate(config: Config, context: Context) -> None:
    recipe = translate.embedding(config, data_chosen=context.data_chosen)
    task = translate.task(config, data_chosen=context.data_chosen)
    name = f"{recipe.name}-{recipe.combination.name}-{task.part.name}-seed{config['seed']}"
    with _tracked(config, context, recipe, name) as (lab, tracker):
        result, files = lab.evaluate(recipe, task)
        for file in files:
            with replacing(context.folder / file.name) as partial:
                shutil.copyfile(file, partial)
        result = replace(result, sweep=LAUNCH, overrides=context.overrides)
        result.write(context.folder / sweep.RESULT)
        tracker.summary(_numbers(result))
        if context.in_sweep:
            progress.note(terminal.one_line(result))
        else:
            terminal.print_result(result)
            print(f"The result is in {context.folder / sweep.RESULT}")
        _export(config, lab, recipe)
    if context.in_sweep and config["floor"] and recipe.models:  # it is made of the corpus's words
        floor, _ = make_lab(config).evaluate(translate.single(config, RANDOM), task)
        replace(floor, sweep=LAUNCH).write(context.folder / sweep.FLOOR)


def make_lab(config: Config) -> Lab:
    store, data_dir = expand(config["store"]), expand(config["data_dir"])
    return Lab(Store(store), data_dir, translate.runtime(config))


@contextmanager
def _tracked(
    config: Config, context: Context, recipe: EmbeddingRecipe, name: str
) -> Iterator[tuple[Lab, Tracker]]:
    lab = make_lab(config)
    if config["export"]:
        inputs = [config["corpus"]["path"] if recipe.models else config["embedding"]["path"]]
        inputs += [config.get("task", {}).get(key) for key in Splits._fields]
        check_destination(expand(config["export"]), inputs=filter(None, inputs))
    for source in recipe.sources:  # before there is a run to leave behind, and before the wait for torch
        if isinstance(source, FileRecipe):
            lab.file(source)
    if recipe.models:
        lab.corpus(recipe.corpus)
    logger = translate.part(config["logger"])
    tracker = logger.load()(Job(name, context.command, LAUNCH, context.folder, config), **logger.settings)
    failed = True
    try:
        yield replace(lab, runtime=replace(lab.runtime, on_point=tracker.point)), tracker
        failed = False
    finally:
        tracker.close(failed=failed)


def _export(config: Config, lab: Lab, recipe: EmbeddingRecipe) -> None:
    if not config["export"]:
        return
    path = expand(config["export"])
    entry = replace(lab, runtime=lab.runtime.untracked()).embedding(recipe)
    if _exported.setdefault(path.resolve(), entry.facts["digest"]) != entry.facts["digest"]:
        raise EmbedlabError(
            f"{path} holds another job's vectors: give each its own, as in 'export=${{hydra:job.num}}.vec'."
        )
    write_vectors(open_embedding(entry), path)
    print(f"Exported {entry.facts['words']:,} words to {path}")


def _numbers(result: Result) -> dict[str, Any]:
    def measured(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        low, high = values["ci95"] or (None, None)
        numbers = {
            "score": values["score"],
            "ci95_low": low,
            "ci95_high": high,
            "coverage": values["coverage"],
        }
        return {prefix + name: value for name, value in numbers.items() if value is not None}

    numbers = measured(vars(result))
    for name in "semantic", "syntactic":
        if name in result.details:
            numbers |= measured(result.details[name], f"{name}_")
    return numbers
