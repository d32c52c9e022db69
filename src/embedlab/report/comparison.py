"""A report as a Python object."""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout

from embedlab.embedding import Embedding
from embedlab.report import page, tables, terminal
from embedlab.report.recommendation import all_findings
from embedlab.results.grid import Grid
from embedlab.results.recommendation import choose
from embedlab.results.runs import Run
from embedlab.results.standings import Standings


class Comparison:
    """What `Workbench.compare` returns. It shows itself as tables and a verdict, in a notebook or as text."""

    def __init__(self, runs: Sequence[Run], embeddings: Mapping[str, Embedding]) -> None:
        self.results = [run.result for run in runs]
        self._standings = Standings(Grid.of(runs))
        self._embeddings = embeddings

    @property
    def verdict(self) -> str:
        """The recommendation, and a line on each task."""
        return "\n".join(finding.with_topic for finding in all_findings(self._standings))

    @property
    def best(self) -> Embedding | None:
        """The embedding that dev data chose, with any pooling. None without dev data, or if random won."""
        choice = choose(self._standings.grid)
        row = choice.embedding if choice else None
        if not row or row.first.embedding not in self._embeddings:
            return None
        best = self._embeddings[row.first.embedding]
        pooling = next(filter(None, (run.result.details.get("pooling") for run in row.runs)), None)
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
            terminal.print_recommendation(self._standings)
        return text.getvalue().strip()

    def _repr_html_(self) -> str:
        return page.summary(self._standings)
