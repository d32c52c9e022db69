"""A report's files."""

from collections.abc import Sequence
from pathlib import Path

from embedlab.experiment.sweeps import Sweep
from embedlab.files import writing
from embedlab.report import caveats, documents, tables, verdict
from embedlab.report.page import page
from embedlab.report.standings import Standings

PAGE = "report.html"


def write_report(sweep: Sweep, standings: Standings, folder: Path, words: Sequence[str] = ()) -> Path:
    """The page, and beside it the tables in other formats. Returns the page's path."""
    own = tables.tables(standings)
    findings = filter(None, [verdict.all_rounder(standings), *verdict.by_task(standings)])
    notes = caveats.of_the_seeds(standings.grid) + caveats.warnings(standings)
    texts = {
        PAGE: page(sweep, standings, words),
        "tables.md": documents.markdown(own, [f"{finding.topic}: {finding}" for finding in findings], notes),
        "tables.tex": documents.latex(own, notes),
        "tables.csv": documents.spreadsheet(tables.leaderboard(standings)),
        "comparisons.csv": documents.spreadsheet(tables.comparisons(standings)),
    }
    for name, text in texts.items():
        if own or name == PAGE:
            with writing(folder / name) as file:
                file.write(text.encode(errors="replace"))  # a file's name need not be UTF-8
        else:
            (folder / name).unlink(missing_ok=True)  # an earlier sweep's
    return folder / PAGE
