"""A model2vec model as a source, from a folder or from the Hugging Face Hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from embedlab import hub
from embedlab.digests import digest
from embedlab.embedding import Embedding
from embedlab.experiment.lab import Lab
from embedlab.experiment.outside import FromFile
from embedlab.experiment.sources import NO_GRID, Grid, Source
from embedlab.files import expand
from embedlab.runtime import Runtime
from embedlab.shipping import model2vec
from embedlab.store.entries import Entry, fingerprint


def is_static_model(name: str) -> bool:
    """A name on the Hub has no suffix, as a mistyped file's would."""
    path = expand(name)
    if not path.exists():
        return hub.is_name(name) and not path.suffix[1:2].isalpha()
    return model2vec.is_folder(path)


@dataclass(frozen=True)
class StaticModel(FromFile):
    def inputs(self, lab: Lab) -> list[Entry]:
        return []

    def identity(self, lab: Lab, inputs: Sequence[Entry] = (), grid: Grid = NO_GRID) -> dict[str, Any]:
        if not (folder := expand(self.path)).is_dir():
            return {"model2vec": hub.revision(self.path, "embedding.path")._asdict()}
        names = (name for name in model2vec.PATTERNS if (folder / name).is_file())
        return {"model2vec": {name: digest(folder / name, lab.store.digests) for name in names}}

    def entry(self, lab: Lab) -> Entry:
        entry = Source.entry(self, lab)
        entry.metadata["sha256"] = fingerprint(self.identity(lab))  # which tells two of one name apart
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
