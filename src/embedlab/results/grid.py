"""Runs arranged as embeddings by tasks. Only those that differ in nothing but seeds share a cell."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from statistics import fmean
from typing import Any, NamedTuple

from embedlab.effort import CLASSIC, is_left
from embedlab.results import statistics
from embedlab.results.result import CEILING, Result
from embedlab.results.runs import Run
from embedlab.results.spelling import name_of, spelt

Facets = dict[str, Any]

_OF_THE_TASK = ("tagger", "analogy", "task", "hold_out")
_HASHES = ("corpus#", "files#", "dev#", "data#")  # which a failed job, or an old result, does not have


class Column(NamedTuple):
    task: str
    dataset: str
    variant: str  # the settings that tell it from others of that task and data set
    metric: str
    family: str  # the title of its table

    @property
    def about(self) -> str:
        return ", ".join([self.dataset] * (self.dataset != self.task) + [self.variant] * bool(self.variant))

    @property
    def title(self) -> str:
        return f"{self.task} ({self.about})" if self.about else self.task


@dataclass(frozen=True, eq=False)
class Cell:
    runs: list[Run]
    failures: int = 0
    tries: int = 0  # with other seeds, of which several give one run if no seed shapes it

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Cell":
        """A score that recurs counts once."""
        distinct = {run.result.key: run for run in runs}.values()
        tries = {(run.result.key, run.result.seed) for run in runs if not run.failed}
        return cls(
            [run for run in distinct if not run.failed], sum(run.failed for run in distinct), len(tries)
        )

    @cached_property
    def replicates(self) -> list[list[Run]]:
        """The runs in independent groups: taggers on the same vectors share those vectors' variance."""
        by_vectors = defaultdict(list)
        for run in self.runs:
            by_vectors[run.result.provenance.get("digest") or run.result.key].append(run)
        return list(by_vectors.values()) if len(by_vectors) > 1 else [[run] for run in self.runs]

    @cached_property
    def summary(self) -> statistics.Summary | None:
        scored = self.runs and all(
            run.result.score is not None and isfinite(run.result.score) for run in self.runs
        )
        return statistics.summarise(self.replicates) if scored else None

    @property
    def coverage(self) -> float | None:
        return fmean(run.result.coverage for run in self.runs) if self.runs else None

    @property
    def texts_per_second(self) -> float | None:
        speeds = [speed for run in self.runs if (speed := run.result.details.get("texts_per_second"))]
        return fmean(speeds) if speeds else None

    @property
    def retrained(self) -> bool:
        """Whether its runs differ in their vectors, and not in their taggers alone."""
        return len({run.result.provenance.get("digest") or run.result.key for run in self.runs}) > 1


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    runs: list[Run]  # also those that failed, or that only trained
    cells: dict[Column, Cell] = field(default_factory=dict)

    @property
    def is_random(self) -> bool:
        return self.runs[0].result.sources == ["random"] and not self.is_combined

    @property
    def role(self) -> str | None:
        """Of a row without word vectors: BASELINE or CEILING."""
        return self.runs[0].result.provenance.get("role")

    @property
    def is_entrant(self) -> bool:
        """Whether it is an embedding that could be recommended."""
        return not (self.is_random or self.role)

    @property
    def is_outside(self) -> bool:
        """Whether it knows more than the corpus: from a teacher, or from vectors that were made elsewhere."""
        made_of = (leaf for vectors in self.vectors for leaf in leaves(vectors))
        return self.role == CEILING or any(
            "teacher" in leaf or not leaf.get("corpus") or "init" in leaf.get("settings", {})
            for leaf in made_of
        )

    @property
    def export(self) -> list[str]:
        """The arguments of `embedlab export`. Those of a text task bring the pooling that it chose."""
        return max(self.runs, key=lambda run: "pooling" in run.result.details).result.export

    @property
    def is_combined(self) -> bool:
        return any(_is_combined(run.result) for run in self.runs)

    @cached_property
    def vectors(self) -> list[dict[str, Any]]:
        """The provenance of each that was built."""
        metadata = (run.result.provenance for run in self.runs if "digest" in run.result.provenance)
        return list({vectors["digest"]: vectors for vectors in metadata}.values())

    @property
    def dim(self) -> int:
        return int(self.vectors[0].get("dim", 0)) if self.vectors else 0

    @property
    def is_seedless(self) -> bool:
        """Whether its vectors would be the same under any seed."""
        return bool(self.vectors) and not _has_seed(self.vectors[0])

    @property
    def seconds(self) -> float | None:
        """To build it from the corpus's token ids, sources and all. None if some of it came from a file."""
        if not self.vectors or any("corpus" not in leaf for leaf in leaves(self.vectors[0])):
            return None
        return fmean(map(_seconds, self.vectors))

    def score(self, column: Column) -> float | None:
        summary = column in self.cells and self.cells[column].summary
        return summary.score if summary else None


