"""Building what is missing: text -> corpus -> embeddings -> their combination -> a score."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from embedlab import interrupts, progress
from embedlab.corpus import build
from embedlab.corpus.tokens import Corpus
from embedlab.datasets.parsing import Parser
from embedlab.embedding import Embedding
from embedlab.errors import DivergedError, EmbedlabError
from embedlab.experiment.combining import Combining, has_searched_words
from embedlab.experiment.describe import describe_corpus, describe_embedding
from embedlab.experiment.inputs import CorpusText, VectorInput, load_task_data
from embedlab.experiment.recipes import (
    CorpusRecipe,
    EmbeddingRecipe,
    FileRecipe,
    Part,
    StoredRecipe,
    TaskRecipe,
    shaping_settings,
)
from embedlab.experiment.scoring import REVISION, Scoring
from embedlab.files import read_json, write_json
from embedlab.results.result import Result
from embedlab.results.runs import CURVES, Run
from embedlab.runtime import Point, Runtime
from embedlab.store.entries import Entry, Store, fingerprint
from embedlab.store.vectors import check_stored, checked, content_identity, save_embedding, save_vector_file


@dataclass(frozen=True)
class Lab:
    """Each method returns what the store has, after building it if need be.

    What is made from vectors is keyed by their content, not their recipe: threads make training vary, so
    vectors that were removed and trained again must not inherit the old ones' scores.
    """

    store: Store
    data_dir: Path
    runtime: Runtime = field(default_factory=Runtime)
    pipeline: str = "en_core_web_sm"  # spaCy's, for a corpus of the catalogue that is not parsed yet
    diverged: dict[str, str] = field(default_factory=dict)  # key -> message: these are not trained again

    @property
    def parser(self) -> Parser:
        return Parser(self.pipeline, self.store.parses, self.runtime.threads)

    def corpus(self, recipe: CorpusRecipe) -> Entry:
        text = CorpusText(recipe, self.data_dir, self.parser)
        identity = text.identity(self.store.digests)

        def make(folder: Path) -> dict[str, Any]:
            settings: dict[str, Any] = {"min_count": recipe.min_count, "lowercase": recipe.lowercase}
            metadata = build.build(
                text.passages(), folder, name=text.name, budget=self.runtime.budget, **settings
            )
            _check_unchanged(text.name, identity, text.identity(self.store.digests))
            return {"name": text.name, "reading": text.read_as, **settings, **metadata}

        entry = self.store.get("corpus", identity, make)
        if entry.built:
            progress.note(describe_corpus(entry.metadata))
        return entry

    def file(self, recipe: FileRecipe) -> Entry:
        """Another tool's vectors, which are parsed once."""
        file = VectorInput(recipe, self.data_dir)
        identity = file.identity(self.store.digests)

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            metadata = save_vector_file(file.source, folder, allow_pickle=recipe.allow_pickle)
            _check_unchanged(recipe.path, identity, file.identity(self.store.digests))
            return {
                "name": recipe.path,
                **metadata,
                "sha256": identity["sha256"],
                "digest": fingerprint(identity),
            }

        entry = self._get("embedding", identity, make)
        entry = replace(entry, metadata={**entry.metadata, "name": recipe.path})  # a copy may have come first
        if entry.built:
            progress.note(describe_embedding(entry.metadata))
        for warning in entry.metadata["warnings"]:
            progress.warn(f"{file.source}, {warning}")
        return entry

    def adopt(self, embedding: Embedding, name: str) -> Entry:
        """Vectors that exist only in memory."""
        bare = checked(embedding)
        identity = content_identity(bare)
        entry = self._get(
            "embedding", identity, lambda folder, _: {"name": name, **save_embedding(bare, folder)}
        )
        check_stored(entry, "their scale")
        return entry

    def embedding(self, recipe: EmbeddingRecipe) -> Entry:
        corpus = cache(lambda: self.corpus(recipe.corpus))  # which files alone do not need

        def entry(source: Part | FileRecipe | StoredRecipe) -> Entry:
            if isinstance(source, Part):
                return self._model(source, corpus(), recipe.shared)
            return self.file(source) if isinstance(source, FileRecipe) else source.entry

        sources = list(map(entry, recipe.sources))
        if len(sources) == 1 and recipe.combination.load().keeps_one_source and not recipe.preparation:
            return sources[0]
        return self._combination(recipe, sources)

    def evaluate(self, recipe: EmbeddingRecipe, task: TaskRecipe) -> Run:
        data = load_task_data(task, self.data_dir)  # first, so that a fault in it costs no training
        vectors = self.embedding(recipe)
        if not task.is_tagging and (task.hold_out or has_searched_words(vectors.metadata)):
            task, data = replace(task, hold_out=True), data.without_held_out(task.title)

        scoring = Scoring(task.part, data, vectors)
        entry = self._get("score", scoring.identity, scoring.make)
        if scoring.is_outdated(entry):
            entry = self._get("score", {**scoring.identity, "revision": REVISION}, scoring.make)
        return scoring.filled_in(self.unscored(recipe, task, vectors), entry)

    def unscored(self, recipe: EmbeddingRecipe, task: TaskRecipe | None, vectors: Entry | None = None) -> Run:
        """The record of what is asked for, and of its vectors if they are built."""
        result = Result(
            embedding=recipe.name,
            combination=recipe.combination.name,
            task=task.part.name if task else "",
            dataset=task.title if task else "",
            seed=recipe.shared["seed"],
            metric="",
            score=None,
            ci95=None,
            coverage=0,
            details={},
            sources=[source.name for source in recipe.sources],
            settings={**shaping_settings(recipe, task), "data_dir": str(self.data_dir)},
        )
        if vectors is None:
            return Run(result)
        provenance, inputs = dict(vectors.metadata), {}
        if recipe.models and provenance.get("corpus"):  # the same text may be stored under another name
            provenance["corpus"] = {**provenance["corpus"], "name": recipe.corpus.title}
            inputs["corpus"] = self.corpus(recipe.corpus).key
        result = replace(result, provenance=provenance, inputs=inputs, key=vectors.key)
        return Run(result, None, read_json(vectors.folder / CURVES), vectors.folder)

    def _model(self, model: Part, corpus: Entry, shared: Mapping[str, int]) -> Entry:
        if model.grid:
            progress.warn(f"tune does nothing for {model.name}: only combinations and tasks are tuned.")
        kind, model = model.load(), model.untuned()
        model = replace(model, settings={**model.settings, **{name: shared[name] for name in kind.shared}})
        scaled_by = f"the model's {' or '.join(getattr(kind, 'scaled_by', ['lr']))}"

        identity = {"corpus": corpus.key, **model.identity()}
        checkpoint = self.store.checkpoint("embedding", identity)

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            if message := self.diverged.get(checkpoint.stem):
                raise EmbedlabError(message)
            try:
                trainer = kind(Corpus.open(corpus.folder), **model.settings)
                embedding = trainer.learn(model.name, replace(runtime, checkpoint=checkpoint))
                saved = save_embedding(embedding, folder, model.name, scaled_by)
            except DivergedError as error:
                self.diverged[checkpoint.stem] = str(error)
                checkpoint.unlink(missing_ok=True)
                raise
            return {"name": model.name, "settings": model.settings, "corpus": corpus.metadata, **saved}

        entry = self._get("embedding", identity, make)
        check_stored(entry, scaled_by)
        if entry.built:
            progress.note(describe_embedding(entry.metadata))
        return entry

    def _combination(self, recipe: EmbeddingRecipe, sources: list[Entry]) -> Entry:
        combining = Combining(recipe, sources, self.data_dir)
        entry = self._get("embedding", combining.identity(), combining.make)
        check_stored(entry, combining.scaled_by)
        entry = replace(
            entry, metadata={**entry.metadata, "sources": [source.metadata for source in sources]}
        )
        if entry.built:
            progress.note(describe_embedding(entry.metadata))
        return entry

    def _get(
        self, kind: str, identity: Mapping[str, Any], make: Callable[[Path, Runtime], dict[str, Any]]
    ) -> Entry:
        """Training curves are stored too, so that a job which trains nothing still has them to log."""

        def make_and_record(folder: Path) -> dict[str, Any]:
            curves: dict[str, list[Point]] = defaultdict(list)

            def on_point(curve: str, point: Point) -> None:
                curves[curve].append(point)
                self.runtime.on_point(curve, point)

            began = time.perf_counter()
            with threadpool_limits(self.runtime.dense_threads(), "blas"):
                metadata = make(folder, replace(self.runtime, scratch=folder, on_point=on_point))
            interrupts.check()  # a library that caught one may have left its work half done
            write_json(folder / CURVES, curves)
            keys = "threads", "accelerator", "devices", "fused", "memory_mb"
            seconds = time.perf_counter() - began + metadata.get("earlier_seconds", 0)
            return {**metadata, "seconds": seconds, **{key: getattr(self.runtime, key) for key in keys}}

        interrupts.check()
        entry = self.store.get(kind, identity, make_and_record)
        if not entry.built:
            for curve, points in read_json(entry.folder / CURVES).items():
                for point in points:
                    self.runtime.on_point(curve, point)
        return entry


def _check_unchanged(name: str, before: object, after: object) -> None:
    if before != after:
        raise EmbedlabError(f"{name} changed while it was being read: run again once it is whole.")
