"""`embedlab report`, which is also how a sweep ends."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from embedlab.cli.arguments import check_keys
from embedlab.component import ComponentSpec
from embedlab.config.compose import LAUNCH
from embedlab.errors import EmbedlabError
from embedlab.experiment.tracking import TrackedJob
from embedlab.report import page, tables, terminal
from embedlab.report.write import write_report
from embedlab.results.grid import Grid
from embedlab.results.job_files import report_targets
from embedlab.results.standings import Standings
from embedlab.results.sweeps import SweepResults, latest, read_sweep
from embedlab.system import guard, partials
from embedlab.system.files import expand


def run(arguments: Sequence[str]) -> None:
    given = check_keys("report", arguments, runs="FOLDER,FOLDER", to="FOLDER", words="WORD,WORD")
    if "to" in given and expand(given["to"]).is_file():
        raise EmbedlabError(f"{given['to']} is a file: `to` takes the folder for the report and its tables.")
    if "runs" in given:
        whole = expand(given["runs"])
        folders = [whole] if whole.exists() else list(map(expand, _items(given["runs"])))
    elif last := latest(Path("multirun")):
        folders = [last]
    else:
        raise EmbedlabError("There is no sweep under multirun/: runs=FOLDER names one elsewhere.")
    for folder in folders:
        if not folder.is_dir():
            raise EmbedlabError(f"{folder} is not a folder: runs takes that of a sweep, or of a job.")
    sweep = read_sweep(*folders)
    if not (sweep.runs or sweep.failures):
        raise EmbedlabError(f"There is no result.json below {' or '.join(map(str, folders))}.")
    default = folders[0] if len(folders) == 1 else Path("outputs", LAUNCH)
    folder = expand(given.get("to", default))
    guard.check(report_targets(folder, "to", tables=any(run.result.task for run in sweep.runs)))
    partials.clear(folder)
    publish(sweep, folder, "to", _items(given.get("words", "")))


def publish(
    sweep: SweepResults, folder: Path, setting: str, words: Sequence[str] = (), *, with_command: bool = True
) -> tuple[Standings, Path]:
    """Print a sweep's tables and write its report. Returns the standings, and the path of the page.

    A full disk costs only the report. `setting` names the folder, for errors.
    """
    standings = Standings(Grid.of(sweep.runs))
    has_scores = any(run.result.task and not run.failed for run in sweep.runs)
    if has_scores:
        terminal.print_standings(standings)
    try:
        path = write_report(sweep, standings, folder, words, setting)
        print(f"The results are in {folder}: open {path.name} there.")
    finally:
        if has_scores:
            terminal.print_recommendation(standings, with_command=with_command)
    return standings, path


def log(standings: Standings, path: Path, logger: ComponentSpec, config: Mapping[str, Any]) -> None:
    """Log the sweep's table and the page at `path`, as one more run of the sweep's group."""
    if logger.load().takes_leaderboard and standings.rankings:
        tracker = logger.build(TrackedJob("summary", "summary", LAUNCH, path.parent, config))
        pages = {"report": path.read_text("utf-8"), **page.figures(standings)}
        tracker.leaderboard(list(tables.leaderboard(standings)), pages)
        tracker.close(failed=False)


def _items(value: str) -> list[str]:
    """The items of a value that is typed as a,b or as [a,b]."""
    inner = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    return [item.strip() for item in inner.split(",") if item.strip()]
