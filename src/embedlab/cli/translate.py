"""From a composed config to the plain recipes that the rest of embedlab takes."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from embedlab.cli import conf
from embedlab.config import rules as settings
from embedlab.cores import threads_for, usable_cores
from embedlab.datasets.pretrained import PRETRAINED
from embedlab.errors import EmbedlabError, suggest
from embedlab.experiment.recipes import (
    CONCAT,
    RANDOM,
    CorpusRecipe,
    EmbeddingRecipe,
    FileRecipe,
    Part,
    TaskRecipe,
)
from embedlab.runtime import Runtime

Config = Mapping[str, Any]

_SPLITS = ("train", "dev", "test")
_PREPARATION = ("centre", "drop_top", "unit_length", "weights")
_LAYOUT = ("format", "word_column", "tag_column", "rating_column")


def resolve(config: DictConfig) -> dict[str, Any]:
    values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    # These two hold a copy of `tagger`, `analogy` or `auto`, under which name a fault is reported.
    settings.check(dict(sorted(values.items(), key=lambda item: item[0] in ("task", "combination"))))
    return dict(values)


def runtime(config: Config) -> Runtime:
    own = {key: config[key] for key in ("memory_mb", "repeatable", "checkpoint_seconds")}
    threads = threads_for(config["threads"] or max(1, usable_cores() // config["jobs_at_once"]))
    return Runtime(
        threads, yielding=not (config["threads"] or config["repeatable"]), **own, **config["trainer"]
    )


def part(node: Config, options: Config | None = None) -> Part:
    """`tune` and the keys that end in `_grid` become the part's grid, unless the class itself takes them."""
    own = {key: value for key, value in node.items() if key not in ("name", "_target_")}
    options = own if options is None else options
    whole = Part(node["name"], node["_target_"], options)
    tuning = _tuning_keys(whole)
    grid = {key.removesuffix("_grid"): options[key] for key in tuning if key != "tune"}
    plain = {key: value for key, value in options.items() if key not in tuning}
    return replace(whole, settings=plain, grid=grid if "tune" in tuning and options["tune"] else {})


def _tuning_keys(whole: Part) -> list[str]:
    settings = whole.settings
    keys = [key for key in settings if key == "tune" or key.endswith("_grid")]
    grids = [key for key in keys if "tune" in keys and isinstance(settings[key], list)]
    usual = bool(grids) and all(key.removesuffix("_grid") in settings for key in keys)
    if not keys or (usual and whole.name not in conf.learners()):
        return keys  # without the wait for torch
    classes = [kind for kind in whole.load().__mro__[:-1] if "__init__" in vars(kind)]
    specs = [inspect.getfullargspec(kind.__init__) for kind in classes]
    if all(spec.varkw for spec in specs):  # it takes any name
        keys = ["tune", *grids] if grids else []
    return [key for key in keys if not any(key in (*spec.args, *spec.kwonlyargs) for spec in specs)]


def corpus(config: Config) -> CorpusRecipe:
    shared = {key: config[key] for key in ("min_count", "lowercase")}
    return CorpusRecipe(config["data"]["corpus"], **config["corpus"], **shared)


def single(config: Config, model: Part) -> EmbeddingRecipe:
    shared = {key: config[key] for key in ("dim", "window", "seed")}
    return EmbeddingRecipe(model.name, corpus(config), shared, (model,), CONCAT)


def embedding(config: Config, *, data_chosen: bool) -> EmbeddingRecipe:
    name, sources = _sources(config)
    node, judge = dict(config["combination"]), None
    dataset = node.pop("dataset", None) or datasets(config, data_chosen=data_chosen).get("ner")
    preparation = {key: value for key in _PREPARATION if (value := node.pop(key))}
    for key in "weights", "geometry":
        if (weights := config["combination"].get(key)) and (len(weights) != len(sources) or not any(weights)):
            names = ", ".join(source.name for source in sources)
            raise EmbedlabError(f"combination.{key} needs a number for each of {names}, not all 0.")
    searched: tuple[TaskRecipe, ...] = ()
    if node["name"] == "auto":
        if preparation:
            raise EmbedlabError(
                f"auto chooses combination.{min(preparation)} itself: combination=blend takes it."
            )
        node |= node.pop("settings")
        searched = _search_tasks(config, node.pop("tasks"), data_chosen=data_chosen)
    vocabulary, combination = node.pop("vocabulary"), part(node)
    if combination.grid:
        if not dataset:
            raise EmbedlabError(
                "combination.tune needs NER data: choose data=open, or set combination.dataset."
            )
        judge = TaskRecipe(part(conf.option("task", "ner"), {**config["tagger"], "tune": False}), dataset)
    return replace(
        single(config, RANDOM),
        name=name,
        sources=sources,
        combination=combination,
        tuning_task=judge,
        vocabulary=vocabulary,
        preparation=preparation,
        search_tasks=searched,
    )


