"""An embedding as a row of a report, and the record of scoring it on a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from embedlab.effort import CLASSIC, as_recorded
from embedlab.experiment.corpora import CorpusRecipe
from embedlab.experiment.health import examined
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
    """An embedding as a row of a report: its name there, its source, and how it is to be scored."""

    name: str
    source: Source
    seed: int = 1
    effort: str = CLASSIC
    unknown: Unknown = field(default_factory=Unknown)
    on_texts: Mapping[str, Any] = field(default_factory=dict)  # `pooling` and `lexical`, where they are set
    trained_on: CorpusRecipe | None = None  # for vectors that were trained before the task was known

    def settled(self, workspace: Workspace) -> "Recipe":
        """The recipe with a value for each setting that is left to `effort`."""
        return replace(self, source=self.source.settled(workspace))

    def evaluate(self, workspace: Workspace, task: TaskRecipe) -> Run:
        """Score the embedding on the task, after building whatever the store lacks."""
        task = task.for_row(self.on_texts)
        task.check_data()
        settled = self.settled(workspace)
        vectors = settled.source.entry(workspace)
        subject = Scorable.of(workspace, vectors, self.unknown)
        run = task.score(workspace, subject, settled.unscored(workspace, task, vectors))
        if self.trained_on and self.trained_on.path and task.held_out:
            found = task.held_out.exposure(workspace, self.trained_on.entry(workspace))
            if found:
                progress.warn(
                    f"The corpus holds {found}, so the scores of vectors trained on it are too high."
                )
                run.result.details["in_corpus"] = found._asdict()
        return run

    def unscored(
        self, workspace: Workspace, task: TaskRecipe | None = None, vectors: Entry | None = None
    ) -> Run:
        """A run without a score, which records what is asked for, and the `vectors` if they are built."""
        settings = {"effort": self.effort, "unknown": self.unknown.name, **self.on_texts}
        settings |= {key: value for key, value in self.source.settings(workspace).items() if key != "seed"}
        if task:
            seen = bool(vectors and has_seen_benchmarks(vectors.metadata))
            settings |= task.settings(workspace, hold_out=seen, settled=bool(vectors))
        names = [member.name for member in self.source.members]
        result = unscored_result(workspace, task, self.name, names, self.seed, settings)
        result = replace(result, combination=self.source.combination)
        if vectors is None:
            return Run(result)
        provenance, warnings = examined(vectors, self.effort)
        corpora = self.source.corpora
        inputs = {"corpus": corpora[0].entry(workspace).key} if corpora else {}
        result = replace(result, provenance=provenance, inputs=inputs, key=vectors.key, warnings=warnings)
        return Run(result, None, read_json(vectors.folder / CURVES), vectors.folder)


def unscored_result(
    workspace: Workspace,
    task: TaskRecipe | None,
    name: str,
    sources: Sequence[str],
    seed: int,
    settings: Mapping[str, Any],
) -> Result:
    """The result of the row called `name`, as far as it is known before anything is built."""
    return Result(
        embedding=name,
        combination="concat",
        task=task.spec.name if task else "",
        dataset=task.origin.title if task else "",
        seed=seed,
        metric="",
        score=None,
        ci95=None,
        coverage=0,
        details={},
        sources=list(sources),
        settings={**as_recorded(settings), "data_dir": str(workspace.data_dir)},
        family=task.kind.family if task else "",
    )


def has_seen_benchmarks(provenance: Mapping[str, Any]) -> bool:
    """Whether a search saw part of a word benchmark, for these vectors or for a source of theirs."""
    seen = provenance.get("search", provenance).get("word_tasks")
    return bool(seen) or any(map(has_seen_benchmarks, provenance.get("sources", [])))
