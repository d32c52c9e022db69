"""Sources whose vectors were made elsewhere: in a file, in memory, or earlier in the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from embedlab.datasets import pretrained
from embedlab.embedding import Embedding
from embedlab.experiment.corpora import check_unchanged
from embedlab.experiment.describe import describe_embedding
from embedlab.experiment.sources import NO_GRID, Grid, Source
from embedlab.experiment.workspace import Workspace
from embedlab.formats.paths import find_one
from embedlab.formats.source import InputFile
from embedlab.formats.vectors import pickled, read
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.vectors import checked, content_identity, open_embedding, save_vector_file
from embedlab.system import progress
from embedlab.system.digests import digest
from embedlab.system.files import expand
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class FromFile(Source):
    """The vectors of a file, or else of the pretrained set of that name, parsed once into the store."""

    path: str
    encoding: str = "utf-8"
    allow_pickle: bool = False

    @property
    def name(self) -> str:
        return self.path

    def inputs(self, workspace: Workspace) -> list[Entry]:
        return [self.entry(workspace)]

    def identity(
        self, workspace: Workspace, inputs: Sequence[Entry] = (), grid: Grid = NO_GRID
    ) -> dict[str, Any]:
        file = self._file(workspace)
        memo = workspace.store.digests
        identity: dict[str, Any] = {
            "sha256": digest(file.path, memo),
            "encoding": file.encoding,
            "version": read.VERSION,
        }
        if file.member:
            identity["member"] = file.member
        if guesses := read.guesses(file):
            identity["guesses"] = guesses
        if self.allow_pickle and pickled.is_pickle(next(file.ascii_blocks()[0], b"")):
            identity["arrays"] = [digest(path, memo) for path in pickled.side_files(file.path)]
        return identity

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        return open_embedding(inputs[0])

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        return {"embedding.path": self.name, "embedding.encoding": self.encoding}

    def entry(self, workspace: Workspace) -> Entry:
        file = self._file(workspace)
        identity = self.identity(workspace)

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            metadata = save_vector_file(file, folder, allow_pickle=self.allow_pickle)
            check_unchanged(self.name, identity, lambda: self.identity(workspace))
            return {
                "name": self.name,
                **metadata,
                "sha256": identity["sha256"],
                "digest": fingerprint(identity),
            }

        entry = workspace.get("embedding", identity, make)
        entry.metadata["name"] = self.name  # a copy of the file may have been stored under another name
        if entry.built:
            progress.step(describe_embedding(entry.metadata))
        for warning in entry.metadata["warnings"]:
            progress.warn(f"{file}, {warning}")
        return entry

    def _file(self, workspace: Workspace) -> InputFile:
        if self.name in pretrained.PRETRAINED and not expand(self.name).is_file():
            return InputFile(pretrained.locate(self.name, workspace.data_dir))
        return find_one(self.name, self.encoding, "embedding.encoding")


@dataclass(frozen=True)
class InMemory(Source):
    """An `Embedding` object, keyed by its content unless it came from the store as the entry `stored`."""

    embedding: Embedding
    stored: Entry | None = None

    @property
    def name(self) -> str:
        return str(self.embedding.provenance.get("name", "vectors"))

    def identity(
        self, workspace: Workspace, inputs: Sequence[Entry] = (), grid: Grid = NO_GRID
    ) -> dict[str, Any]:
        return content_identity(self._checked)

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        return self._checked

    def entry(self, workspace: Workspace) -> Entry:
        return self.stored or super().entry(workspace)

    @cached_property
    def _checked(self) -> Embedding:
        return checked(self.embedding)
