"""The setting `unknown`: the vector of a word that an embedding lacks."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from embedlab.embedding import Embedding
from embedlab.experiment.workspace import Workspace
from embedlab.inference.unseen import CombinedUnseen, Deferred, Unseen
from embedlab.models.ngram_fitting import FIT_VERSION, fitted_ngrams
from embedlab.store.entries import Entry
from embedlab.store.vectors import open_embedding, open_unseen, save_unseen
from embedlab.system import progress
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class Unknown:
    """`zero` or `subwords`. Unless the user has `chosen` zero, fastText and model2vec keep their own."""

    name: str = "zero"
    chosen: bool = False

    def identity(self, entry: Entry) -> dict[str, Any]:
        """What the setting adds to the key of a score of these vectors."""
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
        """The entry's embedding as a task gets it."""
        return self.applied(self.for_export(workspace, entry))

    def for_export(self, workspace: Workspace, entry: Entry) -> Embedding:
        """The entry's embedding for an export or for Python. Only a chosen zero drops its n-grams."""
        embedding = open_embedding(entry)
        if self.name == "zero":
            return embedding.without_unseen() if self.chosen else embedding
        if _is_whole(embedding.unseen):
            return embedding
        return replace(embedding, unseen=Deferred(partial(_stored_fit, workspace, entry)))

    def applied(self, embedding: Embedding) -> Embedding:
        """An embedding, which need not be in the store, as a task gets it."""
        unseen = embedding.unseen
        if self.name == "zero":
            return embedding if unseen is None or self._keeps(unseen) else embedding.without_unseen()
        if unseen and _is_whole(unseen):  # a Deferred is never native, so coverage is the vocabulary's
            return replace(embedding, unseen=Deferred(unseen.resolved))
        return replace(embedding, unseen=Deferred(partial(fitted_ngrams, embedding.words, embedding.vectors)))

    def _keeps(self, unseen: Unseen) -> bool:
        return not self.chosen and unseen.is_native


def _is_whole(unseen: Unseen | None) -> bool:
    """Whether it makes whole vectors. A combination does not if one of its sources makes none."""
    return all(map(_is_whole, unseen.sources)) if isinstance(unseen, CombinedUnseen) else unseen is not None


def _stored_fit(workspace: Workspace, entry: Entry) -> Unseen:
    """N-grams that are fitted to the entry's vectors, and kept in the store."""

    def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
        embedding, name = open_embedding(entry), entry.metadata["name"]
        progress.step(f"{name}: fitting n-grams, for unseen words")
        fitted = fitted_ngrams(embedding.words, embedding.vectors)
        save_unseen(fitted, folder)
        return {"name": name, "ngrams": len(fitted.names), "dim": embedding.dim}

    identity = {"vectors": entry.metadata["digest"], "version": FIT_VERSION}
    unseen = open_unseen(workspace.get("ngrams", identity, make))
    assert unseen
    return unseen
