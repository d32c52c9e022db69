"""What a report reads from the store about a row's vectors, for as long as the store has them."""

from functools import lru_cache
from pathlib import Path

from embedlab.corpus.tokens import Corpus
from embedlab.effort import CLASSIC
from embedlab.errors import EmbedlabError
from embedlab.experiment.exported import export_size
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.workspace import Workspace
from embedlab.results.grid import Row
from embedlab.store.entries import Entry, Store


def stored_vectors(row: Row) -> Entry | None:
    """The entry of the row's vectors, or None if it is gone or has been built anew with other values."""
    for run in row.runs:
        entry = _open(run.vectors) if run.vectors else None
        if entry and entry.metadata["digest"] == run.result.provenance["digest"]:
            return entry
    return None


def stored_corpus(row: Row) -> Corpus | None:
    """The corpus that the row's vectors were trained on, or None if the store does not have it."""
    for run in row.runs:
        key = run.result.inputs.get("corpus")
        entry = _open(run.vectors.parents[1] / "corpus" / key) if key and run.vectors else None
        if entry:
            return Corpus.open(entry.folder)
    return None


@lru_cache(4)  # the terminal, the page and the tables each ask
def size_of_export(row: Row) -> int | None:
    """The size in bytes of the .safetensors file that the row's command writes, if the store can tell."""
    entry = stored_vectors(row)
    if not entry:
        return None
    is_chosen = row.first.effort != CLASSIC or "unknown=zero" in row.export
    workspace = Workspace(Store(entry.folder.parents[1]), Path())
    try:
        return export_size(workspace, entry, Unknown(row.first.unknown, is_chosen), row.export)
    except (EmbedlabError, OSError):  # its n-grams are still to be fitted, and the store cannot be written
        return None


def _open(folder: Path) -> Entry | None:
    try:
        return Store(folder.parents[1]).open(folder)
    except (EmbedlabError, OSError):
        return None
