"""A model or a baseline, trained on a corpus."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from embedlab import effort
from embedlab.component import ComponentSpec
from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.experiment.corpora import CorpusRecipe
from embedlab.experiment.health import mean_cosine
from embedlab.experiment.sources import NO_GRID, Grid, Source, config_keys, noting
from embedlab.experiment.workspace import Workspace
from embedlab.formats.vectors.values import check_range, largest
from embedlab.matrices import STRONG_WHITENING, whitening_steps
from embedlab.models.continuing import go_on
from embedlab.store.entries import Entry
from embedlab.store.vectors import open_embedding
from embedlab.system.runtime import Runtime


@dataclass(frozen=True)
class Trained(Source):
    """The vectors that a model learns from a corpus, post-processed."""

    model: ComponentSpec
    corpus: CorpusRecipe
    shared: Mapping[str, int]  # dim, window and seed: the same for every model
    post_processing: Mapping[str, Any] = field(default_factory=dict)  # `centre` and `whiten`
    init: Source | None = None  # the vectors to go on from
    min_count: int | None = None  # the corpus's, once it is settled

    resumes = True

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def corpora(self) -> list[CorpusRecipe]:
        return [self.corpus]

    @property
    def scaled_by(self) -> str:
        return f"the model's {' or '.join(self.model.declared('scaled_by') or ['lr'])}"

    @property
    def unloaded(self) -> Callable[[], object] | None:
        return self.model.unloaded

    def inputs(self, workspace: Workspace) -> list[Entry]:
        if self.init and not hasattr(self.model.load(), "start_from"):
            raise EmbedlabError(f"{self.name} cannot go on from other vectors, and so takes no init.")
        corpus = self.corpus.entry(workspace, needs=getattr(self.model.declaration(), "needs", None))
        return [corpus, self.init.entry(workspace)] if self.init else [corpus]

    def settled(self, workspace: Workspace) -> "Trained":
        corpus = self.corpus.entry(workspace)
        return replace(
            self,
            model=self._settled_model(corpus),
            post_processing=self._post_processing(corpus),
            min_count=corpus.metadata["min_count"],
        )

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        spec = self._settled_model(inputs[0]).updated(self._shared_settings)
        identity = {"corpus": inputs[0].key, **spec.identity(grid), **workspace.flags(spec)}
        if self.init:
            identity["init"] = inputs[1].metadata["digest"]
        steps = self._post_processing(inputs[0])
        if steps.get("whiten", 0) > STRONG_WHITENING:
            identity["whitening_version"] = 2
        return identity | steps

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        spec = self._settled_model(inputs[0]).updated(self._shared_settings)
        model = self.model_of(spec, Corpus.open(inputs[0].folder))
        steps = self._post_processing(inputs[0])
        settings = {**spec.settings, **steps}
        if self.init:
            embedding = go_on(model, open_embedding(inputs[1]), self.name, runtime)
            settings["init"] = self.init.name
        else:
            embedding = model.learn(self.name, runtime)
        if steps and np.ptp(embedding.vectors, axis=0).any():
            check_range(largest(embedding.vectors), self.name, self.scaled_by)
            embedding = noting(embedding, mean_cosine=mean_cosine(embedding.vectors))  # which centring hides
            embedding = embedding.mapped(whitening_steps(embedding.vectors, **steps))
        return noting(embedding, settings=settings, corpus=inputs[0].metadata)

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        settings = self.corpus.settings() | {"min_count": self.min_count or self.corpus.min_count}
        section = f"models.{self.name}"
        if self.init:
            settings[f"{section}.init"] = self.init.name
        settings |= self._shared_settings | {
            name: value for name, value in self.post_processing.items() if value
        }
        return settings | config_keys(workspace, section, self.model, grid)

    def updated(self, settings: Mapping[str, Any]) -> "Trained":
        return replace(self, model=self.model.updated(settings))

    def as_asked(self, inputs: Sequence[Entry]) -> dict[str, Any]:
        """The corpus under its present name, and the hash of its file or of the hashes of several."""
        if not inputs:
            return {}
        hashes = inputs[0].recipe["sha256"]
        if isinstance(hashes, str):
            hashes = [hashes]
        digest = hashlib.sha256("".join(hashes).encode()).hexdigest() if len(hashes) > 1 else hashes[0]
        return {"corpus": inputs[0].metadata, "corpus_sha256": digest}

    def model_of(self, spec: ComponentSpec, corpus: Corpus) -> Any:
        """An untrained instance of the model's class."""
        return spec.build(corpus)

    def _settled_model(self, corpus: Entry) -> ComponentSpec:
        """The model's spec with a value, by the corpus's size, for each setting that is left to `effort`.

        Pretrained vectors get the classic ones: the long training of a small corpus would wipe them out.
        """
        size = corpus.metadata["size"]
        standard = {} if self.init else self.model.declared("standard")
        values = {name: effort.by_size(rule, size) for name, rule in standard.items()}
        values["min_count"] = corpus.metadata["min_count"]
        return self.model.updated(effort.settled(self.model.settings, values))

    def _post_processing(self, corpus: Entry) -> dict[str, Any]:
        """The steps that are on. By default, vectors that learn from others stay in the space of those."""
        fully_whitened = None if self.init or self.teachers else self.model.declared("fully_whitened")
        standard = effort.post_processing(corpus.metadata["size"], fully_whitened) if fully_whitened else {}
        values = effort.settled(self.post_processing, standard)
        return {name: value for name, value in values.items() if value}

    @property
    def _shared_settings(self) -> dict[str, int]:
        """Those of `dim`, `window` and `seed` that the model takes."""
        return {name: value for name, value in self.shared.items() if name in self.model.declaration().shared}
