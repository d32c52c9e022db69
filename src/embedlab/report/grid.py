"""Results arranged as embeddings by tasks. Only results that differ in nothing but the seed share a cell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from embedlab.experiment.results import Result

# A row's or a column's own name shows these.
_UNSHOWN = {"embedding", "embedding.sources", "combination", "task", "task.dataset", "task.test"}
_SEEDS = {"seed", "tagger.seed"}


class Column(NamedTuple):
    task: str
    dataset: str
    metric: str
    tagging: bool


@dataclass(frozen=True)
class Cell:
    results: list[Result]

    @property
    def score(self) -> float | None:
        scores = [result.score for result in self.results if result.score is not None]
        return fmean(scores) if len(scores) == len(self.results) else None

    @property
    def margin(self) -> float | None:
        """Half the width of the interval, averaged over the seeds."""
        widths = [result.ci95[1] - result.ci95[0] for result in self.results if result.ci95]
        return fmean(widths) / 2 if widths else None


def name_of(result: Result) -> str:
    name = "+".join(result.sources) if result.embedding == "custom" else result.embedding
    return (
        name
        if len(result.sources) <= 1 and result.combination == "concat"
        else f"{name}-{result.combination}"
    )


def arrange(results: Sequence[Result], floors: Sequence[Result] = ()) -> dict[str, dict[Column, Cell]]:
    """Rows by name: random first, then in the order of the results.

    A row's name ends in the overrides that not all results share. A floor's has only those it depends on.
    """
    common = set.intersection(*(set(result.overrides) for result in results))
    cells: dict[str, dict[Column, dict[str, Result]]] = defaultdict(lambda: defaultdict(dict))
    for result in sorted([*floors, *results], key=lambda result: result.embedding != "random"):
        own = [o for o in result.overrides if o not in common and o.split("=")[0] not in _UNSHOWN | _SEEDS]
        column = Column(result.task, result.dataset, result.metric, "tagger" in result.details)
        cells[" ".join([name_of(result), *own])][column][result.key] = result
    return {
        name: {column: Cell(list(by_key.values())) for column, by_key in row.items()}
        for name, row in cells.items()
    }
