"""A job's settings as typed values. Nothing outside `config/` reads Hydra's config by key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from embedlab.config import defaults
from embedlab.config.compose import resolve
from embedlab.config.defaults import VectorOrigins
from embedlab.config.inputs import inputs
from embedlab.config.options import UNCHOSEN, Options
from embedlab.config.overrides import Override
from embedlab.effort import ByEffort, as_recorded
from embedlab.formats.paths import InputPattern
from embedlab.inference.model_file import PREDICTORS
from embedlab.system.files import expand

Node = Mapping[str, Any]
"""A component's YAML. Only its class knows its keys, so it is a mapping until it is a `ComponentSpec`."""


@dataclass(frozen=True)
class DataSettings:
    """The data preset."""

    name: str
    corpus: str
    datasets: Mapping[str, str]  # task -> data set
    usable: Mapping[str, str]  # of this job: without data=, the user's corpus or vectors get word benchmarks


@dataclass(frozen=True)
class TextSettings:
    """Text to read: the section `corpus`, or `text` of the command `tag`."""

    path: str | list[str] | None = None
    format: str = "auto"
    field: str = "text"
    encoding: str = "utf-8"


@dataclass(frozen=True)
class EmbeddingSettings:
    """The section `embedding`. Without `sources`, the vectors are those of the file `path`."""

    name: str = ""
    sources: list[str] | None = None
    path: str | None = None
    encoding: str = "utf-8"
    allow_pickle: bool = False


@dataclass(frozen=True)
class ExportSettings:
    """The setting `export`, and those that say how to write it."""

    path: Path | None = None
    format: str | None = None
    precision: str | None = None
    language: str = "en"
    underscores: bool = False

    def format_overrides(self) -> list[Override]:
        """The overrides that give this format, precision and language, where they are not the defaults."""
        default = ExportSettings()
        return [
            Override.of(f"export_{name}", getattr(self, name))
            for name in ("format", "precision", "language")
            if getattr(self, name) != getattr(default, name)
        ]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """One job's settings, which conf/ explains. Only some commands have those with a default here."""

    # As the config has them.
    effort: str
    unknown: str | None
    pooling: str | None
    lexical: bool
    centre: bool | ByEffort
    whiten: float | ByEffort
    dim: int
    min_count: int | ByEffort
    window: int
    lowercase: bool
    seed: int
    hold_out: bool | None
    threads: int | None
    jobs_at_once: int
    repeatable: bool | None
    checkpoint_seconds: float
    memory_mb: int
    store: str
    data_dir: str
    pipeline: str
    teacher: str | None
    floor: bool = False
    with_sources: bool = False
    also: list[str] | None = None
    words: list[str] | None = None
    queries: list[str] | None = None
    count: int = 0
    trainer: Node
    logger: Node
    model: Node | None = None
    models: Mapping[str, Node] = field(default_factory=dict)
    combination: Node = field(default_factory=dict)
    task: Node = field(default_factory=dict)

    # Gathered from several keys, or derived from them.
    data: DataSettings
    corpus: TextSettings
    text: TextSettings
    embedding: EmbeddingSettings
    export: ExportSettings
    saves: Mapping[str, Path]  # the kind of predictor -> the file of its setting `save`, where that is set
    loads: Mapping[str, str]  # likewise
    query_prompt: str | None  # the teacher's
    document_prompt: str | None
    thorough_seconds: float
    thorough_seed: int
    search_tasks: list[str] | None  # auto.tasks
    chosen_task: str | None  # the name of the task, unless the user has chosen none
    task_is_corpus: bool
    tagger_model: str | None
    keeps_tagger: bool  # whether its tagger is saved or used, and not only scored
    edited_models: list[str]  # those whose settings are not those of their files
    inputs: list[InputPattern]  # all that the settings name for reading
    base: Path | None  # the folder that inputs are relative to, where Hydra has left it for the job's
    for_logger: Mapping[str, Any]  # the whole config, as plain values
    options: Options
    choice: Callable[[str, str], Node]  # the node that a choice of a group would have under these settings

    @classmethod
    def of(
        cls,
        config: DictConfig,
        options: Options,
        base: Path | None = None,
        vectors: VectorOrigins | None = None,
    ) -> "Settings":
        """Resolve and check a config. `vectors` describes finished ones, in the place of `embedding`."""
        with defaults.given_vectors(vectors):
            values = resolve(config)
            origins = defaults.vector_origins(values)
        task_is_corpus = defaults.task_is_corpus(values)
        data = values["data"]
        task = values.get("task")
        tagger = values["tagger"]
        is_users = values["corpus"]["path"] or origins.any_from_outside or task_is_corpus
        usable = data.get("user_datasets", data["datasets"]) if is_users else data["datasets"]
        models: Any = OmegaConf.to_container(config.models) if "models" in values else {}
        derived = {
            "data": DataSettings(data["name"], data["corpus"], data["datasets"], usable),
            "corpus": TextSettings(**values["corpus"]),
            "text": TextSettings(**values.get("text", {})),
            "embedding": EmbeddingSettings(**values.get("embedding", {})),
            "export": ExportSettings(
                values["export"] and expand(values["export"]),
                values["export_format"],
                values["export_precision"],
                values["export_language"],
                values["underscores"],
            ),
            "saves": {kind: expand(values[kind]["save"]) for kind in PREDICTORS if values[kind]["save"]},
            "loads": {kind: values[kind]["load"] for kind in PREDICTORS if values[kind]["load"]},
            "query_prompt": values["teacher_prompts"]["query"],
            "document_prompt": values["teacher_prompts"]["document"],
            "thorough_seconds": values["thorough"]["seconds"],
            "thorough_seed": values["thorough"]["seed"],
            "search_tasks": values["auto"]["tasks"],
            "chosen_task": task.get("name") if task and UNCHOSEN not in task else None,
            "task_is_corpus": task_is_corpus,
            "tagger_model": tagger.get("model"),
            "keeps_tagger": bool(tagger["save"]) or "text" in values,
            "edited_models": [name for name, node in models.items() if node != options.models.get(name)],
            "inputs": inputs(values, base),
            "base": base,
            "for_logger": as_recorded(values),
            "options": options,
            "choice": partial(_choice, config, options, vectors),
        }
        names = {item.name for item in fields(cls)}
        plain = {key: value for key, value in values.items() if key in names}
        return cls(**(plain | derived))

    def located(self, path: str, *, if_there: bool = False) -> str:
        """An input's path from the job's working folder. `if_there` is for a name that need not be a path."""
        if self.base is None:
            return path
        moved = self.base / expand(path)
        return path if if_there and not moved.exists() else str(moved)


def _choice(
    config: DictConfig, options: Options, vectors: VectorOrigins | None, group: str, name: str
) -> Node:
    node = OmegaConf.create(options.node(group, name), parent=config)
    with defaults.given_vectors(vectors):
        resolved: Any = OmegaConf.to_container(node, resolve=True)
    return dict(resolved)
