"""Hydra's launchers: sharing out the cores, and stopping their processes without losing work."""

import math
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from embedlab.cli.context import Context
from embedlab.cli.sweep import LaunchState
from embedlab.config.compose import LAUNCH
from embedlab.config.overrides import Override
from embedlab.config.sweeps import SweepSettings
from embedlab.errors import EmbedlabError
from embedlab.results.job_files import RUNNING
from embedlab.system import progress
from embedlab.system.cores import usable_cores
from embedlab.system.escapes import VisibleOutput
from embedlab.system.files import is_locked, locked
from embedlab.system.processes import end_with_parent

_KINDS = {"JoblibLauncher": "joblib", "LocalLauncher": "submitit_local", "SlurmLauncher": "slurm"}
_PATIENCE = 120  # seconds, for jobs that are saving their place

_busy = False  # whether this process is a worker with a job under way


def kind(config: DictConfig) -> str:
    """The name of the config's launcher. Any that embedlab does not know counts as `basic`."""
    return _KINDS.get(str(config.hydra.launcher._target_).rpartition(".")[2], "basic")


def arrange(sweep: SweepSettings, given: Sequence[Override]) -> list[Override]:
    """A sweep's overrides, with what its launcher needs to run jobs side by side and share out the cores."""
    launcher = kind(sweep.config)
    if launcher == "basic":
        return list(given)
    # The task is made to change last, or the first jobs would all wait for one embedding.
    overrides = sorted(given, key=lambda override: override.key != "task")
    if launcher == "slurm":
        return overrides
    if sweep.has_sweeper:
        at_once = sweep.config.hydra.sweeper.get("n_jobs", 1)
    else:
        at_once = math.prod(map(len, sweep.values.values()))
    if launcher == "joblib":
        at_once = min(at_once, _joblib_workers(sweep))
        if at_once == 1:  # joblib would run it in this process, and leave Hydra unfit for a later sweep
            return in_this_process(given)
        overrides += [
            Override.of("hydra.launcher.n_jobs", at_once),
            Override.of("hydra.launcher.batch_size", 1),
        ]
    if "threads" not in sweep.values:
        overrides.append(Override.of("jobs_at_once", at_once))
    return overrides


def in_this_process(overrides: Sequence[Override]) -> list[Override]:
    """The overrides with Hydra's basic launcher in the place of any other."""
    others = (one for one in overrides if not one.key.startswith(("hydra/launcher", "hydra.launcher")))
    return [*others, Override.of("hydra/launcher", "basic")]


def _joblib_workers(sweep: SweepSettings) -> int:
    """How many processes hydra.launcher.n_jobs allows. By default, as many as the cores have room for."""
    asked: int = sweep.config.hydra.launcher.n_jobs
    if not asked:
        raise EmbedlabError("hydra.launcher.n_jobs must be a whole number other than 0, not 0.")
    if asked == -1:  # joblib's default
        threads = sweep.values.get("threads") or [str(sweep.config.threads)]
        most = max([1, *(int(number) for number in threads if number.isdecimal())])
        return max(1, usable_cores() // most)
    return asked if asked > 0 else max(1, usable_cores() + 1 + asked)


@contextmanager
def supervising(launcher: str, launch: LaunchState) -> Iterator[None]:
    """Around a sweep, in the command's own process: stop its workers gently, and explain a lost one."""

    def stop(number: int, frame: Any) -> None:
        """Let the workers save their place, where joblib would kill them at once."""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        workers = multiprocessing.active_children()
        if workers and launch.folder:
            with suppress(OSError):
                _stop_sign(launch.folder, LAUNCH).touch()
            for worker in workers:
                worker.terminate()
            _wait(launch.folder, _PATIENCE)
        raise KeyboardInterrupt

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    if launcher == "joblib" and multiprocessing.parent_process() is None:
        for number in before:
            signal.signal(number, stop)
    try:
        yield
    except KeyboardInterrupt:
        if launcher == "slurm":
            progress.note("Jobs that Slurm has taken go on: `scancel` stops them.")
        raise
    except Exception as error:
        if type(error).__name__ == "TerminatedWorkerError":
            raise LostJobError(
                "A job's process was killed, perhaps for its memory, and joblib stopped those beside it: "
                "run again, with a lower hydra.launcher.n_jobs."
            ) from error
        if type(error).__module__.startswith("submitit") and launch.folder:
            _wait_for_submitit(launcher, launch.folder)
            raise LostJobError(
                f"A job ended without a result: see its log in {launch.folder / '.submitit'}."
            ) from error
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class LostJobError(EmbedlabError):
    """The launcher gave up, and what the other jobs found is still to be shown."""


def run_in_worker(context: Context, job: Callable[[], float | None]) -> float | None:
    """Run a job in a launcher's process, unless the sweep is stopping, and return what it returns."""
    global _busy
    progress.keep_plain()  # several bars would write over each other
    parent = multiprocessing.parent_process()
    if parent:  # which is joblib's; submitit has handlers of its own
        end_with_parent(parent.pid or os.getppid())
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, _interrupt)
    with locked(context.folder / RUNNING, "running the same job"), redirect_stdout(VisibleOutput(sys.stdout)):
        try:
            _busy = True
            is_stopping = context.sweep_folder and _stop_sign(context.sweep_folder, context.launch).exists()
            return None if is_stopping else job()
        except KeyboardInterrupt:
            if not parent:
                raise
            return None
        finally:
            _busy = False


def _stop_sign(folder: Path, launch: str) -> Path:
    """The file which tells that launch's workers to start no more jobs."""
    return folder / f".stopping-{Path(launch).name}"


def _interrupt(number: int, frame: Any) -> None:
    """Stop a worker's job. If the worker ended, joblib would kill the others as they save their place."""
    global _busy
    if _busy:
        _busy = False  # so that a second signal lets it clear up
        raise KeyboardInterrupt


def _wait(folder: Path, seconds: float) -> None:
    """Wait until no job is running below a sweep's folder, for so many seconds at most."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(map(is_locked, folder.rglob(RUNNING))):
        time.sleep(0.2)


def _wait_for_submitit(launcher: str, folder: Path) -> None:
    """Wait for the sweep's other jobs, since Hydra raises at the first that is lost."""
    import submitit

    if launcher == "slurm":
        for file in folder.glob(".submitit/*/*_submitted.pkl"):
            submitit.SlurmJob(file.parents[1] / "%j", file.parent.name).wait()
    _wait(folder, math.inf)
