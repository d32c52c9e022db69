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
    for run in row.runs:
        entry = run.vectors and _open(run.vectors)
        if entry and entry.metadata["digest"] == run.result.provenance["digest"]:
            return entry
    return None


def stored_corpus(row: Row) -> Corpus | None:
    for run in row.runs:
        key = run.result.inputs.get("corpus")
        if key and run.vectors and (entry := _open(run.vectors.parents[1] / "corpus" / key)):
            return Corpus.open(entry.folder)
    return None


@lru_cache(4)  # the terminal, the page and the tables each ask
def size_of_export(row: Row) -> int | None:
    """The bytes of the .safetensors file that the row's command writes."""
    if not (entry := stored_vectors(row)):
        return None
    settings = row.runs[0].result.settings
    is_chosen = settings.get("effort", CLASSIC) != CLASSIC or "unknown=zero" in row.export
    workspace = Workspace(Store(entry.folder.parents[1]), Path())
    try:
        return export_size(workspace, entry, Unknown(settings.get("unknown", "zero"), is_chosen), row.export)
    except (EmbedlabError, OSError):  # its n-grams are still to be fitted, and the store cannot be written
        return None


def _open(folder: Path) -> Entry | None:
    try:
        return Store(folder.parents[1]).open(folder)
    except (EmbedlabError, OSError):
        return None
