"""A task with its data and settings, and its score's entry in the store."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from embedlab.component import Part
from embedlab.datasets import licensed
from embedlab.embedding import Embedding
from embedlab.experiment.lab import Lab
from embedlab.experiment.sources import Grid, keyed
from embedlab.files import read_json, write_text
from embedlab.results.runs import CURVES, Run
from embedlab.runtime import Runtime
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.migrations import SCORE_REVISION, is_outdated
from embedlab.store.vectors import open_embedding
from embedlab.tasks.base import Origin, Score, Task, TaskData
from embedlab.tasks.outcomes import Outcomes

_OUTCOMES = "outcomes.json"


@dataclass(frozen=True)
class TaskRecipe:
    part: Part
    origin: Origin
    hold_out: bool = False  # whether a task that takes its dev view out of its test items goes without it

    @property
    def kind(self) -> type[Task]:
        kind: type[Task] = self.part.load()
        return kind

    @property
    def grid(self) -> Grid:
        return {}

    @property
    def licensed(self) -> list[licensed.Copy]:
        dataset = self.kind.dataset(self.origin)
        return [dataset.origin] if dataset and isinstance(dataset.origin, licensed.Copy) else []

    @cached_property
    def data(self) -> TaskData:
        return self.kind.load(self.origin)

    def build(self, items: Any, settings: Mapping[str, Any] = {}) -> Task:
        task: Task = self.part.updated(settings).build(*[items] * (items is not None))
        return task

    def settings(self, lab: Lab, *, hold_out: bool = False) -> dict[str, Any]:
        """The last file is the result's `dataset`."""
        origin = {**dict(list(self.origin.files.items())[:-1]), **self.origin.layout}
        settings = keyed(lab, self.kind.section, self.part, self.grid)
        settings |= {f"task.{key}": value for key, value in origin.items() if value}
        return settings | ({"hold_out": True} if self.kind.holds_out and (hold_out or self.hold_out) else {})

    def chosen(self, embedding: Embedding, runtime: Runtime) -> tuple[Mapping[str, Any], dict[str, Any]]:
        """Settings that are chosen for this embedding, and details of the choice."""
        return {}, {}

    def score(self, lab: Lab, vectors: Entry, run: Run) -> Run:
        """The run, which knows only its vectors so far, with their score."""
        data = (
            self.kind.test_view(self.data, self.origin.title)
            if "hold_out" in run.result.settings
            else self.data
        )
        identity = {"vectors": vectors.metadata["digest"], "data": fingerprint(data.items)}
        identity |= self.part.identity(self.grid) | lab.flags(self.part)

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            embedding = open_embedding(vectors)
            settings, details = self.chosen(embedding, runtime)
            score = _finite(self.build(data.items, settings).evaluate(embedding, runtime))
            saved = _save(replace(score, details=score.details | details), folder)
            return {"name": self.part.name, "embedding": vectors.metadata["name"], **saved}

        entry = lab.get("score", identity, make)
        if is_outdated(entry, vectors, data.items):
            entry = lab.get("score", {**identity, "revision": SCORE_REVISION}, make)
        score, path = entry.metadata["score"], entry.folder / _OUTCOMES
        outcomes = Outcomes.from_plain(read_json(path)) if path.exists() else None
        protocol = fingerprint([identity[key] for key in ("data", "class", "version")])
        result = replace(
            run.result,
            **score
            | {"details": {**score["details"], **data.details, **self.kind.remarks(data.items, outcomes)}},
            credit=data.credit,
            model_labelled=data.model_labelled,
            key=entry.key,
            inputs={**run.result.inputs, "data": protocol},
        )
        files = tuple(entry.folder / name for name in entry.metadata["outputs"])
        curves = run.curves | read_json(entry.folder / CURVES)
        return replace(run, result=result, outcomes=outcomes, curves=curves, files=files, score=entry.folder)


def _finite(score: Score) -> Score:
    if score.score is not None and not math.isfinite(score.score):
        details = {**score.details, "reason": f"the task's {score.metric} came to {score.score}"}
        return replace(score, score=None, ci95=None, details=details, outcomes=None)
    return score if all(map(math.isfinite, score.ci95 or ())) else replace(score, ci95=None)


def _save(score: Score, folder: Path) -> dict[str, Any]:
    if score.outcomes:
        write_text(folder / _OUTCOMES, json.dumps(score.outcomes.plain(), separators=(",", ":")))
    for name, content in score.kept.items():
        (folder / name).write_bytes(content)
    for name, text in score.files.items():
        write_text(folder / name, text)
    values = {key: getattr(score, key) for key in ("metric", "score", "ci95", "coverage", "details")}
    return {"score": values, "outputs": list(score.files), "revision": SCORE_REVISION}
