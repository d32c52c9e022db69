"""An export's scores: those that its vectors have had, and that of the file itself."""

from dataclasses import replace

from embedlab.embedding import Embedding
from embedlab.experiment.evaluation import Recipe
from embedlab.experiment.lab import Lab
from embedlab.experiment.outside import FromFile, InMemory
from embedlab.experiment.scoring import TaskRecipe
from embedlab.experiment.sources import Source
from embedlab.experiment.static_models import StaticModel
from embedlab.experiment.unknown import Unknown
from embedlab.pooling import MEAN
from embedlab.results.result import Result
from embedlab.shipping.card import Scored
from embedlab.shipping.exports import MODEL2VEC, SPACY, Export
from embedlab.store.entries import Entry
from embedlab.store.ownership import KEY, manifest
from embedlab.store.vectors import open_unseen


def scores_of(
    lab: Lab, vectors: Entry, unknown: Unknown, latest: Result | None = None, pooling: str | None = None
) -> tuple[list[Scored], str | None]:
    """The last score that the store got on each task's test data, of those that an export of it would repeat.

    They have one pooling, which comes with them: without a given one, that which was chosen last.
    """
    wanted = {"vectors": vectors.metadata["digest"], "unknown": None, **unknown.identity(vectors)}
    manifests = filter(None, map(manifest, (lab.store.root / "score").glob(KEY)))
    found = [
        (entry["facts"]["name"], entry["facts"]["tested_on"], entry["facts"]["score"])
        for entry in sorted(manifests, key=lambda entry: entry["created"])
        if entry["facts"].get("tested_on") and all(entry["recipe"].get(key) == wanted[key] for key in wanted)
    ]
    found += [(latest.task, latest.dataset, vars(latest))] if latest else []
    pooling = next(
        filter(None, [pooling, *(score["details"].get("pooling") for *_, score in found[::-1])]), None
    )
    by_task = {
        (task, dataset): score
        for task, dataset, score in found
        if score["score"] is not None
        and score["details"].get("pooling") in (None, pooling)
        and not score["details"].get("lexical_share")
    }
    return [Scored(*key, score["metric"], score["score"]) for key, score in by_task.items()], pooling


def rescored(lab: Lab, export: Export, embedding: Embedding, recipe: Recipe, task: TaskRecipe) -> Result:
    """The file as it is read back, with nothing fitted or chosen again that it lacks."""
    source: Source = (StaticModel if export.format == MODEL2VEC else FromFile)(str(export.path))
    if export.format == SPACY:
        source = InMemory(Embedding(embedding.words, embedding.vectors, {"name": str(export.path)}))
    unknown = recipe.unknown if open_unseen(source.entry(lab)) else Unknown("zero", chosen=True)
    on_texts = {**recipe.on_texts, **({} if export.is_ours else {"pooling": MEAN})}
    return (
        replace(recipe, source=source, unknown=unknown, on_texts=on_texts)
        .evaluate(lab.untracked(), task)
        .result
    )
