"""Whatever gives an embedding: a model, a file, an entry of the store, or a combination of those.

What is made from vectors is keyed by their content, not their recipe: threads make training vary, so vectors
that were removed and trained again must not inherit the old ones' scores.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from numpy.linalg import LinAlgError

from embedlab.combine.preparation import Preparation
from embedlab.component import ComponentSpec, canonical
from embedlab.embedding import Embedding
from embedlab.errors import DivergedError, EmbedlabError, OutOfRangeError
from embedlab.experiment.corpora import CorpusRecipe
from embedlab.experiment.describe import describe_embedding
from embedlab.experiment.workspace import Workspace
from embedlab.formats.vectors.values import check_range, largest
from embedlab.models.teacher import Teacher
from embedlab.store.entries import Entry
from embedlab.store.vectors import check_stored, open_embedding, save_embedding
from embedlab.system import progress
from embedlab.system.runtime import Runtime

Grid = Mapping[str, list[Any]]
"""For each of some settings, the values to choose from."""
NO_GRID: Grid = {}


class Source(ABC):
    """Has a key, and builds an `Embedding` from its inputs."""

    resumes: ClassVar[bool] = False  # whether it keeps a checkpoint

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def members(self) -> Sequence["Source"]:
        """What it combines, or else itself."""
        return [self]

    @property
    def combination(self) -> str:
        return "concat"

    @property
    def corpora(self) -> list[CorpusRecipe]:
        """Those that it is trained on."""
        return []

    @property
    def teachers(self) -> list[Teacher]:
        """Those that it is distilled from."""
        return [teacher for member in self.members if member is not self for teacher in member.teachers]

    @property
    def scaled_by(self) -> str:
        """The settings to change if its values are out of range."""
        return "their scale"

    @property
    def unloaded(self) -> Callable[[], object] | None:
        """What imports PyTorch for it, if it trains and that is still to do."""
        return None

    def inputs(self, workspace: Workspace) -> list[Entry]:
        """The entries that it is made from, which are built if need be."""
        return []

    def settled(self, workspace: Workspace) -> "Source":
        """With a value for each setting that is left to `effort`. That takes the data, or a search."""
        return self

    @abstractmethod
    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        """What the store hashes, with the `grid` in the place of the settings that it chooses."""

    @abstractmethod
    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding: ...

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        """Those that shape it, under their keys in the config."""
        return {}

    def updated(self, settings: Mapping[str, Any]) -> "Source":
        raise EmbedlabError(f"{self.name} has no settings to tune.")

    def save(self, inputs: Sequence[Entry], folder: Path, runtime: Runtime) -> dict[str, Any]:
        return save_embedding(self.build(inputs, runtime), folder, self.name, self.scaled_by)

    def entry(self, workspace: Workspace) -> Entry:
        """What the store has, after building it if need be."""
        inputs = self.inputs(workspace)
        checkpoint = workspace.store.checkpoint("embedding", identity := self.identity(workspace, inputs))

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            if message := workspace.diverged.get(checkpoint.stem):
                raise EmbedlabError(message)
            try:
                runtime = replace(runtime, checkpoint=checkpoint if self.resumes else None)
                return {"name": self.name, **self.save(inputs, folder, runtime)}
            except DivergedError as error:
                workspace.diverged[checkpoint.stem] = str(error)
                checkpoint.unlink(missing_ok=True)
                raise

        entry = workspace.get("embedding", identity, make, self.unloaded)
        entry = replace(entry, metadata=entry.metadata | self.as_asked(inputs))
        check_stored(entry, self.scaled_by)
        if entry.built:
            progress.note(describe_embedding(entry.metadata))
        return entry

    def as_asked(self, inputs: Sequence[Entry]) -> dict[str, Any]:
        """Metadata that follows the request: the same content may have been stored under other names."""
        return {}


@dataclass(frozen=True)
class CombinedSource(Source):
    spec: ComponentSpec
    sources: Sequence[Source]
    vocabulary: str = "intersection"  # or union, of the sources' words
    preparation: Mapping[str, Any] = field(default_factory=dict)  # those of its settings that are on

    @property
    def name(self) -> str:
        return self.spec.name

    combination = name

    @property
    def members(self) -> Sequence[Source]:
        return self.sources

    @property
    def corpora(self) -> list[CorpusRecipe]:
        return [corpus for source in self.sources for corpus in source.corpora]

    @property
    def scaled_by(self) -> str:
        names = ["weights"] * ("weights" in self.preparation)
        names += [name for name in self.spec.declared("scaled_by") if self.spec.settings.get(name)]
        return " or ".join(f"combination.{name}" for name in names) or "the scale of its sources"

    @property
    def unloaded(self) -> Callable[[], object] | None:
        return self.spec.unloaded

    def inputs(self, workspace: Workspace) -> list[Entry]:
        return [source.entry(workspace) for source in self.sources]

    def settled(self, workspace: Workspace) -> "CombinedSource":
        return replace(self, sources=[source.settled(workspace) for source in self.sources])

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        identity = {"sources": [entry.metadata["digest"] for entry in inputs], **self.spec.identity(grid)}
        identity |= {"vocabulary": self.vocabulary} if self.vocabulary != "intersection" else {}
        identity |= {"preparation": canonical(self.preparation)} if self.preparation else {}
        return identity | workspace.flags(self.spec)

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        sources, preparation = list(map(open_embedding, inputs)), Preparation(**self.preparation)
        try:
            embedding = self.spec.build().combine(sources, runtime, self.vocabulary, preparation)
        except LinAlgError as error:  # LAPACK's answer to infinity
            raise OutOfRangeError(f"{self.name} overflowed ({error}): lower {self.scaled_by}.") from error
        check_range(largest(embedding.vectors), self.name, self.scaled_by)  # a trial is scored unstored
        return noting(embedding, settings={**self.spec.settings, **self.preparation}, **self.as_asked(inputs))

    def as_asked(self, inputs: Sequence[Entry]) -> dict[str, Any]:
        corpus = next(filter(None, (entry.metadata.get("corpus") for entry in inputs)), None)
        return {"corpus": corpus, "sources": [entry.metadata for entry in inputs]}

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        settings = {
            key: value for source in self.sources for key, value in source.settings(workspace).items()
        }
        if self.sources[1:]:
            settings.pop("embedding.path", None)
            settings["combination.vocabulary"] = self.vocabulary
        return settings | keyed(workspace, "combination", self.spec.updated(self.preparation), grid)

    def updated(self, settings: Mapping[str, Any]) -> "CombinedSource":
        return replace(self, spec=self.spec.updated(settings))


def noting(embedding: Embedding, **provenance: Any) -> Embedding:
    return replace(embedding, provenance={**embedding.provenance, **provenance})


def keyed(workspace: Workspace, section: str, part: ComponentSpec, grid: Grid = NO_GRID) -> dict[str, Any]:
    """What shapes a part, under its keys in the config, without the seed."""
    settings = ({"tune": True} if grid else {}) | part.shaping(grid)
    settings |= {f"{name}_grid": values for name, values in grid.items()}
    settings |= {f"trainer.{flag}": value for flag, value in workspace.flags(part).get("trainer", {}).items()}
    return {f"{section}.{name}": value for name, value in settings.items() if name != "seed"}
