"""A model2vec model as a source, from a folder or from the Hugging Face Hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from embedlab.embedding import Embedding
from embedlab.experiment.outside import FromFile
from embedlab.experiment.sources import NO_GRID, Grid, Source
from embedlab.experiment.workspace import Workspace
from embedlab.formats.vectors import model2vec
from embedlab.store.entries import Entry, fingerprint
from embedlab.system import hub
from embedlab.system.digests import digest
from embedlab.system.files import expand
from embedlab.system.runtime import Runtime


def is_static_model(name: str) -> bool:
    """Whether the name is that of a model2vec folder, or of a model on the Hub, and not of a vector file."""
    path = expand(name)
    return model2vec.is_folder(path) if path.exists() else hub.is_model_name(name)


@dataclass(frozen=True)
class StaticModel(FromFile):
    """`path` is the folder, or the name on the Hub."""

    def inputs(self, workspace: Workspace) -> list[Entry]:
        return []

    def identity(
        self, workspace: Workspace, inputs: Sequence[Entry] = (), grid: Grid = NO_GRID
    ) -> dict[str, Any]:
        if not (folder := expand(self.path)).is_dir():
            return {
                "model2vec": hub.revision(self.path, "embedding.path")._asdict(),
                "version": model2vec.VERSION,
            }
        names = (name for name in model2vec.PATTERNS if (folder / name).is_file())
        hashes = {name: digest(folder / name, workspace.store.digests) for name in names}
        return {"model2vec": hashes, "version": model2vec.VERSION}

    def entry(self, workspace: Workspace) -> Entry:
        entry = Source.entry(self, workspace)
        entry.metadata["sha256"] = fingerprint(self.identity(workspace))  # which tells two of one name apart
        return entry

    def as_asked(self, inputs: Sequence[Entry]) -> dict[str, Any]:
        return {"name": self.name}

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        return Embedding.of(model2vec.read(self._folder(), self.path), self.path)

    def _folder(self) -> Path:
        from huggingface_hub import snapshot_download

        if (folder := expand(self.path)).is_dir():
            return folder
        repository, commit = hub.revision(self.path, "embedding.path")
        with hub.fetching(self.path, "embedding.path"):
            options: dict[str, Any] = {
                "allow_patterns": model2vec.PATTERNS,
                "local_files_only": hub.is_offline(),
            }
            return Path(snapshot_download(repository, revision=commit, **options))
