"""Writing a report's files."""

from collections.abc import Sequence
from pathlib import Path

from embedlab.report import caveats, documents, tables, verdict
from embedlab.report.page import page
from embedlab.report.recommendation import headlines, recommend
from embedlab.report.terms import terms
from embedlab.results.job_files import PAGE, TABLES, report_targets
from embedlab.results.standings import Standings
from embedlab.results.sweeps import SweepResults
from embedlab.system import guard


def write_report(
    sweep: SweepResults, standings: Standings, folder: Path, words: Sequence[str] = (), setting: str = "to"
) -> Path:
    """Write the page, and beside it the tables in other formats, and return the page's path.

    `words` are those whose neighbours the page shows. `setting` is the one that named the folder.
    """
    texts = {PAGE: page(sweep, standings, words)}
    has_tables = bool(standings.grid.columns)
    if has_tables:
        texts |= _table_files(standings)
    guard.check(report_targets(folder, setting, tables=has_tables))
    if not has_tables:  # an earlier sweep's tables would pass for this one's
        guard.remove(folder / name for name in TABLES)
    for name, text in texts.items():
        # A file's name in the text need not be UTF-8.
        guard.write(guard.Target(folder / name, setting), text.encode(errors="replace"))
    return folder / PAGE


def _table_files(standings: Standings) -> dict[str, str]:
    found = tables.tables(standings)
    explained = terms(standings.grid)
    findings = [finding.with_topic for finding in headlines(standings)]
    if recommendation := recommend(standings):
        findings += [f"{title}: {command}" for title, command in recommendation.commands.items()]
    findings += [finding.with_topic for finding in verdict.by_task(standings)]
    notes = caveats.of_the_seeds(standings.grid) + caveats.warnings(standings)
    return {
        "tables.md": documents.markdown(found, findings, explained + notes),
        "tables.tex": documents.latex(found, explained + notes),
        "tables.csv": documents.spreadsheet(tables.leaderboard(standings)),
        "comparisons.csv": documents.spreadsheet(tables.comparisons(standings)),
    }
