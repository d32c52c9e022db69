"""From a composed config to the plain recipes that the rest of embedlab takes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from omegaconf import DictConfig, OmegaConf

from embedlab import settings
from embedlab.cli import conf
from embedlab.cores import usable_cores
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


def resolve(config: DictConfig) -> dict[str, Any]:
    values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    # A task's settings are a copy of `tagger` or `analogy`, under which name a fault is reported.
    settings.check(dict(sorted(values.items(), key=lambda item: item[0] == "task")))
    return dict(values)


def runtime(config: Config) -> Runtime:
    return Runtime(
        threads=config["threads"] or usable_cores(), memory_mb=config["memory_mb"], **config["trainer"]
    )


def part(node: Config, options: Config | None = None) -> Part:
    """`tune` and the keys that end in `_grid` become the part's grid."""
    own = {key: value for key, value in node.items() if key not in ("name", "_target_")}
    options = own if options is None else options
    grid = {key.removesuffix("_grid"): value for key, value in options.items() if key.endswith("_grid")}
    plain = {key: value for key, value in options.items() if key != "tune" and not key.endswith("_grid")}
    return Part(node["name"], node["_target_"], plain, grid if options.get("tune") else {})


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
    combination = part(node)
    if combination.grid:
        if not dataset:
            raise EmbedlabError(
                "combination.tune needs NER data: choose data=open, or set combination.dataset."
            )
        judge = TaskRecipe(part(conf.option("task", "ner"), {**config["tagger"], "tune": False}), dataset)
    return replace(
        single(config, RANDOM), name=name, sources=sources, combination=combination, tuning_task=judge
    )


def _sources(config: Config) -> tuple[str, tuple[Part | FileRecipe, ...]]:
    """The embedding's name, and what it is made of."""
    node = config["embedding"]
    if "path" in node:
        if node["path"] is None:
            raise EmbedlabError("embedding=file needs the file, as in embedding.path=my.vec.")
        return node["name"], (FileRecipe(node["path"], node["encoding"]),)
    models = {RANDOM.name: RANDOM, **{name: part(model) for name, model in config["models"].items()}}
    for name in node["sources"]:
        if name not in models:
            raise EmbedlabError(f"embedding.sources has {name!r}, which is no model: {suggest(name, models)}")
    name = node["name"]
    if name in conf.options("embedding") and node["sources"] != conf.sources(name):
        name = "custom"  # these are not the sources that the name stands for
    return name, tuple(models[source] for source in node["sources"])


def task(config: Config, *, data_chosen: bool) -> TaskRecipe:
    node = config["task"]
    name, chosen = node["name"], part(node, node.get("settings", {}))
    if any(node.get(split) for split in _SPLITS):
        if missing := [f"task.{split}" for split in _SPLITS if not node[split]]:
            raise EmbedlabError(f"Your own task data needs {' and '.join(missing)} too.")
        if node["dataset"]:
            raise EmbedlabError("Give either task.dataset or task.train, task.dev and task.test, not both.")
        return TaskRecipe(chosen, None, tuple(node[split] for split in _SPLITS), node["encoding"])
    if dataset := node["dataset"] or datasets(config, data_chosen=data_chosen).get(name):
        return TaskRecipe(chosen, dataset)
    if name in config["data"]["datasets"]:
        raise EmbedlabError(
            f"task={name} on your own corpus or vectors needs labels: choose data=open, give task.train, "
            "task.dev and task.test, or ask for the model-labelled data=sample."
        )
    presets = [
        f"data={preset}" for preset in conf.options("data") if name in conf.option("data", preset)["datasets"]
    ]
    advice = f"{' or '.join(presets)} has it" if presets else "set task.dataset"
    raise EmbedlabError(f"data={config['data']['name']} has no data for task={name}: {advice}.")


def datasets(config: Config, *, data_chosen: bool) -> dict[str, str]:
    """Task -> data set. Unless `data` is chosen, a user's corpus or vectors get only word benchmarks."""
    if data_chosen or not (config["corpus"]["path"] or config["embedding"].get("path")):
        return dict(config["data"]["datasets"])
    public = conf.option("data", "open")["datasets"]
    return {name: dataset for name, dataset in public.items() if "train" not in conf.option("task", name)}
