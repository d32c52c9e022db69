"""A report's files."""

from collections.abc import Sequence
from pathlib import Path

from embedlab.report import caveats, documents, tables, verdict
from embedlab.report.page import page
from embedlab.report.recommendation import headlines
from embedlab.report.terms import terms
from embedlab.results.job_files import PAGE, TABLES, report_targets
from embedlab.results.standings import Standings
from embedlab.results.sweeps import SweepResults
from embedlab.system import guard


def write_report(
    sweep: SweepResults, standings: Standings, folder: Path, words: Sequence[str] = (), setting: str = "to"
) -> Path:
    """The page, and beside it the tables in other formats. Returns the page's path."""
    found = tables.tables(standings)
    (first, command), defined = headlines(standings), terms(standings.grid)
    findings = [f"{finding.topic}: {finding}" for finding in [*first, *verdict.by_task(standings)]]
    findings[len(first) : len(first)] = [f"To export it: {command}"] * bool(command)
    notes = caveats.of_the_seeds(standings.grid) + caveats.warnings(standings)
    texts = {
        PAGE: page(sweep, standings, words),
        "tables.md": documents.markdown(found, defined + findings, notes),
        "tables.tex": documents.latex(found, defined + notes),
        "tables.csv": documents.spreadsheet(tables.leaderboard(standings)),
        "comparisons.csv": documents.spreadsheet(tables.comparisons(standings)),
    }
    guard.check(report_targets(folder, setting, tables=bool(found)))
    if not found:  # an earlier sweep's tables would pass for this one's
        guard.remove(folder / name for name in TABLES)
    for name, text in texts.items():
        if found or name == PAGE:  # a file's name in the text need not be UTF-8
            guard.write(guard.Target(folder / name, setting), text.encode(errors="replace"))
    return folder / PAGE
