"""What Hydra runs: one job of each command."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from embedlab import progress
from embedlab.cli import sweep, translate
from embedlab.cli.context import Context
from embedlab.cli.translate import Config
from embedlab.datasets.pretrained import PRETRAINED
from embedlab.errors import EmbedlabError
from embedlab.experiment.describe import describe_embedding
from embedlab.experiment.inputs import own_reading, require_licensed
from embedlab.experiment.lab import Lab
from embedlab.experiment.recipes import RANDOM, EmbeddingRecipe, FileRecipe, TaskRecipe
from embedlab.experiment.results import Result
from embedlab.experiment.store import Entry, Store, fingerprint
from embedlab.experiment.stored_vectors import open_embedding
from embedlab.experiment.tracking import Job, Tracker
from embedlab.files import expand, locked, plain_suffix, replacing, write_text
from embedlab.formats.paths import check_writable
from embedlab.formats.vectors.write import check_destination, write_vectors
from embedlab.report import terminal

_diverged: dict[str, str] = {}  # so that the later jobs of a sweep do not train it again


def train(config: Config, context: Context) -> None:
    recipe = translate.single(config, translate.part(config["model"]))
    with _tracked(config, context, recipe, f"{recipe.name}-seed{config['seed']}") as (lab, tracker):
        entry = _shown(lab.embedding(recipe))
        tracker.summary({key: value for key, value in entry.facts.items() if type(value) in (int, float)})
        if config["export"]:
            _export(config, context, entry)
        else:
            print(f"The vectors are in the store ({entry.folder}). Add export=my.vec for a file of them.")


def evaluate(config: Config, context: Context) -> None:
    recipe = translate.embedding(config, data_chosen=context.data_chosen)
    try:
        task = translate.task(config, data_chosen=context.data_chosen)
    except EmbedlabError:
        _mark_cell(config, context, recipe, TaskRecipe(translate.task_part(config), "none"))
        raise
    _mark_cell(config, context, recipe, task)
    name = f"{recipe.name}-{recipe.combination.name}-{task.part.name}-seed{config['seed']}"
    with _tracked(config, context, recipe, name, task) as (lab, tracker):
        result, files = lab.evaluate(recipe, task)
        for file in files:
            with replacing(context.folder / file.name) as partial:
                shutil.copyfile(file, partial)
        result = replace(result, sweep=context.launch, overrides=context.overrides)
        result.write(context.folder / sweep.RESULT)
        tracker.summary(_numbers(result))
        if context.in_sweep:
            progress.note(terminal.one_line(result))
        else:
            terminal.print_result(result)
            print(f"The result is in {context.folder / sweep.RESULT}")
        if config["export"]:
            _export(config, context, replace(lab, runtime=lab.runtime.untracked()).embedding(recipe))
    if context.in_sweep and config["floor"] and recipe.models:  # it is made of the corpus's words
        floor, _ = make_lab(config).evaluate(translate.single(config, RANDOM), task)
        replace(floor, sweep=context.launch).write(context.folder / sweep.FLOOR)


def export(config: Config, context: Context) -> None:
    if not config["export"]:
        raise EmbedlabError("Say where the vectors are to go, as in export=my.vec.")
    recipe = translate.embedding(config, data_chosen=context.data_chosen)
    name = f"{recipe.name}-{recipe.combination.name}-seed{config['seed']}"
    with _tracked(config, context, recipe, name) as (lab, _):
        _export(config, context, _shown(lab.embedding(recipe)))


def parse(config: Config, context: Context) -> None:
    recipe, lab = translate.corpus(config), make_lab(config)
    if not (recipe.path and config["export"]):
        raise EmbedlabError("Give the text and the file to write, as in corpus.path=my.txt export=my.conllu.")
    if not plain_suffix(path := expand(config["export"])).startswith(".conll"):
        raise EmbedlabError(
            f"A parse is CoNLL-U: end export={path} in .conllu, or in .conllu.gz to compress it."
        )
    check_writable(path, [recipe.path])
    reading = own_reading(recipe)
    reading.announce(recipe.path)
    said = "holds" if lab.parser.parse(reading, path) else "already holds"
    print(f"{path} {said} the parse, model-labelled by {lab.parser.check()}. Give it as corpus.path.")


def make_lab(config: Config) -> Lab:
    store, data_dir = expand(config["store"]), expand(config["data_dir"])
    return Lab(Store(store), data_dir, translate.runtime(config), config["pipeline"])


@contextmanager
def _tracked(
    config: Config, context: Context, recipe: EmbeddingRecipe, name: str, task: TaskRecipe | None = None
) -> Iterator[tuple[Lab, Tracker]]:
    lab = make_lab(config)
    files = [source for source in recipe.sources if isinstance(source, FileRecipe)]
    require_licensed(recipe.corpus if recipe.models else None, [task, recipe.tuning_task], lab.data_dir)
    if config["export"]:
        inputs = [recipe.corpus.path if recipe.models else None, *(task.files if task else ())]
        inputs += [file.path for file in files if file.path not in PRETRAINED]
        check_destination(expand(config["export"]), inputs=filter(None, inputs))
    for file in files:  # before there is a run to leave behind, and before the wait for torch
        lab.file(file)
    if recipe.models:
        lab.corpus(recipe.corpus)
    logger = translate.part(config["logger"])
    tracker = logger.load()(
        Job(name, context.command, context.launch, context.folder, config), **logger.settings
    )
    failed = True
    try:
        yield replace(lab, runtime=replace(lab.runtime, on_point=tracker.point), diverged=_diverged), tracker
        failed = False
    finally:
        tracker.close(failed=failed)


def _mark_cell(config: Config, context: Context, recipe: EmbeddingRecipe, task: TaskRecipe) -> None:
    if context.in_sweep:
        score = {"metric": "", "score": None, "ci95": None, "coverage": 0, "key": str(context.folder)}
        details = {"failed": True, task.part.load().section: {}}
        sweep.record_start(context, make_lab(config).result(recipe, task, **score, details=details))


def _shown(entry: Entry) -> Entry:
    """One that was built just now has been described already."""
    if not entry.built:
        progress.note(f"From the store: {describe_embedding(entry.facts)}")
    return entry


def _export(config: Config, context: Context, entry: Entry) -> None:
    path = expand(config["export"])
    if context.sweep_folder and not _claim(context.sweep_folder, f"{context.launch} {path.resolve()}", entry):
        raise EmbedlabError(
            f"{path} holds another job's vectors: give each its own, as in 'export=${{hydra:job.num}}.vec'."
        )
    words = write_vectors(open_embedding(entry), path, underscores=config["underscores"])
    print(f"Exported {words:,} words to {path}")


def _claim(folder: Path, what: str, entry: Entry) -> bool:
    """Whether these vectors are the first that a job of the sweep claims it for, in whichever process."""
    claim = folder / ".exports" / fingerprint(what)
    with locked(claim.with_suffix(".lock"), "exporting"):
        if not claim.exists():
            write_text(claim, entry.facts["digest"])
        return bool(claim.read_text() == entry.facts["digest"])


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
