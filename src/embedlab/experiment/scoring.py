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
from embedlab.experiment.sources import Grid, config_keys
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.withholding import HeldOut
from embedlab.experiment.workspace import Workspace
from embedlab.results.runs import CURVES, Run
from embedlab.store.entries import Entry, fingerprint
from embedlab.store.migrations import SCORE_REVISION, is_outdated
from embedlab.system.files import read_json, write_text
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin, Score, Task, TaskData
from embedlab.tasks.families import is_strong
from embedlab.tasks.outcomes import Grouped, Outcomes

_ROW_SETTINGS = {"pooling": None, "lexical": False}
"""The settings of a text task that tell a report's rows apart, and not its columns, with their defaults."""

_OUTCOMES = "outcomes.json"


class Scorable(NamedTuple):
    """What a task is to be given, which is opened only if the store lacks its score."""

    name: str
    identity: Mapping[str, Any]
    open: Callable[[], Any]
    vectors: Entry | None = None

    @classmethod
    def of(cls, workspace: Workspace, vectors: Entry, unknown: Unknown) -> "Scorable":
        """The stored vectors, with `unknown` as their treatment of unseen words."""
        identity = {"vectors": vectors.metadata["digest"], **unknown.identity(vectors)}
        return cls(vectors.metadata["name"], identity, partial(unknown.scored, workspace, vectors), vectors)


