"""From a named source and a task to the record of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from embedlab.effort import CLASSIC
from embedlab.experiment.corpora import CorpusRecipe
from embedlab.experiment.health import examined
from embedlab.experiment.references import Reference
from embedlab.experiment.scoring import Scorable, TaskRecipe
from embedlab.experiment.sources import Source
from embedlab.experiment.unknown import Unknown
from embedlab.experiment.workspace import Workspace
from embedlab.results.result import Result
from embedlab.results.runs import CURVES, Run
from embedlab.store.entries import Entry
from embedlab.system import progress
from embedlab.system.files import read_json


@dataclass(frozen=True)
class Recipe:
    """An embedding, as a row of a report."""

    name: str
    source: Source
    seed: int = 1
    effort: str = CLASSIC
    unknown: Unknown = field(default_factory=Unknown)
    on_texts: Mapping[str, Any] = field(default_factory=dict)  # `pooling` and `lexical`, where they are set
    trained_on: CorpusRecipe | None = None  # for vectors that were trained before the task was known

    def settled(self, workspace: Workspace) -> "Recipe":
        return replace(self, source=self.source.settled(workspace))

    def evaluate(self, workspace: Workspace, task: TaskRecipe) -> Run:
        task = task.for_row(self.on_texts)
        _ = task.data  # first, so that a fault in it costs no training
        if isinstance(self.source, Reference):
            self.source.check(task)
            return task.score(workspace, self.source.scorable(workspace), self.unscored(workspace, task))
        vectors = (settled := self.settled(workspace)).source.entry(workspace)
        run = task.score(
            workspace,
            Scorable.of(workspace, vectors, self.unknown),
            settled.unscored(workspace, task, vectors),
        )
        if (
            self.trained_on
            and task.held_out
            and (found := task.held_out.exposure(workspace, self.trained_on.entry(workspace)))
        ):
            progress.warn(f"The corpus holds {found}, so the scores of vectors trained on it are too high.")
            run.result.details["in_corpus"] = found._asdict()
        return run

    def unscored(
        self, workspace: Workspace, task: TaskRecipe | None = None, vectors: Entry | None = None
    ) -> Run:
        """The record of what is asked for, and of its vectors if they are built."""
        role = {"role": self.source.role} if isinstance(self.source, Reference) else {}
        settings = {} if role else {"effort": self.effort, "unknown": self.unknown.name, **self.on_texts}
        settings |= {key: value for key, value in self.source.settings(workspace).items() if key != "seed"}
        if task:
            seen = bool(vectors and has_seen_benchmarks(vectors.metadata))
            settings |= task.settings(workspace, hold_out=seen, settled=bool(vectors))
        result = Result(
            embedding=self.name,
            combination=self.source.combination,
            task=task.spec.name if task else "",
            dataset=task.origin.title if task else "",
            seed=self.seed,
            metric="",
            score=None,
            ci95=None,
            coverage=0,
            details={},
            sources=[member.name for member in self.source.members],
            settings={**settings, "data_dir": str(workspace.data_dir)},
            provenance=role,
            family=task.kind.family if task else "",
        )
        if vectors is None:
            return Run(result)
        (provenance, warnings), inputs = examined(vectors, self.effort), {}
        for corpus in self.source.corpora[:1]:
            inputs["corpus"] = corpus.entry(workspace).key
        result = replace(result, provenance=provenance, inputs=inputs, key=vectors.key, warnings=warnings)
        return Run(result, None, read_json(vectors.folder / CURVES), vectors.folder)


def has_seen_benchmarks(provenance: Mapping[str, Any]) -> bool:
    """Whether a search saw part of a word benchmark, for these vectors or for a source of theirs."""
    seen = provenance.get("search", provenance).get("word_tasks")
    return bool(seen) or any(map(has_seen_benchmarks, provenance.get("sources", [])))
