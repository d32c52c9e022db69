"""Runs arranged as a table of embeddings by tasks. Runs share a cell if they differ only in their seeds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from statistics import fmean
from typing import Any, NamedTuple

from embedlab.results import statistics
from embedlab.results.result import BASELINE_ROLE, TEACHER_ROLE, Result
from embedlab.results.runs import Run
from embedlab.results.variants import column_variants, row_names, without_setting
from embedlab.tasks.families import family_titled, is_strong


class Column(NamedTuple):
    """A task on one data set, under one choice of the task's settings."""

    task: str
    dataset: str
    variant: str  # the settings that tell it from other columns of that task and data set
    metric: str
    family: str  # the title of its table
    is_strong: bool = False  # whether its tagger is the strong one

    @property
    def about(self) -> str:
        """The data set and the variant, as far as they say more than the task's name."""
        dataset = "" if self.dataset == self.task else self.dataset
        return ", ".join(filter(None, [dataset, self.variant]))

    @property
    def title(self) -> str:
        return f"{self.task} ({self.about})" if self.about else self.task


@dataclass(frozen=True, eq=False)
class Cell:
    """The runs of one embedding on one task."""

    runs: list[Run]  # without those that failed
    failures: int = 0
    tries: int = 0  # how many seeds were tried; several give the same run if no seed shapes it

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Cell":
        """The cell of these runs, in which a score that recurs counts once."""
        distinct = {run.result.key: run for run in runs}.values()
        succeeded = [run for run in distinct if not run.failed]
        tries = {(run.result.key, run.result.seed) for run in runs if not run.failed}
        return cls(succeeded, len(distinct) - len(succeeded), len(tries))

    @cached_property
    def replicates(self) -> list[list[Run]]:
        """The runs in independent groups: taggers on the same vectors share those vectors' variance."""
        if self.retrained:
            return self._by_vectors
        return [[run] for run in self.runs]

    @property
    def retrained(self) -> bool:
        """Whether the runs differ in their vectors, and not in their taggers alone."""
        return len(self._by_vectors) > 1

    @cached_property
    def summary(self) -> statistics.Summary | None:
        """The mean score with its interval, or None unless every run has a score."""
        scores = [run.result.score for run in self.runs]
        if not scores or any(score is None or not isfinite(score) for score in scores):
            return None
        return statistics.summarise(self.replicates)

    @property
    def coverage(self) -> float | None:
        return fmean(run.result.coverage for run in self.runs) if self.runs else None

    @property
    def texts_per_second(self) -> float | None:
        speeds = list(filter(None, (run.result.details.get("texts_per_second") for run in self.runs)))
        return fmean(speeds) if speeds else None

    @cached_property
    def _by_vectors(self) -> list[list[Run]]:
        groups = defaultdict(list)
        for run in self.runs:
            groups[run.result.provenance.get("digest") or run.result.key].append(run)
        return list(groups.values())


@dataclass(frozen=True, eq=False)
class Row:
    """An embedding, a lexical baseline or a teacher, with its cell for each task."""

    name: str
    runs: list[Run]  # including those that failed, or that only trained
    cells: dict[Column, Cell] = field(default_factory=dict)

    @property
    def first(self) -> Result:
        """The result of the first run, which stands for all in what they share, such as their sources."""
        return self.runs[0].result

    @property
    def role(self) -> str | None:
        """The role of a baseline or a teacher. A row of word vectors has none."""
        return self.first.provenance.get("role")

    @property
    def is_baseline(self) -> bool:
        return self.role == BASELINE_ROLE

    @property
    def is_teacher(self) -> bool:
        return self.role == TEACHER_ROLE

    @property
    def is_random(self) -> bool:
        return self.first.sources == ["random"] and not self.is_combined

    @property
    def is_combined(self) -> bool:
        return any(_is_combined(run.result) for run in self.runs)

    @property
    def is_candidate(self) -> bool:
        """Whether the row is an embedding that could be recommended."""
        return not (self.is_random or self.role)

    @property
    def has_outside_knowledge(self) -> bool:
        """Whether the row knows more than the corpus: from a teacher, or from vectors made elsewhere."""
        return self.is_teacher or any(
            "teacher" in leaf or not leaf.get("corpus") or "init" in leaf.get("settings", {})
            for vectors in self.vectors
            for leaf in leaves(vectors)
        )

    @property
    def is_seedless(self) -> bool:
        """Whether the row's vectors would be the same under any seed."""
        return bool(self.vectors) and not _has_seed(self.vectors[0])

    @property
    def export(self) -> list[str]:
        """The arguments of `embedlab export`. Those of a text task win, as they hold its chosen pooling."""
        return max(self.runs, key=lambda run: "pooling" in run.result.details).result.export

    @cached_property
    def vectors(self) -> list[dict[str, Any]]:
        """The provenance of each distinct set of vectors that the runs built."""
        built = (run.result.provenance for run in self.runs if "digest" in run.result.provenance)
        return list({provenance["digest"]: provenance for provenance in built}.values())

    @property
    def dim(self) -> int:
        """The number of dimensions, or 0 without vectors."""
        return int(self.vectors[0].get("dim", 0)) if self.vectors else 0

    @property
    def seconds(self) -> float | None:
        """The time to build the vectors and their sources from token ids. None if any came from a file."""
        if not self.vectors or any("corpus" not in leaf for leaf in leaves(self.vectors[0])):
            return None
        return fmean(map(_seconds, self.vectors))

    def score(self, column: Column) -> float | None:
        cell = self.cells.get(column)
        return cell.summary.score if cell and cell.summary else None


