"""A combination's entry in the store: what shapes it, and building it, after any search for its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.linalg import LinAlgError

from embedlab.combine.preparation import Preparation
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError, OutOfRangeError
from embedlab.experiment.recipes import EmbeddingRecipe, canonical
from embedlab.formats.vectors.values import check_range, largest
from embedlab.runtime import Runtime
from embedlab.search.evaluators import DevEvaluator, dev_items
from embedlab.search.tuning import best_settings
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.vectors import open_embedding, save_embedding


class Combining:
    def __init__(self, recipe: EmbeddingRecipe, sources: Sequence[Entry], data_dir: Path) -> None:
        self.recipe, self.sources, tasks = recipe, sources, list(recipe.search_tasks)
        self.part = recipe.combination.untuned() if tasks else recipe.combination
        if self.part.grid:
            if recipe.tuning_task is None:
                raise EmbedlabError(
                    f"Tuning {self.part.name} needs a tagging task whose dev sentences judge it."
                )
            tasks = [recipe.tuning_task]
        self._judges = [
            DevEvaluator(replace(task, part=task.part.untuned()), dev_items(task, data_dir)) for task in tasks
        ]

    def identity(self) -> dict[str, Any]:
        """A default goes key_defaults, which keeps stored entries valid."""
        recipe, dev = self.recipe, [judge.identity() for judge in self._judges]
        optional = {
            "vocabulary": recipe.vocabulary != "intersection" and recipe.vocabulary,
            "preparation": canonical(recipe.preparation),
            "judge": dev[0] if self.part.grid else dev,
        }
        digests = [source.metadata["digest"] for source in self.sources]
        return {"sources": digests, **self.part.identity(), **{k: own for k, own in optional.items() if own}}

    @property
    def scaled_by(self) -> str:
        """The settings to change if the values are out of range."""
        names = ["weights"] * ("weights" in self.recipe.preparation)
        names += [name for name in getattr(self.part.load(), "scaled_by", ()) if self.part.settings.get(name)]
        return " or ".join(f"combination.{name}" for name in names) or "the scale of its sources"

    def make(self, folder: Path, runtime: Runtime) -> dict[str, Any]:
        embeddings = list(map(open_embedding, self.sources))
        build = self._searched if self.recipe.search_tasks else self._tuned
        embedding, metadata = build(embeddings, runtime)
        corpus = next(filter(None, (source.metadata.get("corpus") for source in self.sources)), None)
        metadata |= {"corpus": corpus, "sources": [source.metadata for source in self.sources]}
        if self._judges:
            metadata["judged_on"] = fingerprint([judge.identity()["data"] for judge in self._judges])
        return {
            "name": self.part.name,
            **metadata,
            **save_embedding(embedding, folder, self.part.name, self.scaled_by),
        }

    def _tuned(self, embeddings: list[Embedding], runtime: Runtime) -> tuple[Embedding, dict[str, Any]]:
        recipe, settings, tuning = self.recipe, self.part.settings, {}
        preparation = Preparation(**recipe.preparation)

        def combine(settings: Mapping[str, Any], runtime: Runtime) -> Any:
            try:
                made = self.part.load()(**settings).combine(
                    embeddings, runtime, recipe.vocabulary, preparation
                )
            except LinAlgError as error:  # LAPACK's answer to infinity
                raise OutOfRangeError(
                    f"{self.part.name} overflowed ({error}): lower {self.scaled_by}."
                ) from error
            check_range(largest(made.vectors), self.part.name, self.scaled_by)  # a trial is scored unstored
            return made

        if self.part.grid:
            task, quiet = self._judges[0].task, runtime.untracked()
            settings, tuning["tuning"] = best_settings(
                self.part, lambda trial: task.dev_score(combine(trial, quiet), quiet)
            )
        return combine(settings, runtime), {"settings": {**settings, **recipe.preparation}, **tuning}

    def _searched(self, embeddings: list[Embedding], runtime: Runtime) -> tuple[Embedding, dict[str, Any]]:
        """The vectors are made as the recipe alone makes them, to the byte."""
        auto, vocabulary = self.part.load()(**self.part.settings), self.recipe.vocabulary
        best, record = auto.search(embeddings, vocabulary, self._judges, runtime.untracked())
        blend, preparation = best.parts(auto.dim)
        embedding = blend.combine(embeddings, runtime, vocabulary, preparation)
        return embedding, {"settings": self.part.settings, "search": record}


def has_searched_words(provenance: Mapping[str, Any]) -> bool:
    """Whether a search saw part of a word benchmark, for these vectors or for a source of theirs."""
    own = provenance.get("search", {}).get("word_tasks")
    return bool(own) or any(map(has_searched_words, provenance.get("sources", [])))
