"""The setting `unknown`: the vector of a word that an embedding lacks."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from embedlab.embedding import Embedding
from embedlab.experiment.workspace import Workspace
from embedlab.inference.ngrams import FIT_VERSION, NGrams
from embedlab.inference.pieces import Pieces
from embedlab.inference.subwords import Subwords
from embedlab.inference.unseen import CombinedUnseen, Deferred, Unseen
from embedlab.store.entries import Entry
from embedlab.store.vectors import open_embedding, open_unseen, save_unseen
from embedlab.system import progress
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class Unknown:
    """Where zero is only the default of `effort=classic`, fastText keeps its subwords, as released."""

    name: str = "zero"
    chosen: bool = False

    def identity(self, entry: Entry) -> dict[str, Any]:
        """As an item of a score's key."""
        unseen = open_unseen(entry)
        if self.name == "subwords":
            return {"unknown": "own" if _is_whole(unseen) else f"fitted {FIT_VERSION}"}
        if not unseen or self._keeps(unseen):
            return {}
        if not self.chosen:
            progress.once(
                f"{entry.metadata['name']} has vectors for unseen words: unknown=subwords uses them."
            )
        return {"unknown": "zero"}

    def scored(self, workspace: Workspace, entry: Entry) -> Embedding:
        return self.applied(self.for_export(workspace, entry))

    def for_export(self, workspace: Workspace, entry: Entry) -> Embedding:
        """For an export or for Python, where an embedding's own subwords go only if the user chose zero."""
        embedding = open_embedding(entry)
        if self.name == "zero":
            return replace(embedding, unseen=None) if self.chosen else embedding
        if _is_whole(embedding.unseen):
            return embedding
        return replace(embedding, unseen=Deferred(partial(_stored_fit, workspace, entry)))

    def applied(self, embedding: Embedding) -> Embedding:
        """To vectors that are to be scored, and need not be in the store."""
        unseen = embedding.unseen
        if self.name == "zero":
            return embedding if unseen is None or self._keeps(unseen) else replace(embedding, unseen=None)
        fit = partial(NGrams.fitted, embedding.words, embedding.vectors)
        if isinstance(unseen, Pieces):  # which has no vocabulary to fall short of
            return embedding
        # Deferred even where it is at hand: bare Subwords would count unseen words as covered.
        return replace(embedding, unseen=Deferred((lambda: unseen) if unseen and _is_whole(unseen) else fit))

    def _keeps(self, unseen: Unseen) -> bool:
        return not self.chosen and isinstance(unseen, Subwords | Pieces)


def _is_whole(unseen: Unseen | None) -> bool:
    """A combination's is not if some source makes no vectors, since its part would be the same for all."""
    return all(map(_is_whole, unseen.sources)) if isinstance(unseen, CombinedUnseen) else unseen is not None


def _stored_fit(workspace: Workspace, entry: Entry) -> Unseen:
    def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
        embedding, name = open_embedding(entry), entry.metadata["name"]
        progress.note(f"{name}: fitting n-grams, for unseen words")
        save_unseen(fitted := NGrams.fitted(embedding.words, embedding.vectors), folder)
        return {"name": name, "ngrams": len(fitted.names), "dim": embedding.dim}

    identity = {"vectors": entry.metadata["digest"], "version": FIT_VERSION}
    unseen = open_unseen(workspace.get("ngrams", identity, make))
    assert unseen
    return unseen
