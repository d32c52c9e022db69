"""A model that learns from a teacher, whose outputs are kept in the store."""

from collections.abc import Sequence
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
    teacher: Teacher
    workspace: Workspace
    used: list[Entry] = field(default_factory=list)

    def __call__(self, texts: Sequence[str], title: str) -> Matrix:
        identity, first = self.teacher.identity(self.workspace.store.digests), len(self.used)
        with progress.bar(f"teacher, {title}") as update:
            for start in range(0, len(texts), _CHUNK):
                chunk = list(texts[start : start + _CHUNK])
                shown = partial(_within, update, start / len(texts), len(chunk) / len(texts))
                key = {"teacher": identity, "texts": fingerprint(chunk)}
                self.used.append(self.workspace.get("teacher", key, partial(self._make, chunk, shown)))
        parts = [np.load(entry.folder / "vectors.npy", mmap_mode="r") for entry in self.used[first:]]
        return np.concatenate(parts, dtype=np.float32)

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
    update(start + size * done, state)


@dataclass(frozen=True, kw_only=True)
class Distilling(Trained):
    outputs: StoredOutputs

    @property
    def teachers(self) -> list[Teacher]:
        return [self.outputs.teacher]

    def inputs(self, workspace: Workspace) -> list[Entry]:
        self.outputs.teacher.identity(
            workspace.store.digests
        )  # first, so that a missing one costs no reading
        return super().inputs(workspace)

    def identity(self, workspace: Workspace, inputs: Sequence[Entry], grid: Grid = NO_GRID) -> dict[str, Any]:
        return super().identity(workspace, inputs, grid) | {
            "teacher": self.outputs.teacher.identity(workspace.store.digests)
        }

    def build(self, inputs: Sequence[Entry], runtime: Runtime) -> Embedding:
        """The teacher's time counts, also where its outputs were in the store."""
        self.outputs.used.clear()
        embedding, used = super().build(inputs, runtime), self.outputs.used
        earlier = sum(entry.metadata["seconds"] for entry in used if not entry.built)
        identity = self.outputs.teacher.identity(self.outputs.workspace.store.digests)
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

    def model_of(self, part: ComponentSpec, corpus: Corpus) -> Any:
        return part.build(corpus, self.outputs)
