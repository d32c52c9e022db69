"""Results arranged as embeddings by tasks. Only results that differ in nothing but seeds share a cell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from embedlab.experiment.results import Result


class Column(NamedTuple):
    task: str
    dataset: str
    metric: str

    @classmethod
    def of(cls, result: Result) -> "Column":
        return cls(result.task, result.dataset, result.metric)


@dataclass(frozen=True)
class Cell:
    results: list[Result]
    failures: int = 0

    @classmethod
    def of(cls, jobs: Sequence[Result]) -> "Cell":
        results = [result for result in jobs if not result.details.get("failed")]
        return cls(results, len(jobs) - len(results))

    @property
    def score(self) -> float | None:
        scores = [result.score for result in self.results if result.score is not None]
        return fmean(scores) if scores and len(scores) == len(self.results) else None

    @property
    def margin(self) -> float | None:
        """Half the width of the interval, averaged over the seeds."""
        widths = [result.ci95[1] - result.ci95[0] for result in self.results if result.ci95]
        return fmean(widths) / 2 if widths else None


def name_of(result: Result) -> str:
    name = "+".join(result.sources) if result.embedding in ("custom", "file") else result.embedding
    plain = len(result.sources) <= 1 and result.combination == "concat"
    return name if plain else f"{name}-{result.combination}"


def arrange(results: Sequence[Result]) -> dict[str, dict[Column, Cell]]:
    """Rows by name: random first, then in the order of the results. A score that recurs counts once."""
    shown = _telling_settings(results)
    cells: dict[str, dict[Column, dict[str, Result]]] = defaultdict(lambda: defaultdict(dict))
    for result in sorted(results, key=lambda result: result.embedding != "random"):
        cells[_row_name(result, shown)][Column.of(result)][result.key] = result
    return {
        name: {column: Cell.of(list(by_key.values())) for column, by_key in row.items()}
        for name, row in cells.items()
    }


def _row_name(result: Result, keys: Sequence[str]) -> str:
    return " ".join([name_of(result), *(f"{k}={result.settings[k]}" for k in keys if k in result.settings)])


def _telling_settings(results: Sequence[Result]) -> list[str]:
    """Each setting that parts results which the ones before it would leave in one cell."""
    keys: list[str] = []
    for key in dict.fromkeys(key for result in results for key in result.settings):
        values: dict[tuple[str, Column], set[str]] = defaultdict(set)
        for result in results:
            values[_row_name(result, keys), Column.of(result)].add(repr(result.settings.get(key)))
        if any(len(distinct) > 1 for distinct in values.values()):
            keys.append(key)
    return keys
