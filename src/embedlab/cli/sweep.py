"""A sweep's folder: what its jobs leave there, and the summary at its end."""

import re
import sys
import traceback
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from embedlab import progress
from embedlab.cli import faults
from embedlab.cli.context import LAUNCH, Context
from embedlab.errors import EmbedlabError
from embedlab.experiment.results import Result
from embedlab.files import read_json, write_json, write_text

RESULT, FLOOR, FAILURE = "result.json", "floor.json", "failure.json"
_FAILURE_FORMAT = 1

folders: list[Path] = []
"""That of this launch's sweep, once Hydra has named it."""
losses: list[str] = []
"""Why a launcher gave up, which may have kept jobs from starting."""
_locks: dict[Path, BaseFileLock] = {}


class Claim(Callback):
    """Holds the sweep's folder for as long as the process lives. Jobs read `launch` from the config."""

    def __init__(self, launch: str) -> None:
        self.launch = launch

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        folders[:] = [folder := Path(config.hydra.sweep.dir)]
        try:
            _locks.setdefault(folder, FileLock(folder / ".lock")).acquire(blocking=False)
        except Timeout:
            faults.stop(EmbedlabError(f"Another sweep is using {folder}: choose another hydra.sweep.dir."))
        except OSError as error:  # Hydra would only warn
            faults.stop(error)


def clear(folder: Path) -> None:
    """A folder that the user named may hold an earlier job's outcome, which must not pass for this one's."""
    for name in RESULT, FLOOR, FAILURE, "predictions.conll":
        (folder / name).unlink(missing_ok=True)


def record_start(context: Context, cell: Result | None = None) -> None:
    """A job counts as failed until it ends well, since one that is killed can leave no word."""
    context.cell = cell
    _record(context, "The job did not finish: its process was stopped, or could not write to the disk.")


def record_success(context: Context) -> None:
    (context.folder / FAILURE).unlink(missing_ok=True)


def record_failure(context: Context, error: Exception) -> None:
    cause = faults.explain(error)
    try:
        if cause is None:
            cause = f"A fault in embedlab itself ({error!r}): please report it, with the job's traceback.txt."
            write_text(context.folder / "traceback.txt", "".join(traceback.format_exception(error)))
        _record(context, cause)
    except OSError:
        if not (context.folder / FAILURE).exists():  # then nothing would show that the job failed
            raise
        progress.note(f"Error: {cause}")


def _record(context: Context, cause: str) -> None:
    record = {
        "format": _FAILURE_FORMAT,
        "sweep": context.launch,
        "overrides": context.overrides,
        "cause": cause,
    }
    write_json(context.folder / FAILURE, {**record, "cell": context.cell and asdict(context.cell)})


def summarise(folder: Path) -> bool:
    """Print the table and the failures. Returns whether every job ended well."""
    from embedlab.report.terminal import print_tables

    found = {path.parent: Result.read(path) for path in _of_this_sweep(folder, RESULT)}
    failures = {path.parent: read_json(path) for path in _of_this_sweep(folder, FAILURE)}
    if found:
        metrics = {result.task: result.metric for result in found.values()}
        gaps = {job: Result(**failure["cell"]) for job, failure in failures.items() if failure["cell"]}
        cells = {job: replace(gap, metric=metrics.get(gap.task, "")) for job, gap in gaps.items()} | found
        floors = [Result.read(path) for path in _of_this_sweep(folder, FLOOR)]
        print_tables([cells[job] for job in sorted(cells, key=_in_job_order)], floors)
        print(f"The results are in {folder}")
    sys.stdout.flush()
    _list_failures(list(failures.values()), [result.overrides for result in found.values()])
    for loss in dict.fromkeys(losses):
        progress.note(f"Error: {loss}")
    return not (failures or losses)


def _list_failures(failures: Sequence[dict[str, Any]], finished: Sequence[list[str]]) -> None:
    jobs: dict[str, list[list[str]]] = defaultdict(list)
    for failure in failures:
        jobs[failure["cause"]].append(failure["overrides"])
    everywhere = [set(job) for job in [*finished, *(failure["overrides"] for failure in failures)]]
    for cause, failed in jobs.items():
        progress.note(f"Error: {cause}")
        if finished or len(jobs) > 1:
            common = set.intersection(*everywhere)
            for overrides in failed:
                progress.note(f"  failed: {' '.join(o for o in overrides if o not in common)}")


def _in_job_order(path: Path) -> list[str]:
    return [piece.zfill(12) for piece in re.split(r"(\d+)", str(path))]


def _of_this_sweep(folder: Path, name: str) -> list[Path]:
    def ours(path: Path) -> bool:
        try:
            return bool(read_json(path)["sweep"] == LAUNCH)
        except (ValueError, KeyError, TypeError):  # some other program's file
            return False

    return sorted(filter(ours, folder.rglob(name)), key=_in_job_order)
