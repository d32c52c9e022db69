"""Plain descriptions of what to build. Making one imports no torch and reads no file."""

import gc
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from embedlab.errors import EmbedlabError
from embedlab.store.entries import Entry


@dataclass(frozen=True)
class Part:
    """A model, a combination or a task: the dotted name of its class, and its settings.

    With a `grid`, the settings that it names are chosen from its lists, on dev data.
    """

    name: str
    target: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    grid: Mapping[str, list[Any]] = field(default_factory=dict)

    def load(self) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # importing torch makes a great many objects, and searching them for garbage is slow
        try:
            return pkgutil.resolve_name(self.target)
        except (ValueError, AttributeError, ModuleNotFoundError) as error:
            raise EmbedlabError(
                f"{self.name} needs {self.target}, which cannot be imported: {error}."
            ) from error
        finally:
            if collecting:
                gc.enable()

    def untuned(self) -> "Part":
        """For a use that runs no grid: all its settings then reach the class, and so belong in its key."""
        return replace(self, grid={})

    def said(self) -> dict[str, Any]:
        """The settings that shape it. One that the class calls `key_defaults` does not, while it has that value."""
        key_defaults = getattr(self.load(), "key_defaults", {})
        return {
            name: value
            for name, value in self.settings.items()
            if name not in self.grid and not (name in key_defaults and value == key_defaults[name])
        }

    def identity(self) -> dict[str, Any]:
        """What the store hashes."""
        settings = canonical(self.said())
        return {
            "class": vars(self.load()).get("store_id", self.target),
            "version": self.load().version,
            "settings": settings,
            "grid": self.grid,
        }


def canonical(value: Any) -> Any:
    """1 and 1.0 are the same setting."""
    if isinstance(value, Mapping):
        return {name: canonical(own) for name, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(canonical, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


@dataclass(frozen=True)
class CorpusRecipe:
    """The user's `path`, or without one the corpus that the catalogue calls `name`."""

    name: str
    path: str | None = None
    min_count: int = 10
    lowercase: bool = True
    format: str = "auto"
    encoding: str = "utf-8"
    field: str = "text"

    @property
    def title(self) -> str:
        return self.path or self.name


@dataclass(frozen=True)
class FileRecipe:
    """Vectors that were made elsewhere: a file, or a pretrained set's name."""

    path: str
    encoding: str = "utf-8"
    allow_pickle: bool = False

    @property
    def name(self) -> str:
        return self.path


@dataclass(frozen=True)
class StoredRecipe:
    """Vectors that are in the store, however they came there."""

    name: str
    entry: Entry


@dataclass(frozen=True)
class TaskRecipe:
    """A task, on the catalogue's `dataset` or else on the user's `files`.

    Those are train, dev and test for tagging, of which the last two may be None, and one for a word task.
    `layout` has the settings that say how those are read, where they are not the defaults.
    """

    part: Part
    dataset: str | None
    files: tuple[str | None, ...] = ()
    encoding: str = "utf-8"
    layout: Mapping[str, Any] = field(default_factory=dict)
    hold_out: bool = False  # whether a word benchmark goes without the part that searches use

    @property
    def is_tagging(self) -> bool:
        return bool(self.part.load().section == "tagger")

    @property
    def title(self) -> str:
        return self.dataset or str(self.files[-1] or self.files[0])


@dataclass(frozen=True)
class EmbeddingRecipe:
    name: str
    corpus: CorpusRecipe
    shared: Mapping[str, int]  # dim, window and seed: the same for every source
    sources: tuple[Part | FileRecipe | StoredRecipe, ...]
    combination: Part
    tuning_task: TaskRecipe | None = None  # whose dev sentences judge the combination's grid
    vocabulary: str = "intersection"  # or union, of the sources' words
    preparation: Mapping[str, Any] = field(default_factory=dict)  # those of its settings that are on
    search_tasks: tuple[TaskRecipe, ...] = ()  # those that `auto` searches for

    @property
    def models(self) -> list[Part]:
        """The sources that are trained on the corpus."""
        return [source for source in self.sources if isinstance(source, Part)]

    @property
    def files(self) -> list[FileRecipe]:
        return [source for source in self.sources if isinstance(source, FileRecipe)]

    def alone(self, source: Part | FileRecipe | StoredRecipe) -> "EmbeddingRecipe":
        """One of its sources, as a job of its own would ask for it."""
        name = "file" if isinstance(source, FileRecipe) else source.name
        return EmbeddingRecipe(name, self.corpus, self.shared, (source,), CONCAT)


def shaping_settings(recipe: EmbeddingRecipe, task: TaskRecipe | None) -> dict[str, Any]:
    """The settings that shape a score, under their keys in the config, without the seeds."""
    corpus = recipe.corpus
    used = {name for model in recipe.models for name in model.load().shared}
    settings: dict[str, Any] = {}
    if recipe.models:
        settings |= {"corpus": corpus.title, "min_count": corpus.min_count, "lowercase": corpus.lowercase}
        settings |= {"corpus.format": corpus.format, "corpus.encoding": corpus.encoding}
        settings |= {"corpus.field": corpus.field}
    settings |= {name: value for name, value in recipe.shared.items() if name in used}
    if files := recipe.files:
        settings |= {"embedding.path": files[0].path} if len(recipe.sources) == 1 else {}
        settings |= {"embedding.encoding": files[0].encoding}
    if len(recipe.sources) > 1:
        settings["combination.vocabulary"] = recipe.vocabulary
    settings |= {f"combination.{name}": value for name, value in recipe.preparation.items()}
    if recipe.search_tasks:
        settings["auto.tasks"] = [f"{own.part.name}:{own.title}" for own in recipe.search_tasks]
    parts = {f"models.{model.name}": model.untuned() for model in recipe.models}
    parts |= {"combination": recipe.combination} | ({task.part.load().section: task.part} if task else {})
    for prefix, part in parts.items():
        own = {"tune": True} if part.grid else {}
        own |= part.said()
        settings |= {f"{prefix}.{name}": value for name, value in own.items()}
        settings |= {f"{prefix}.{name}_grid": values for name, values in part.grid.items()}
    if task:
        files_before_test = zip(("task.train", "task.dev"), task.files[:-1], strict=False)
        settings |= {key: path for key, path in files_before_test if path}
        settings |= {f"task.{name}": value for name, value in task.layout.items()}
        settings |= {"hold_out": True} if task.hold_out else {}
    if recipe.tuning_task:
        settings["combination.dataset"] = recipe.tuning_task.dataset
    for judge in filter(None, [recipe.tuning_task, *recipe.search_tasks]):
        prefix = f"combination.judge.{judge.part.load().section}"
        settings |= {f"{prefix}.{name}": value for name, value in judge.part.untuned().said().items()}
    if recipe.search_tasks:  # its own stand in a section of their own
        for name in sorted(recipe.combination.settings.keys() - {"dim"}):
            settings[f"auto.{name}"] = settings.pop(f"combination.{name}")
    return {key: value for key, value in settings.items() if key.rpartition(".")[2] != "seed"}


RANDOM = Part("random", "embedlab.models.random.Random")
CONCAT = Part("concat", "embedlab.combine.concat.Concat")
