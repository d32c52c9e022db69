"""A report as a Python object."""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout

from embedlab.embedding import Embedding
from embedlab.report import page, tables, terminal, verdict
from embedlab.report.recommendation import headlines
from embedlab.results.grid import Grid
from embedlab.results.recommendation import choose
from embedlab.results.runs import Run
from embedlab.results.standings import Standings


class Comparison:
    """It shows itself as the report's tables and verdict, in a notebook or as text."""

    def __init__(self, runs: Sequence[Run], embeddings: Mapping[str, Embedding]) -> None:
        self.results = [run.result for run in runs]
        self._standings, self._embeddings = Standings(Grid.of(runs)), embeddings

    @property
    def verdict(self) -> str:
        """The recommendation, and a line on each task."""
        findings = [*headlines(self._standings)[0], *verdict.by_task(self._standings)]
        return "\n".join(f"{finding.topic}: {finding}" for finding in findings)

    @property
    def best(self) -> Embedding | None:
        """The embedding that dev data chose, with any pooling. None without dev data, or if random won."""
        choice = choose(self._standings.grid)
        results = [run.result for run in choice.embedding.runs] if choice and choice.embedding else []
        if not results or (best := self._embeddings.get(results[0].embedding)) is None:
            return None
        pooling = next(filter(None, (result.details.get("pooling") for result in results)), None)
        return best.with_pooling(pooling) if pooling else best

    def records(self) -> list[tables.Record]:
        """The lines of tables.csv, as `pandas.DataFrame` takes them."""
        return list(tables.leaderboard(self._standings))

    def pairs(self) -> list[tables.Record]:
        """The paired tests: the lines of comparisons.csv."""
        return list(tables.comparisons(self._standings))

    def __repr__(self) -> str:
        with redirect_stdout(io.StringIO()) as text:
            terminal.print_standings(self._standings)
        return text.getvalue().strip()

    def _repr_html_(self) -> str:
        return page.summary(self._standings)
