"""Hydra's launchers: sharing out the cores, and stopping their processes without losing work."""

import math
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from embedlab.cli.context import Context
from embedlab.config.compose import LAUNCH
from embedlab.config.overrides import key_of
from embedlab.config.sweeps import Sweep
from embedlab.errors import EmbedlabError
from embedlab.results.job_files import RUNNING
from embedlab.system import progress
from embedlab.system.cores import usable_cores
from embedlab.system.escapes import VisibleOutput
from embedlab.system.files import is_locked, locked
from embedlab.system.processes import end_with_parent

_KINDS = {"JoblibLauncher": "joblib", "LocalLauncher": "submitit_local", "SlurmLauncher": "slurm"}
_PATIENCE = 120  # seconds, for jobs that are saving their place

_busy = False


def kind(config: DictConfig) -> str:
    """`basic` stands for any that embedlab does not know."""
    return _KINDS.get(str(config.hydra.launcher._target_).rpartition(".")[2], "basic")


def arrange(sweep: Sweep, overrides: Sequence[str]) -> list[str]:
    """The overrides of a sweep whose jobs run side by side.

    The task is made to change last, or the first jobs would all wait for one embedding.
    """
    launcher, hydra = kind(sweep.config), sweep.config.hydra
    overrides = sorted(overrides, key=lambda override: launcher == "basic" or key_of(override) != "task")
    if launcher not in ("joblib", "submitit_local"):
        return overrides
    cores, grid = usable_cores(), math.prod(map(len, sweep.values.values()))
    at_once = hydra.sweeper.get("n_jobs", 1) if sweep.has_sweeper else grid
    if launcher == "joblib":
        threads = sweep.values.get("threads") or [str(sweep.config.threads)]
        if not (count := hydra.launcher.n_jobs):
            raise EmbedlabError("hydra.launcher.n_jobs must be a whole number other than 0, not 0.")
        if count == -1:  # joblib's default
            count = max(1, cores // max([1, *(int(number) for number in threads if number.isdecimal())]))
        at_once = min(at_once, count if count > 0 else max(1, cores + 1 + count))
        overrides += [f"hydra.launcher.n_jobs={at_once}", "hydra.launcher.batch_size=1"]
    return overrides + [f"jobs_at_once={at_once}"] * ("threads" not in sweep.values)


@contextmanager
def supervising(launcher: str, folders: list[Path]) -> Iterator[None]:
    """In the command's own process. `folders` gets the sweep's once Hydra has named it."""

    def stop(number: int, frame: Any) -> None:
        """joblib would kill its workers at once."""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if workers := multiprocessing.active_children():
            for folder in folders:
                with suppress(OSError):
                    _stop_sign(folder, LAUNCH).touch()
            for worker in workers:
                worker.terminate()
            _wait(folders, _PATIENCE)
        raise KeyboardInterrupt

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    if launcher == "joblib" and multiprocessing.parent_process() is None:
        for number in before:
            signal.signal(number, stop)
    try:
        yield
    except KeyboardInterrupt:
        if "slurm" in launcher:
            progress.note("Jobs that Slurm has taken go on: `scancel` stops them.")
        raise
    except Exception as error:
        if type(error).__name__ == "TerminatedWorkerError":
            raise LostJobError(
                "A job's process was killed, perhaps for its memory, and joblib stopped those beside it: "
                "run again, with a lower hydra.launcher.n_jobs."
            ) from error
        if type(error).__module__.startswith("submitit") and folders:
            _wait_for_submitit(launcher, folders)
            raise LostJobError(
                f"A job ended without a result: see its log in {folders[0] / '.submitit'}."
            ) from error
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class LostJobError(EmbedlabError):
    """The launcher gave up, and what the other jobs found is still to be shown."""


@contextmanager
def working(context: Context) -> Iterator[bool]:
    """In a launcher's process, around one job. Gives False if the job is not to start."""
    global _busy
    progress.keep_plain()  # several bars would write over each other
    if parent := multiprocessing.parent_process():  # joblib's; submitit has handlers of its own
        end_with_parent(parent.pid or os.getppid())
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, _interrupt)
    with (
        locked(context.folder / RUNNING, "running the same job"),
        suppress(*[KeyboardInterrupt] * bool(parent)),
        redirect_stdout(VisibleOutput(sys.stdout)),
    ):
        _busy = True
        try:
            yield not (context.sweep_folder and _stop_sign(context.sweep_folder, context.launch).exists())
        finally:
            _busy = False


def _stop_sign(folder: Path, launch: str) -> Path:
    """The file which tells that launch's workers to start no more jobs."""
    return folder / f".stopping-{Path(launch).name}"


def _interrupt(number: int, frame: Any) -> None:
    """A worker must not end, or joblib would kill the others while they save their place."""
    global _busy
    if _busy:
        _busy = False  # so that a second signal lets it clear up
        raise KeyboardInterrupt


def _wait(folders: list[Path], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(
        is_locked(lock) for folder in folders for lock in folder.rglob(RUNNING)
    ):
        time.sleep(0.2)


def _wait_for_submitit(launcher: str, folders: list[Path]) -> None:
    """Hydra raises at the first job that is lost, while the others are still under way."""
    import submitit

    if "slurm" in launcher:
        for file in folders[0].glob(".submitit/*/*_submitted.pkl"):
            submitit.SlurmJob(file.parents[1] / "%j", file.parent.name).wait()
    _wait(folders, math.inf)
