"""A sweep's folder: what its jobs leave there, and the summary at its end."""

import re
import sys
import traceback
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from embedlab import progress
from embedlab.cli import faults
from embedlab.cli.context import LAUNCH
from embedlab.experiment.results import Result
from embedlab.files import read_json, write_json, write_text

RESULT, FLOOR, FAILURE = "result.json", "floor.json", "failure.json"
_JOBS_NAMED = 4


def clear(folder: Path) -> None:
    """A folder that the user named may hold an earlier job's outcome, which must not pass for this one's."""
    for name in RESULT, FLOOR, FAILURE, "predictions.conll":
        (folder / name).unlink(missing_ok=True)


def record_failure(folder: Path, overrides: Sequence[str], error: Exception) -> None:
    cause = faults.explain(error)
    if cause is None:
        write_text(folder / "traceback.txt", "".join(traceback.format_exception(error)))
        cause = f"A fault in embedlab itself ({error!r}): please report it, with the job's traceback.txt."
    write_json(folder / FAILURE, {"sweep": LAUNCH, "overrides": list(overrides), "cause": cause})


class Summary(Callback):
    """Prints the table and the failures. `last` is false for a multirun that another one will follow."""

    def __init__(self, last: bool) -> None:
        self.last = last

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        if self.last:
            summarise(Path(config.hydra.sweep.dir))


def summarise(folder: Path) -> None:
    from embedlab.report.terminal import print_tables

    results, floors = (
        [Result.read(path) for path in _of_this_sweep(folder, name)] for name in (RESULT, FLOOR)
    )
    if results:
        print_tables(results, floors)
        print(f"The results are in {folder}", flush=True)
    failures = [read_json(path) for path in _of_this_sweep(folder, FAILURE)]
    jobs: dict[str, list[list[str]]] = defaultdict(list)
    for failure in failures:
        jobs[failure["cause"]].append(failure["overrides"])
    everywhere = [set(job) for job in [*(r.overrides for r in results), *(f["overrides"] for f in failures)]]
    for cause, failed in jobs.items():
        progress.note(f"Error: {cause}")
        if results or len(jobs) > 1:
            common = set.intersection(*everywhere)
            for overrides in failed[:_JOBS_NAMED]:
                progress.note(f"  failed: {' '.join(o for o in overrides if o not in common)}")
            if len(failed) > _JOBS_NAMED:
                progress.note(f"  and {len(failed) - _JOBS_NAMED} more, each with a {FAILURE}")
    if failures:
        sys.exit(1)


def _of_this_sweep(folder: Path, name: str) -> list[Path]:
    """In the order of the jobs' numbers."""

    def order(path: Path) -> list[str]:
        return [piece.zfill(12) for piece in re.split(r"(\d+)", str(path))]

    def ours(path: Path) -> bool:
        try:
            return bool(read_json(path)["sweep"] == LAUNCH)
        except (ValueError, KeyError, TypeError):  # some other program's file
            return False

    return sorted(filter(ours, folder.rglob(name)), key=order)
