"""A model2vec model as a source, from a folder or from the Hugging Face Hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from embedlab import hub
from embedlab.digests import digest
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.experiment.lab import Lab
from embedlab.experiment.outside import FromFile
from embedlab.experiment.sources import NO_GRID, Grid, Source
from embedlab.files import expand
from embedlab.pieces import Pieces
from embedlab.runtime import Runtime
from embedlab.store.entries import Entry, fingerprint

_FILES = "model.safetensors", "tokenizer.json", "config.json", "config_sentence_transformers.json"
_PATTERNS = [f"{folder}{name}" for folder in ("", "0_StaticEmbedding/") for name in _FILES]


def is_static_model(name: str) -> bool:
    """A name on the Hub has no suffix, as a mistyped file's would."""
    path = expand(name)
    if not path.exists():
        return hub.is_name(name) and not path.suffix[1:2].isalpha()
    return any((path / pattern).is_file() for pattern in _PATTERNS if pattern.endswith(_FILES[:2]))


@dataclass(frozen=True)
class StaticModel(FromFile):
    def inputs(self, lab: Lab) -> list[Entry]:
        return []

    def identity(self, lab: Lab, inputs: Sequence[Entry] = (), grid: Grid = NO_GRID) -> dict[str, Any]:
        if not (folder := expand(self.path)).is_dir():
            return {"model2vec": hub.revision(self.path, "embedding.path")._asdict()}
        names = (name for name in _PATTERNS if (folder / name).is_file())
        return {"model2vec": {name: digest(folder / name, lab.store.digests) for name in names}}

    def entry(self, lab: Lab) -> Entry:
        entry = Source.entry(self, lab)
        entry.metadata["sha256"] = fingerprint(self.identity(lab))  # which tells two of one name apart
        return entry

    def as_asked(self, inputs: Sequence[Entry]) -> dict[str, Any]:
        return {"name": self.name}

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        """Its words are those that its tokeniser leaves in one piece."""
        import model2vec

        folder = self._folder()
        try:
            model = model2vec.StaticModel.from_pretrained(folder)
        except Exception as error:  # each of its libraries has errors of its own
            raise EmbedlabError(
                f"{self.path} is no whole model2vec model ({hub.cause(error)}). For a transformer, write "
                f"embedding=distilled teacher={self.path}."
            ) from error
        table = model.embedding if model.token_mapping is None else model.embedding[model.token_mapping]
        table = table.astype(np.float32) * (
            1 if model.weights is None else model.weights[:, None].astype(np.float32)
        )
        spelt = (model.tokenizer.decode([piece]).strip() for piece in range(len(table)))
        words = list(dict.fromkeys(word for word in spelt if word.split() == [word]))
        rows = {word: ids[0] for word, ids in zip(words, model.tokenize(words), strict=True) if len(ids) == 1}
        if not rows:
            raise EmbedlabError(f"The tokeniser of {self.path} leaves no word in one piece.")
        pieces = Pieces(table, model.tokenizer.to_str(), model.max_length)
        return Embedding(list(rows), table[list(rows.values())], {"file_format": "model2vec"}, pieces)

    def _folder(self) -> Path:
        from huggingface_hub import snapshot_download

        if (folder := expand(self.path)).is_dir():
            return folder
        repository, commit = hub.revision(self.path, "embedding.path")
        with hub.fetching(self.path, "embedding.path"):
            options: dict[str, Any] = {"allow_patterns": _PATTERNS, "local_files_only": hub.is_offline()}
            return Path(snapshot_download(repository, revision=commit, **options))