@dataclass(frozen=True)
class Grid:
    rows: list[
        Row
    ]  # random, single and combined embeddings, then rows with a role, each in the order of the jobs
    columns: list[Column]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Grid":
        names = _names(runs, name_of, _embedding_facets)
        rows: dict[str, Row] = {}
        for run, (name, variant) in zip(runs, names, strict=True):
            name = f"{name} {variant}".rstrip()
            rows.setdefault(name, Row(name, [])).runs.append(run)
        scored = [run for run in runs if run.result.task]
        metrics = {run.result.task: run.result.metric for run in scored if run.result.metric}
        places = _names(scored, lambda result: (result.task, result.dataset), _task_facets)
        columns = {
            run: Column(place[0], place[1], variant, metrics.get(run.result.task, ""), run.result.family)
            for run, (place, variant) in zip(scored, places, strict=True)
        }
        for row in rows.values():
            for column in dict.fromkeys(columns[run] for run in row.runs if run in columns):
                row.cells[column] = Cell.of([run for run in row.runs if columns.get(run) == column])
        ordered = sorted(rows.values(), key=lambda row: (not row.is_random, row.role or "", row.is_combined))
        families = ["Tagging", "Analogy", "Similarity", *(column.family for column in columns.values())]
        return cls(ordered, sorted(dict.fromkeys(columns.values()), key=lambda c: families.index(c.family)))

    @cached_property
    def swept(self) -> list[str]:
        """The numeric settings that part rows or columns."""
        named = [(row.name, row.runs[0]) for row in self.rows]
        named += [(c.variant, run) for row in self.rows for c, cell in row.cells.items() for run in cell.runs]
        keys = (
            key
            for name, run in named
            for key, value in run.result.settings.items()
            if type(value) in (int, float) and without(name, key, value) != name
        )
        return list(dict.fromkeys(keys))

    def scored(self, column: Column) -> list[Row]:
        return [row for row in self.rows if row.score(column) is not None]

    def sources(self, row: Row, column: Column) -> list[Row]:
        """The rows of the very vectors that a combination was made of, or none unless all have a score."""
        alike = sorted(self.scored(column), key=lambda other: _unknown(other) != _unknown(row))
        owners = {vectors["digest"]: other for other in alike[::-1] for vectors in other.vectors}
        digests = [source.get("digest") for vectors in row.vectors for source in vectors.get("sources", [])]
        found = dict.fromkeys(owners.get(digest) for digest in digests)
        return [] if None in found else [other for other in found if other and other is not row]


def by_task(columns: Sequence[Column]) -> list[list[Column]]:
    """With the variants of one task and data set together, so that it counts once."""
    return [[c for c in columns if c[:2] == place] for place in dict.fromkeys(c[:2] for c in columns)]


def leaves(provenance: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """The models and files that the vectors were made of."""
    if "sources" not in provenance:
        yield provenance
    for source in provenance.get("sources", []):
        yield from leaves(source)


def without(name: str, key: str, value: Any) -> str:
    """A row's name, or a column's variant, less that setting."""
    return f" {name} ".replace(f" {key}={spelt(value)} ", " ").strip()


def _unknown(row: Row) -> Any:
    return row.runs[0].result.settings.get("unknown")


def _is_combined(result: Result) -> bool:
    return "sources" in result.provenance or len(result.sources) > 1 or result.combination != "concat"


def _has_seed(provenance: Mapping[str, Any]) -> bool:
    return "seed" in provenance.get("settings", {}) or any(map(_has_seed, provenance.get("sources", [])))


def _seconds(provenance: Mapping[str, Any]) -> float:
    return float(provenance.get("seconds", 0)) + sum(map(_seconds, provenance.get("sources", [])))


def _embedding_facets(result: Result) -> Facets:
    settings = {"effort": CLASSIC, "unknown": "zero", **result.settings}  # which the first release lacks
    facets = {key: value for key, value in settings.items() if key.split(".")[0] not in _OF_THE_TASK}
    facets["sources"] = "+".join(result.sources)
    files = "".join(leaf.get("sha256", "")[:6] for leaf in leaves(result.provenance))
    if result.inputs or result.provenance.keys() <= {
        "role"
    }:  # else the folder is all that is known of the inputs
        facets.pop("data_dir", None)
    corpus, dev = result.inputs.get("corpus", ""), result.provenance.get("judged_on", "")
    return facets | {"corpus#": corpus[:6], "files#": files, "dev#": dev[:6]}


def _task_facets(result: Result) -> Facets:
    facets = {key: value for key, value in result.settings.items() if key.split(".")[0] in _OF_THE_TASK}
    return facets | {"data#": result.inputs.get("data", "")[:6]}


def _names(
    runs: Sequence[Run], name: Callable[[Result], Any], facets_of: Callable[[Result], Facets]
) -> list[tuple[Any, str]]:
    """Each run's name, and the facets that part it from runs which the facets before would leave with it."""
    names = [(name(run.result), "") for run in runs]
    facets = [facets_of(run.result) for run in runs]
    for key in sorted(
        dict.fromkeys(key for facet in facets for key in facet), key=lambda key: key in _HASHES
    ):
        values = defaultdict(set)
        for so_far, facet in zip(names, facets, strict=True):
            if facet[key] if key in _HASHES else not is_left(facet.get(key)):  # as a failed job's may be
                values[so_far].add(repr(facet.get(key)))
        for index, (so_far, facet) in enumerate(zip(names, facets, strict=True)):
            if len(values[so_far]) > 1 and facet.get(key) not in (None, "") and not is_left(facet[key]):
                shown = f"{key}{facet[key]}" if key in _HASHES else f"{key}={spelt(facet[key])}"
                names[index] = so_far[0], f"{so_far[1]} {shown}".lstrip()
    return names
