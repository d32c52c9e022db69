"""What is known of an export: its vectors' pooling and scores, its size, and the score of the file itself."""

from collections.abc import Sequence
from dataclasses import replace

from embedlab.embedding import Embedding
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.outside import FromFile, InMemory
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.sources import Source
from embedlab.experiment.static_models import StaticModel
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.workspace import Workspace
from embedlab.export.card import History, Scored
from embedlab.export.exports import MODEL2VEC, SPACY, Export
from embedlab.export.model_file import size_of
from embedlab.inference.pooling import MEAN
from embedlab.results.result import Result
from embedlab.store.entries import Entry
from embedlab.store.ownership import KEY, manifest
from embedlab.store.vectors import open_unseen


def last_pooling(workspace: Workspace, vectors: Entry, unknown: Unknown) -> str | None:
    """The pooling with which a text task last scored these vectors, as far as the store knows."""
    wanted = {"vectors": vectors.metadata["digest"], "unknown": None, **unknown.identity(vectors)}
    manifests = filter(None, map(manifest, (workspace.store.root / "score").glob(KEY)))
    poolings = (
        entry["facts"]["score"]["details"].get("pooling")
        for entry in sorted(manifests, key=lambda entry: entry["created"], reverse=True)
        if entry["facts"].get("tested_on") and all(entry["recipe"].get(key) == wanted[key] for key in wanted)
    )
    return next(filter(None, poolings), None)


def scores_of(
    results: Sequence[Result], vectors: Entry, unknown: Unknown, pooling: str | None = None
) -> list[Scored]:
    """The scores for a model card: the last on each data set, of those that an export would get again."""
    by_task = {
        (result.task, result.dataset): Scored(result.task, result.dataset, result.metric, result.score)
        for result in results
        if result.score is not None
        and result.provenance.get("digest") == vectors.metadata["digest"]
        and result.settings.get("unknown") == unknown.name
        and result.details.get("pooling") in (None, pooling)
        and not result.details.get("lexical_share")
    }
    return list(by_task.values())


def export_size(workspace: Workspace, vectors: Entry, unknown: Unknown, arguments: Sequence[str]) -> int:
    """The bytes of the .safetensors file that `embedlab export` writes with those arguments."""
    history = History.shareable([], ["embedlab", "export", *arguments], {})
    return size_of(unknown.for_export(workspace, vectors), history)


def rescored(
    workspace: Workspace, export: Export, embedding: Embedding, recipe: Recipe, task: TaskRecipe
) -> Result:
    """The score of the export as it is read back. What the file lacks is not fitted or chosen again."""
    source: Source = (StaticModel if export.format == MODEL2VEC else FromFile)(str(export.path))
    if export.format == SPACY:
        source = InMemory(Embedding(embedding.words, embedding.vectors, {"name": str(export.path)}))
    unknown = recipe.unknown if open_unseen(source.entry(workspace)) else Unknown("zero", chosen=True)
    on_texts = {**recipe.on_texts, **({} if export.is_ours else {"pooling": MEAN})}
    return (
        replace(recipe, source=source, unknown=unknown, on_texts=on_texts)
        .evaluate(workspace.untracked(), task)
        .result
    )
