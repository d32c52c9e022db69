"""Plain descriptions of what to build. Making one imports no torch and reads no file."""

import gc
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from embedlab.errors import EmbedlabError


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

    def identity(self) -> dict[str, Any]:
        """What the store hashes. 1 and 1.0 are the same setting."""
        settings = {
            name: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, value in self.settings.items()
            if name not in self.grid
        }
        return {"class": self.target, "version": self.load().version, "settings": settings, "grid": self.grid}


@dataclass(frozen=True)
class CorpusRecipe:
    """The user's `path`, or without one the corpus that the catalogue calls `name`."""

    name: str
    path: str | None = None
    min_count: int = 10
    lowercase: bool = True
    format: str = "auto"
    encoding: str = "utf-8"

    @property
    def title(self) -> str:
        return self.path or self.name


@dataclass(frozen=True)
class FileRecipe:
    """Vectors that were made elsewhere."""

    path: str
    encoding: str = "utf-8"

    @property
    def name(self) -> str:
        return self.path


@dataclass(frozen=True)
class TaskRecipe:
    """A task, on the catalogue's `dataset` or else on the user's train, dev and test `files`."""

    part: Part
    dataset: str | None
    files: tuple[str, ...] = ()
    encoding: str = "utf-8"


@dataclass(frozen=True)
class EmbeddingRecipe:
    name: str
    corpus: CorpusRecipe
    shared: Mapping[str, int]  # dim, window and seed: the same for every source
    sources: tuple[Part | FileRecipe, ...]
    combination: Part
    tuning_task: TaskRecipe | None = None  # whose dev sentences judge the combination's grid

    @property
    def models(self) -> list[Part]:
        """The sources that are trained on the corpus."""
        return [source for source in self.sources if isinstance(source, Part)]


def shaping_settings(recipe: EmbeddingRecipe, task: TaskRecipe) -> dict[str, Any]:
    """The settings that shape a score, under their keys in the config, without the seeds."""
    corpus = recipe.corpus
    used = {name for model in recipe.models for name in model.load().shared}
    settings: dict[str, Any] = {}
    if recipe.models:
        settings |= {"corpus": corpus.title, "min_count": corpus.min_count, "lowercase": corpus.lowercase}
        settings |= {"corpus.format": corpus.format, "corpus.encoding": corpus.encoding}
    settings |= {name: value for name, value in recipe.shared.items() if name in used}
    for source in recipe.sources:
        if isinstance(source, FileRecipe):
            settings |= {"embedding.path": source.path, "embedding.encoding": source.encoding}
    parts = {f"models.{model.name}": model for model in recipe.models}
    parts |= {"combination": recipe.combination, task.part.load().section: task.part}
    for prefix, part in parts.items():
        own = {"tune": True} if part.grid else {}
        own |= {name: value for name, value in part.settings.items() if name not in part.grid}
        settings |= {f"{prefix}.{name}": value for name, value in own.items()}
        settings |= {f"{prefix}.{name}_grid": values for name, values in part.grid.items()}
    settings |= dict(zip(("task.train", "task.dev"), task.files, strict=False))
    if recipe.tuning_task:
        settings["combination.dataset"] = recipe.tuning_task.dataset
    return {key: value for key, value in settings.items() if key.rpartition(".")[2] != "seed"}


RANDOM = Part("random", "embedlab.models.random.Random")
CONCAT = Part("concat", "embedlab.combine.concat.Concat")
