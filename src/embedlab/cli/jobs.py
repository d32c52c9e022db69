"""What Hydra runs: one job of each command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from embedlab import progress
from embedlab.cli import logged, plan, sweep, translate
from embedlab.cli.context import Context
from embedlab.cli.export import hand_over
from embedlab.cli.translate import Config
from embedlab.errors import EmbedlabError
from embedlab.experiment.describe import describe_embedding
from embedlab.experiment.inputs import own_reading, require_licensed
from embedlab.experiment.lab import Lab
from embedlab.experiment.recipes import RANDOM, CorpusRecipe, EmbeddingRecipe, TaskRecipe
from embedlab.experiment.tracking import Job, Tracker
from embedlab.files import expand, plain_suffix, writing
from embedlab.formats.paths import check_writable
from embedlab.formats.vectors.write import check_destination
from embedlab.guard import rule
from embedlab.report import terminal
from embedlab.results import job_files
from embedlab.results.job_files import FLOOR, RESULT, SOURCE, TRAINED
from embedlab.results.runs import Run
from embedlab.store.entries import Entry, Store
from embedlab.store.vectors import open_embedding

_diverged: dict[str, str] = {}  # so that the later jobs of a sweep do not train it again


def train(config: Config, context: Context) -> None:
    recipe = translate.single(config, translate.part(config["model"]))
    with _tracked(config, context, recipe) as (lab, tracker):
        entry = _shown(lab.embedding(recipe))
        _record(lab.unscored(recipe, None, entry), context, TRAINED)
        tracker.summary({key: value for key, value in entry.metadata.items() if type(value) in (int, float)})
        hand_over(config, context, entry, tracker)
        if not config["export"]:
            print(f"The vectors are in the store ({entry.folder}). Add export=my.vec for a file of them.")


def evaluate(config: Config, context: Context) -> None:
    recipe = translate.embedding(config, data_chosen=context.data_chosen)
    try:
        task = translate.task(config, data_chosen=context.data_chosen)
    except EmbedlabError:
        _mark_cell(config, context, recipe, TaskRecipe(translate.task_part(config), "none"))
        raise
    _mark_cell(config, context, recipe, task)
    with _tracked(config, context, recipe, task) as (lab, tracker):
        run = lab.evaluate(recipe, task)
        for file in run.files:
            job_files.write(context.folder / file.name, file.read_bytes())
        _record(run, context, RESULT)
        tracker.summary(logged.numbers(run.result))
        if context.in_sweep:
            progress.note(terminal.one_line(run.result))
        else:
            terminal.print_result(run.result)
            print(f"The result is in {context.folder / RESULT}")
        if config["export"] or tracker.takes_vectors or recipe.search_tasks:
            hand_over(
                config, context, replace(lab, runtime=lab.runtime.untracked()).embedding(recipe), tracker
            )
    if not context.in_sweep:
        return
    others, task = {}, replace(task, hold_out="hold_out" in run.result.settings)  # a search may have set it
    if config["floor"] and recipe.models:  # it is made of the corpus's words
        others[FLOOR] = translate.single(config, RANDOM)
    if config["with_sources"] and "sources" in run.result.provenance:
        others |= {SOURCE.format(place): recipe.alone(own) for place, own in enumerate(recipe.sources, 1)}
    for name, other in others.items():
        _record(make_lab(config).evaluate(other, task), context, name)


def export(config: Config, context: Context) -> None:
    recipe = translate.embedding(config, data_chosen=context.data_chosen)
    if not (config["export"] or recipe.search_tasks):
        raise EmbedlabError("Say where the vectors are to go, as in export=my.vec.")
    with _tracked(config, context, recipe) as (lab, tracker):
        entry = _shown(lab.embedding(recipe))
        _record(lab.unscored(recipe, None, entry), context, TRAINED)
        hand_over(config, context, entry, tracker)


def tag(config: Config, context: Context) -> None:
    text, destination = CorpusRecipe("text", **config["text"]), config["export"] and expand(config["export"])
    if not text.path:
        raise EmbedlabError("Give the text to tag, as in text.path=new.txt.")
    if "train" not in config["task"]:
        raise EmbedlabError(
            f"task={config['task']['name']} has no tagger: choose pos, chunk, ner or mention."
        )
    recipe = translate.embedding(config, data_chosen=context.data_chosen)
    task, reading = translate.task(config, data_chosen=context.data_chosen), own_reading(text, "text")
    if destination:
        check_writable(destination, plan.inputs(config))
    reading.announce(text.path)
    with _tracked({**config, "export": None}, context, recipe, task) as (lab, _):
        from embedlab.experiment.new_text import tag_text

        run = lab.evaluate(recipe, task)
        progress.note(terminal.one_line(run.result))
        sentences = tag_text(reading, run, open_embedding(make_lab(config).embedding(recipe)))
        with writing(destination) if destination else nullcontext(sys.stdout.buffer) as file:
            count = sum(bool(file.write(sentence.encode())) for sentence in sentences)
            if not count:
                raise EmbedlabError(f"{text.path} is empty: there is nothing to tag.")
    if destination:
        rule.note_export(destination, plan.inputs(config))
    labelled = f"{count:,} sentences, model-labelled"
    progress.note(f"{destination} holds {labelled}." if destination else f"Tagged {labelled}.")


def parse(config: Config, context: Context) -> None:
    recipe, lab = translate.corpus(config), make_lab(config)
    if not (recipe.path and config["export"]):
        raise EmbedlabError("Give the text and the file to write, as in corpus.path=my.txt export=my.conllu.")
    if not plain_suffix(path := expand(config["export"])).startswith(".conll"):
        raise EmbedlabError(
            f"A parse is CoNLL-U: end export={path} in .conllu, or in .conllu.gz to compress it."
        )
    check_writable(path, plan.inputs(config))
    reading = own_reading(recipe)
    reading.announce(recipe.path)
    said = "holds" if lab.parser.parse(reading, path) else "already holds"
    rule.note_export(path, plan.inputs(config))
    print(f"{path} {said} the parse, model-labelled by {lab.parser.check()}. Give it as corpus.path.")


def make_lab(config: Config) -> Lab:
    store, data_dir = expand(config["store"]), expand(config["data_dir"])
    return Lab(Store(store), data_dir, translate.runtime(config), config["pipeline"])


@contextmanager
def _tracked(
    config: Config, context: Context, recipe: EmbeddingRecipe, task: TaskRecipe | None = None
) -> Iterator[tuple[Lab, Tracker]]:
    lab = make_lab(config)
    require_licensed(
        recipe.corpus if recipe.models else None,
        [task, recipe.tuning_task, *recipe.search_tasks],
        lab.data_dir,
        lab.parser,
    )
    if config["export"]:
        check_destination(expand(config["export"]), plan.inputs(config))
    for file in recipe.files:  # before there is a run to leave behind, and before the wait for torch
        lab.file(file)
    if recipe.models:
        lab.corpus(recipe.corpus)
    logger = translate.part(config["logger"])
    flat = logged.keys(config, lab.unscored(recipe, task).result)
    name = "-".join(filter(None, [flat["name"], flat.get("task"), f"seed{config['seed']}"]))
    job = Job(name, context.command, context.launch, context.folder, {**flat, "settings": config})
    tracker = logger.load()(job, **logger.settings)
    failed = True
    try:
        yield replace(lab, runtime=replace(lab.runtime, on_point=tracker.point), diverged=_diverged), tracker
        failed = False
    finally:
        tracker.close(failed=failed)


def _record(run: Run, context: Context, name: str) -> None:
    overrides = context.overrides if name in (RESULT, TRAINED) else []
    replace(run, result=replace(run.result, sweep=context.launch, overrides=overrides)).write(
        context.folder / name
    )


def _mark_cell(config: Config, context: Context, recipe: EmbeddingRecipe, task: TaskRecipe) -> None:
    if context.in_sweep:
        details = {"failed": True, task.part.load().section: {}}
        asked = make_lab(config).unscored(recipe, task).result
        sweep.record_start(context, replace(asked, details=details, key=str(context.folder)))


def _shown(entry: Entry) -> Entry:
    """One that was built just now has been described already."""
    if not entry.built:
        progress.note(f"From the store: {describe_embedding(entry.metadata)}")
    return entry