@dataclass(frozen=True)
class Grid:
    """Rows are ordered as random, single and combined embeddings, baselines and teachers, and then by job."""

    rows: list[Row]
    columns: list[Column]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Grid":
        rows: dict[str, Row] = {}
        for run, name in zip(runs, row_names([run.result for run in runs]), strict=True):
            rows.setdefault(name, Row(name, [])).runs.append(run)
        column_of = _columns([run for run in runs if run.result.task])
        for row in rows.values():
            for column in dict.fromkeys(column_of[run] for run in row.runs if run in column_of):
                row.cells[column] = Cell.of([run for run in row.runs if column_of.get(run) == column])
        return cls(
            sorted(rows.values(), key=lambda row: (not row.is_random, row.role or "", row.is_combined)),
            _by_family(list(dict.fromkeys(column_of.values()))),
        )

    @property
    def results(self) -> list[Result]:
        """The results of all runs, row by row."""
        return [run.result for row in self.rows for run in row.runs]

    @cached_property
    def swept(self) -> list[str]:
        """The keys of the numeric settings that tell rows or columns apart."""
        named = [(row.name, row.first) for row in self.rows]
        for row in self.rows:
            for column, cell in row.cells.items():
                named += [(column.variant, run.result) for run in cell.runs]
        keys = (
            key
            for name, result in named
            for key, value in result.settings.items()
            if type(value) in (int, float) and without_setting(name, key, value) != name
        )
        return list(dict.fromkeys(keys))

    def scored(self, column: Column) -> list[Row]:
        """The rows that have a score in the column."""
        return [row for row in self.rows if row.score(column) is not None]

    def sources(self, row: Row, column: Column) -> list[Row]:
        """The rows of the very vectors that a combination was made of, or none unless all have a score.

        They have the task's baseline added only if the combination has. Of rows with the same vectors, one
        that treats unseen words and pools texts as the combination does is preferred.
        """
        own = row.first

        def unlikeness(other: Row) -> tuple[bool, bool]:
            pools_otherwise = other.first.settings.get("pooling") != own.settings.get("pooling")
            return other.first.unknown != own.unknown, pools_otherwise

        alike = (other for other in self.scored(column) if other.first.is_lexical == own.is_lexical)
        owners: dict[str, Row] = {}
        for other in sorted(alike, key=unlikeness):
            for vectors in other.vectors:
                owners.setdefault(vectors["digest"], other)
        digests = [source.get("digest") for vectors in row.vectors for source in vectors.get("sources", [])]
        if any(digest not in owners for digest in digests):
            return []
        return [source for source in dict.fromkeys(owners[digest] for digest in digests) if source is not row]


def by_task(columns: Sequence[Column]) -> list[list[Column]]:
    """The columns in groups, each with the variants of one task and data set, so that those count once."""
    groups = defaultdict(list)
    for column in columns:
        groups[column.task, column.dataset].append(column)
    return list(groups.values())


def leaves(provenance: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """The provenance of each model and file that the vectors were made of."""
    if "sources" not in provenance:
        yield provenance
    for source in provenance.get("sources", []):
        yield from leaves(source)


def _columns(runs: Sequence[Run]) -> dict[Run, Column]:
    """Each run's column. A run that failed has no metric, and takes that of the others on its task."""
    results = [run.result for run in runs]
    metrics = {result.task: result.metric for result in results if result.metric}
    return {
        run: Column(
            result.task,
            result.dataset,
            variant,
            metrics.get(result.task, ""),
            result.family,
            is_strong(result.settings),
        )
        for run, result, variant in zip(runs, results, column_variants(results), strict=True)
    }


def _by_family(columns: Sequence[Column]) -> list[Column]:
    """The columns with those of each family together, and the families in the order of their tables."""
    families = list(dict.fromkeys(column.family for column in columns))
    families.sort(key=lambda title: family_titled(title).position)
    return sorted(columns, key=lambda column: families.index(column.family))


def _is_combined(result: Result) -> bool:
    return "sources" in result.provenance or len(result.sources) > 1 or result.combination != "concat"


def _has_seed(provenance: Mapping[str, Any]) -> bool:
    return "seed" in provenance.get("settings", {}) or any(map(_has_seed, provenance.get("sources", [])))


def _seconds(provenance: Mapping[str, Any]) -> float:
    return float(provenance.get("seconds", 0)) + sum(map(_seconds, provenance.get("sources", [])))
