"""A model that learns from a teacher, whose outputs are kept in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from embedlab.component import ComponentSpec
from embedlab.corpus.tokens import Corpus
from embedlab.embedding import Embedding
from embedlab.experiment.sources import NO_GRID, Grid, noting
from embedlab.experiment.trained import Trained
from embedlab.experiment.workspace import Workspace
from embedlab.matrices import Matrix
from embedlab.models.teacher import Teacher
from embedlab.store.entries import Entry, fingerprint
from embedlab.system import progress
from embedlab.system.runtime import Runtime

_CHUNK = 8192  # texts in an entry: what an interruption can cost


@dataclass
class StoredOutputs:
    """A teacher whose vectors for texts are kept in the store, in chunks."""

    teacher: Teacher
    workspace: Workspace
    used: list[Entry] = field(default_factory=list)  # the chunks that have been asked for

    def __call__(self, texts: Sequence[str], title: str) -> Matrix:
        """The teacher's vector for each text. `title` names them in the progress bar."""
        identity = self.teacher.identity(self.workspace.store.digests)
        first = len(self.used)
        with progress.bar(f"teacher, {title}") as update:
            for start in range(0, len(texts), _CHUNK):
                chunk = list(texts[start : start + _CHUNK])
                shown = partial(_within, update, start / len(texts), len(chunk) / len(texts))
                key = {"teacher": identity, "texts": fingerprint(chunk)}
                self.used.append(self.workspace.get("teacher", key, partial(self._make, chunk, shown)))
        chunks = [np.load(entry.folder / "vectors.npy", mmap_mode="r") for entry in self.used[first:]]
        return np.concatenate(chunks, dtype=np.float32)

    def _make(
        self, texts: list[str], update: progress.Update, folder: Path, runtime: Runtime
    ) -> dict[str, Any]:
        np.save(folder / "vectors.npy", self.teacher.encode(texts, update).astype(np.float16))
        return {
            "name": self.teacher.name,
            "about": f"{len(texts):,} texts",
            "arithmetic": self.teacher.arithmetic,
        }


def _within(update: progress.Update, start: float, size: float, done: float, state: str) -> None:
    """Show the progress of one chunk, which takes `size` of the whole bar from `start` on."""
    update(start + size * done, state)


@dataclass(frozen=True, kw_only=True)
class Distilling(Trained):
    """A model that is trained on a corpus and on a teacher's vectors for its sentences."""

    outputs: StoredOutputs

    @property
    def teachers(self) -> list[Teacher]:
        return [self.outputs.teacher]

    def inputs(self, workspace: Workspace) -> list[Entry]:
        self._teacher_identity()  # first, so that a missing teacher costs no reading of the corpus
        return super().inputs(workspace)

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return super().identity(workspace, inputs, grid) | {"teacher": self._teacher_identity()}

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        """Train the model. The teacher's time counts as its own, also where the outputs were in the store."""
        used = self.outputs.used
        used.clear()
        embedding = super().build(inputs, runtime)
        earlier = sum(entry.metadata["seconds"] for entry in used if not entry.built)
        identity = self._teacher_identity()
        return noting(
            embedding,
            earlier_seconds=earlier + embedding.provenance.get("earlier_seconds", 0),
            revision=identity.get("commit") or fingerprint(identity),
            teacher_licence=self.outputs.teacher.licence(),
            teacher_arithmetic=sorted({entry.metadata["arithmetic"] for entry in used}),
        )

    def as_asked(self, inputs: Sequence[Entry]) -> dict[str, Any]:
        return {**super().as_asked(inputs), "teacher": self.outputs.teacher.name}

    def settings(self, workspace: Workspace, grid: Grid = NO_GRID) -> dict[str, Any]:
        return super().settings(workspace, grid) | self.outputs.teacher.settings

    def model_of(self, spec: ComponentSpec, corpus: Corpus) -> Any:
        return spec.build(corpus, self.outputs)

    def _teacher_identity(self) -> Mapping[str, Any]:
        return self.outputs.teacher.identity(self.outputs.workspace.store.digests)
