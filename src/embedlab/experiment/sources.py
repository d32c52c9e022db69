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
    """A way to get an embedding. It has a key in the store, and builds an `Embedding` from its inputs."""

    resumes: ClassVar[bool] = False  # whether it keeps a checkpoint

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def members(self) -> Sequence["Source"]:
        """The sources that it combines, or else the source itself."""
        return [self]

    @property
    def combination(self) -> str:
        """The name of its combination. A single source counts as a concatenation of one."""
        return "concat"

    @property
    def corpora(self) -> list[CorpusRecipe]:
        """The corpora that it is trained on."""
        return []

    @property
    def teachers(self) -> list[Teacher]:
        """The teachers that it is distilled from."""
        return [teacher for member in self.members if member is not self for teacher in member.teachers]

    @property
    def scaled_by(self) -> str:
        """The settings to change if its values are out of range."""
        return "their scale"

    @property
    def unloaded(self) -> Callable[[], object] | None:
        """A function that imports the libraries which it trains with, or None if there is none to import."""
        return None

    def inputs(self, workspace: Workspace) -> list[Entry]:
        """The entries that it is made from, which are built if need be."""
        return []

    def settled(self, workspace: Workspace) -> "Source":
        """The source with a value for each setting that is left to `effort`, by the data or by a search."""
        return self

    @abstractmethod
    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        """What the store hashes, with the `grid` in the place of the settings that it chooses."""

    @abstractmethod
    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        """Make the embedding from the entries of `inputs`, without storing it."""

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        """The settings that shape it, under their keys in the config."""
        return {}

    def updated(self, settings: Mapping[str, Any]) -> "Source":
        """The source with these settings over its own, as a trial of a search."""
        raise EmbedlabError(f"{self.name} has no settings to tune.")

    def save(self, inputs: Sequence[Entry], folder: Path, runtime: Runtime) -> dict[str, Any]:
        """Build the embedding into the folder of its entry, and return the entry's metadata."""
        return save_embedding(self.build(inputs, runtime), folder, self.name, self.scaled_by)

    def entry(self, workspace: Workspace) -> Entry:
        """The embedding in the store, which is built if need be."""
        inputs = self.inputs(workspace)
        identity = self.identity(workspace, inputs)
        checkpoint = workspace.store.checkpoint("embedding", identity)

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
            progress.step(describe_embedding(entry.metadata))
        return entry

    def as_asked(self, inputs: Sequence[Entry]) -> dict[str, Any]:
        """Metadata to lay over the entry's, since the same content may have been stored under other names."""
        return {}


@dataclass(frozen=True)
class CombinedSource(Source):
    """Several sources, merged by the combination that `spec` names."""

    spec: ComponentSpec
    sources: Sequence[Source]
    vocabulary: str = "intersection"  # or union, of the sources' words
    preparation: Mapping[str, Any] = field(default_factory=dict)  # the settings of `Preparation` that are on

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
        names = ["weights"] if "weights" in self.preparation else []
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
        if self.vocabulary != "intersection":
            identity["vocabulary"] = self.vocabulary
        if self.preparation:
            identity["preparation"] = canonical(self.preparation)
        return identity | workspace.flags(self.spec)

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        sources = list(map(open_embedding, inputs))
        preparation = Preparation(**self.preparation)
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
        if len(self.sources) > 1:
            settings.pop("embedding.path", None)
            settings["combination.vocabulary"] = self.vocabulary
        return settings | config_keys(workspace, "combination", self.spec.updated(self.preparation), grid)

    def updated(self, settings: Mapping[str, Any]) -> "CombinedSource":
        return replace(self, spec=self.spec.updated(settings))


def noting(embedding: Embedding, **provenance: Any) -> Embedding:
    """The embedding with these items added to its provenance."""
    return replace(embedding, provenance={**embedding.provenance, **provenance})


def config_keys(
    workspace: Workspace, section: str, spec: ComponentSpec, grid: Grid = NO_GRID
) -> dict[str, Any]:
    """The settings that shape a component, but for its seed, under their keys in a section of the config."""
    settings: dict[str, Any] = {"tune": True} if grid else {}
    settings |= spec.shaping(grid)
    settings |= {f"{name}_grid": values for name, values in grid.items()}
    settings |= {f"trainer.{flag}": value for flag, value in workspace.flags(spec).get("trainer", {}).items()}
    return {f"{section}.{name}": value for name, value in settings.items() if name != "seed"}