def _search_tasks(
    config: Config, names: Sequence[str] | None, *, data_chosen: bool
) -> tuple[TaskRecipe, ...]:
    """The job's own task keeps its files and data set. One search serves every seed of the tagger."""
    own = {
        "tagger": {**config["tagger"], "tune": False, "seed": config["auto"]["seed"]},
        "analogy": config["analogy"],
    }
    recipes = []
    for name in sorted(set(names or datasets(config, data_chosen=data_chosen))):
        if name not in conf.options("task"):
            raise EmbedlabError(f"auto.tasks has {name!r}: {suggest(name, conf.options('task'))}")
        node = conf.option("task", name)
        section = node.get("settings")
        node = config["task"] if name == config["task"]["name"] else node
        node = {**node, "settings": own.get(section[2:-1], {}) if isinstance(section, str) else section or {}}
        recipes.append(replace(task({**config, "task": node}, data_chosen=data_chosen), hold_out=False))
    return tuple(recipes)


def _sources(config: Config) -> tuple[str, tuple[Part | FileRecipe, ...]]:
    """The embedding's name, and what it is made of."""
    node = config["embedding"]

    def file(path: str) -> FileRecipe:
        return FileRecipe(path, node["encoding"], node["allow_pickle"])

    if "sources" not in node:
        if node["path"] is None:
            raise EmbedlabError("embedding=file needs the file, as in embedding.path=my.vec.")
        return node["name"], (file(node["path"]),)
    models = {RANDOM.name: RANDOM, **{name: part(model) for name, model in config["models"].items()}}
    for name in node["sources"]:
        if name not in (*models, *PRETRAINED) and not (
            Path(name).suffix or "/" in name or Path(name).exists()
        ):
            raise EmbedlabError(
                f"embedding.sources has {name!r}, which is no model, pretrained set or file: "
                f"{suggest(name, [*models, *PRETRAINED])}"
            )
    name = node["name"]
    if name in conf.options("embedding") and node["sources"] != conf.sources(name):
        name = "custom"  # these are not the sources that the name stands for
    return name, tuple(models.get(source) or file(source) for source in node["sources"])


def task_part(config: Config) -> Part:
    return part(config["task"], config["task"].get("settings", {}))


def task(config: Config, *, data_chosen: bool) -> TaskRecipe:
    node = config["task"]
    name, chosen = node["name"], task_part(config)
    layout = {key: node[key] for key in _LAYOUT if node.get(key) not in (None, "auto")}
    files = tuple(node[key] for key in (*_SPLITS, "path") if key in node)
    hold_out = bool(config["hold_out"]) and "train" not in node
    own_key = "path" if "path" in node else "train"
    if any(files):
        if not files[0]:
            raise EmbedlabError("Your own task data needs task.train too.")
        if node["dataset"]:
            raise EmbedlabError(f"Give either task.dataset or task.{own_key}, not both.")
        return TaskRecipe(chosen, None, files, node["encoding"], layout, hold_out)
    if layout:
        raise EmbedlabError(f"task.{min(layout)} is for your own files: give task.{own_key}.")
    if dataset := node["dataset"] or datasets(config, data_chosen=data_chosen).get(name):
        return TaskRecipe(chosen, dataset, hold_out=hold_out)
    if name in config["data"]["datasets"]:
        raise EmbedlabError(
            f"task={name} on your own corpus or vectors needs labels: choose data=open, give task.train, "
            "or ask for the model-labelled data=sample."
        )
    presets = [
        f"data={preset}" for preset in conf.options("data") if name in conf.option("data", preset)["datasets"]
    ]
    advice = f"{' or '.join(presets)} has it" if presets else "set task.dataset or task.path"
    raise EmbedlabError(f"data={config['data']['name']} has no data for task={name}: {advice}.")


def datasets(config: Config, *, data_chosen: bool) -> dict[str, str]:
    """Task -> data set. Unless `data` is chosen, a user's corpus or vectors get only word benchmarks."""
    node = config["embedding"]
    own = (
        config["corpus"]["path"]
        or node["path"]
        or set(node.get("sources", [])) - {RANDOM.name, *config["models"]}
    )
    if data_chosen or not own:
        return dict(config["data"]["datasets"])
    public = conf.option("data", "open")["datasets"]
    return {name: dataset for name, dataset in public.items() if "train" not in conf.option("task", name)}