@dataclass(frozen=True)
class TaskRecipe:
    """A task's class and settings, and where its data comes from."""

    spec: ComponentSpec
    origin: Origin
    hold_out: bool = False  # whether a task that takes its dev view out of its test items goes without it

    @property
    def kind(self) -> type[Task]:
        """The task's class."""
        kind: type[Task] = self.spec.load()
        return kind

    @property
    def grid(self) -> Grid:
        """The values to try on dev data, for each setting that is tuned."""
        return {}

    @property
    def predicts(self) -> str | None:
        """The kind of predictor that it fits, such as `tagger`, if that can be saved."""
        return self.kind.predicts.kind if self.kind.predicts else None

    @property
    def is_strong(self) -> bool:
        """Whether it trains the strong tagger."""
        return is_strong({f"{self.kind.section}.{name}": value for name, value in self.spec.settings.items()})

    @property
    def licensed(self) -> list[licensed.Copy]:
        """The licensed data that it is read from, of which the user must have a copy."""
        dataset = self.kind.dataset(self.origin)
        return [dataset.origin] if dataset and isinstance(dataset.origin, licensed.Copy) else []

    @cached_property
    def data(self) -> TaskData:
        return self.kind.load(self.origin)

    def check_data(self) -> TaskData:
        """Read the data now and return it, so that a fault in it costs no training."""
        self.kind.check_scorable(self.data.items)
        return self.data

    @cached_property
    def used(self) -> ComponentSpec:
        """The spec with a value for each setting that is left to `effort`, which takes reading the data."""
        settings = self.spec.settings
        if not effort.any_left(settings):
            return self.spec
        values = self.kind.standard_settings(self.data.items, effort.settled(settings, {}))
        return self.spec.updated(effort.settled(settings, values))

    def for_row(self, settings: Mapping[str, Any]) -> "TaskRecipe":
        """The task with one row's `pooling` and `lexical`, if it is a text task."""
        spec = self.spec.updated({**_ROW_SETTINGS, **settings}) if self.kind.scores_texts else self.spec
        return self if spec == self.spec else replace(self, spec=spec)

    def scored_data(self, holds_out: bool) -> TaskData:
        """The data that a test score is made on, which lacks the dev view if that is held out."""
        return self.kind.test_view(self.data, self.origin.title) if holds_out else self.data

    @cached_property
    def held_out(self) -> HeldOut | None:
        """The task's dev and test texts, if no corpus may have them."""
        if not self.kind.scores_unseen_texts:
            return None
        holds_out = self.kind.holds_out and self.hold_out
        return HeldOut(lambda: self.kind.held_out_texts(self.scored_data(holds_out).items))

    def build(self, items: Any, settings: Mapping[str, Any] = {}) -> Task:
        """An instance of the task on these items, with `settings` over its own."""
        spec = self.used.updated(settings)
        task: Task = spec.build() if items is None else spec.build(items)
        return task

    def settings(
        self, workspace: Workspace, *, hold_out: bool = False, settled: bool = False
    ) -> dict[str, Any]:
        """The settings that shape the score, under their keys in the config.

        If they are to be `settled`, none is left to `effort`, which takes reading the data.
        """
        section = self.kind.section
        settings = config_keys(workspace, section, self.used if settled else self.spec, self.grid)
        if self.kind.scores_texts:
            for name in _ROW_SETTINGS:
                settings.pop(f"{section}.{name}", None)
        files = list(self.origin.files.items())[:-1]  # the last is the result's `dataset`
        settings |= {f"task.{key}": value for key, value in (*files, *self.origin.layout.items()) if value}
        if self.kind.holds_out and (hold_out or self.hold_out):
            settings["hold_out"] = True
        return settings

    def chosen(self, embedding: Embedding, runtime: Runtime) -> tuple[Mapping[str, Any], dict[str, Any]]:
        """The settings that tuning chooses for this embedding, and the details of that choice."""
        return {}, {}

    def score(self, workspace: Workspace, subject: Scorable, run: Run) -> Run:
        """Complete an unscored run with the score of its subject, from the store if that has it."""
        holds_out = "hold_out" in run.result.settings
        data = self.scored_data(holds_out)
        entry, identity = self._entry(workspace, subject, data.items, self.origin.title)
        dev = self._on_dev(workspace, subject) if holds_out and not self.kind.chooses_on_dev else {}
        score = entry.metadata["score"]
        outcomes = _outcomes(entry)
        # Repeats are grouped only now, so that a score which an earlier release stored is treated alike.
        grouped = outcomes and Grouped.of(outcomes, self.kind.groups(data.items))
        if isinstance(grouped, Grouped):
            outcomes = grouped
            interval = self.kind.interval(grouped)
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
        """Details for the result: the score on the held-out items, and the share of them that it covers."""
        items = self.kind.dev_view(self.data.items)
        if not items:
            return {}
        entry, _ = self._entry(workspace, subject, items)
        score = entry.metadata["score"]
        outcomes = _outcomes(entry)
        share = float(outcomes.covered.mean()) if outcomes else score["coverage"]
        return {"dev_score": score["score"], "dev_share": share}

    def _entry(
        self, workspace: Workspace, subject: Scorable, items: Any, tested_on: str = ""
    ) -> tuple[Entry, dict[str, Any]]:
        """The store's entry for the subject's score on these items, and what was hashed for its key."""
        identity = {**subject.identity, "data": fingerprint(items)}
        identity |= self.used.identity(self.grid) | workspace.flags(self.spec)
        identity |= self.kind.key_items(items, self.used.settings, "baseline" in subject.identity)

        def make(folder: Path, runtime: Runtime) -> dict[str, Any]:
            embedding = subject.open()
            settings, details = self.chosen(embedding, runtime) if subject.vectors else ({}, {})
            score = _finite(self.build(items, settings).evaluate(embedding, runtime))
            saved = _save(replace(score, details=score.details | details), folder)
            return {"name": self.spec.name, "embedding": subject.name, "tested_on": tested_on, **saved}

        entry = workspace.get("score", identity, make, self.spec.unloaded)
        if subject.vectors and is_outdated(entry, subject.vectors, items):
            entry = workspace.get("score", {**identity, "revision": SCORE_REVISION}, make)
        return entry, identity


def _outcomes(score: Entry) -> Outcomes | None:
    path = score.folder / _OUTCOMES
    return Outcomes.from_plain(read_json(path)) if path.exists() else None


def _finite(score: Score) -> Score:
    """The score with None in the place of NaN or infinity, which JSON cannot hold."""
    if score.score is not None and not math.isfinite(score.score):
        details = {**score.details, "reason": f"the task's {score.metric} came to {score.score}"}
        return replace(score, score=None, ci95=None, details=details, outcomes=None)
    return score if all(map(math.isfinite, score.ci95 or ())) else replace(score, ci95=None)


def _save(score: Score, folder: Path) -> dict[str, Any]:
    """Write a score's files into its entry, and return the entry's metadata."""
    if score.outcomes:
        write_text(folder / _OUTCOMES, json.dumps(score.outcomes.plain(), separators=(",", ":")))
    for name, content in score.kept.items():
        (folder / name).write_bytes(content)
    for name, text in score.files.items():
        write_text(folder / name, text)
    values = {key: getattr(score, key) for key in ("metric", "score", "ci95", "coverage", "details")}
    return {"score": values, "outputs": list(score.files), "revision": SCORE_REVISION}
