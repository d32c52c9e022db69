"""A task with its data and settings, and its score's entry in the store."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from embedlab import effort
from embedlab.component import ComponentSpec
from embedlab.datasets import licensed
from embedlab.embedding import Embedding
from embedlab.experiment.sources import Grid, keyed
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.withholding import HeldOut
from embedlab.experiment.workspace import Workspace
from embedlab.results.runs import CURVES, Run
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.migrations import SCORE_REVISION, is_outdated
from embedlab.system.files import read_json, write_text
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin, Score, Task, TaskData
from embedlab.tasks.outcomes import Grouped, Outcomes

OF_THE_ROW = {"pooling": None, "lexical": False}
"""Settings of a text task, with their defaults, that part a report's rows and not its columns."""

_OUTCOMES = "outcomes.json"


class Scorable(NamedTuple):
    """What a task is to be given, which is opened only if the store lacks its score."""

    name: str
    identity: Mapping[str, Any]
    open: Callable[[], Any]
    vectors: Entry | None = None

    @classmethod
    def of(cls, workspace: Workspace, vectors: Entry, unknown: Unknown) -> "Scorable":
        identity = {"vectors": vectors.metadata["digest"], **unknown.identity(vectors)}
        return cls(vectors.metadata["name"], identity, partial(unknown.scored, workspace, vectors), vectors)


@dataclass(frozen=True)
class TaskRecipe:
    spec: ComponentSpec
    origin: Origin
    hold_out: bool = False  # whether a task that takes its dev view out of its test items goes without it

    @property
    def kind(self) -> type[Task]:
        kind: type[Task] = self.spec.load()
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

    @cached_property
    def used(self) -> ComponentSpec:
        """With a value for each setting that is left to `effort`."""
        settings = self.spec.settings
        if not any(map(effort.is_left, settings.values())):
            return self.spec
        values = self.kind.standard_settings(self.data.items, effort.settled(settings, {}))
        return self.spec.updated(effort.settled(settings, values))

    def for_row(self, settings: Mapping[str, Any]) -> "TaskRecipe":
        part = self.spec.updated({**OF_THE_ROW, **settings}) if self.kind.baselines else self.spec
        return self if part == self.spec else replace(self, spec=part)

    def scored_data(self, holds_out: bool) -> TaskData:
        return self.kind.test_view(self.data, self.origin.title) if holds_out else self.data

    @cached_property
    def held_out(self) -> HeldOut | None:
        """The texts that no corpus may have, if the task has such."""
        if not self.kind.scores_unseen_texts:
            return None
        holds_out = self.kind.holds_out and self.hold_out
        return HeldOut(lambda: self.kind.held_out_texts(self.scored_data(holds_out).items))

    def build(self, items: Any, settings: Mapping[str, Any] = {}) -> Task:
        task: Task = self.used.updated(settings).build(*[items] * (items is not None))
        return task

    def settings(
        self, workspace: Workspace, *, hold_out: bool = False, settled: bool = False
    ) -> dict[str, Any]:
        """The last file is the result's `dataset`. To be `settled`, they take reading the data."""
        origin = {**dict(list(self.origin.files.items())[:-1]), **self.origin.layout}
        settings = keyed(workspace, self.kind.section, self.used if settled else self.spec, self.grid)
        for name in OF_THE_ROW if self.kind.baselines else ():
            settings.pop(f"{self.kind.section}.{name}", None)
        settings |= {f"task.{key}": value for key, value in origin.items() if value}
        return settings | ({"hold_out": True} if self.kind.holds_out and (hold_out or self.hold_out) else {})

    def chosen(self, embedding: Embedding, runtime: Runtime) -> tuple[Mapping[str, Any], dict[str, Any]]:
        """Settings that are chosen for this embedding, and details of the choice."""
        return {}, {}

    def score(self, workspace: Workspace, subject: Scorable, run: Run) -> Run:
        """The run, which knows only its vectors so far, with their score."""
        holds_out = "hold_out" in run.result.settings
        data = self.scored_data(holds_out)
        entry, identity = self._entry(workspace, subject, data.items, self.origin.title)
        dev = self._on_dev(workspace, subject) if holds_out and not self.kind.chooses_on_dev else {}
        score, outcomes = entry.metadata["score"], _outcomes(entry)
        # Repeats are grouped only now, so that a score which an earlier release stored is treated alike.
        if outcomes and isinstance(grouped := Grouped.of(outcomes, self.kind.groups(data.items)), Grouped):
            outcomes, interval = grouped, self.kind.interval(grouped)
            score = {**score, "ci95": interval and list(interval)}
        details = {**score["details"], **dev, **data.details, **self.kind.remarks(data.items, outcomes)}
        protocol = fingerprint([identity[key] for key in ("data", "class", "version")])
        result = replace(
            run.result,
            **score | {"details": details},
            credit=data.credit,
            model_labelled=data.model_labelled,
            key=entry.key,
            inputs={**run.result.inputs, "data": protocol},
        )
        files = tuple(entry.folder / name for name in entry.metadata["outputs"])
        curves = run.curves | read_json(entry.folder / CURVES)
        return replace(run, result=result, outcomes=outcomes, curves=curves, files=files, score=entry.folder)

    def _on_dev(self, workspace: Workspace, subject: Scorable) -> dict[str, Any]:
        """The score on the items that are held out, and the share of them that it is made of."""
        if not (items := self.kind.dev_view(self.data.items)):
            return {}
        entry = self._entry(workspace, subject, items)[0]
        score, outcomes = entry.metadata["score"], _outcomes(entry)
        share = float(outcomes.covered.mean()) if outcomes else score["coverage"]
        return {"dev_score": score["score"], "dev_share": share}

    def _entry(
        self, workspace: Workspace, subject: Scorable, items: Any, tested_on: str = ""
    ) -> tuple[Entry, dict[str, Any]]:
        identity = {**subject.identity, "data": fingerprint(items)}
        identity |= self.used.identity(self.grid) | workspace.flags(self.spec)
        identity |= self.kind.key_items(items, self.used.settings, "baseline" in subject.identity)

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            embedding = subject.open()
            settings, details = self.chosen(embedding, runtime)
            score = _finite(self.build(items, settings).evaluate(embedding, runtime))
            saved = _save(replace(score, details=score.details | details), folder)
            return {"name": self.spec.name, "embedding": subject.name, "tested_on": tested_on, **saved}

        entry = workspace.get("score", identity, make, self.spec.unloaded)
        if subject.vectors and is_outdated(entry, subject.vectors, items):
            entry = workspace.get("score", {**identity, "revision": SCORE_REVISION}, make)
        return entry, identity


def _outcomes(score: Entry) -> Outcomes | None:
    return Outcomes.from_plain(read_json(path)) if (path := score.folder / _OUTCOMES).exists() else None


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
