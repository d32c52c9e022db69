"""A sweep's course: claiming its folder, the start and end of each job, and the summary."""

import os
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from hydra.core.global_hydra import GlobalHydra
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from embedlab.cli import faults
from embedlab.cli.context import Context
from embedlab.component import ComponentSpec
from embedlab.config.compose import LAUNCH
from embedlab.config.plan import Plan
from embedlab.config.specs import spec_of
from embedlab.errors import EmbedlabError
from embedlab.results import job_files
from embedlab.results.result import Result
from embedlab.system import file_record, guard, progress


@dataclass
class LaunchState:
    """What this process knows of its launch, for the callback that Hydra builds from the config alone."""

    command: str = ""  # that of each job
    typed: Sequence[str] = ()  # the whole command line
    folder: Path | None = None  # the sweep's, from when Hydra has named it
    finished: list[Path] = field(default_factory=list)  # the folders of sweeps whose report is written
    losses: list[str] = field(default_factory=list)  # why a launcher gave up, perhaps with jobs not started
    logger: ComponentSpec | None = None  # for the sweep's summary
    locks: dict[Path, BaseFileLock] = field(default_factory=dict)


current = LaunchState()


class Refused(BaseException):
    """Carries an error out of a callback, where Hydra would make a warning of it and go on."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Claim(Callback):
    """Checks the launch before Hydra writes anything, and holds a sweep's folder while the process lives."""

    def __init__(self, launch: str) -> None:
        self.launch = launch

    def on_run_start(self, config: DictConfig, **kwargs: Any) -> None:
        _check(Plan.add_run, config)

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        loader = GlobalHydra.instance().config_loader()
        _check(partial(Plan.add_sweep, loader=loader), config)
        current.folder = folder = Path(config.hydra.sweep.dir)
        try:
            current.locks.setdefault(folder, FileLock(folder / job_files.LOCK)).acquire(blocking=False)
            job_files.record_launch(folder, self.launch, current.typed)
            saved = OmegaConf.to_yaml(config).replace("\n", os.linesep)  # as Hydra is about to
            file_record.note(folder / job_files.MULTIRUN, saved.encode())
            logger: Any = OmegaConf.to_container(config.logger, resolve=True)
            current.logger = spec_of(logger, "logger")
        except Timeout:
            faults.stop(EmbedlabError(f"Another sweep is using {folder}: choose another hydra.sweep.dir."))
        except (OSError, EmbedlabError) as error:
            raise Refused(error) from None


def _check(add: Callable[[Plan, DictConfig], None], config: DictConfig) -> None:
    """Refuse a launch that would write over a file which it must not, and clear what dead ones have left."""
    try:
        plan = Plan(current.command)
        add(plan, config)
        plan.check()
        plan.clear_partials()
    except Exception as error:
        raise Refused(error) from None


def record_start(context: Context, cell: Result | None = None) -> None:
    """Record the job as failed until it ends well, since one that is killed can leave no word."""
    context.cell = cell
    _record(context, "The job did not finish: its process was stopped, or could not write to the disk.")


def record_success(context: Context) -> None:
    guard.remove([context.folder / job_files.FAILURE])


def record_failure(context: Context, error: Exception) -> None:
    """Record why the job failed, with a traceback if that is a bug of ours."""
    cause = faults.explain(error)
    try:
        if cause is None:
            cause = f"A fault in embedlab itself ({error!r}): please report it, with the job's traceback.txt."
            job_files.write(context.folder / job_files.TRACEBACK, "".join(traceback.format_exception(error)))
        _record(context, cause)
    except (OSError, EmbedlabError):
        if not (context.folder / job_files.FAILURE).exists():  # then nothing would show that the job failed
            raise
        progress.note(f"Error: {cause}")


def _record(context: Context, cause: str) -> None:
    job_files.record_failure(context.folder, context.launch, cause, context.overrides, context.cell)


def finish(*, has_sweeper: bool = False, with_command: bool = True) -> bool:
    """End the sweep, if any, with its tables, its failures and its report. Returns whether all ended well.

    The command that gives the recommended row is of no use to a launch that itself writes a file of it.
    """
    folder = current.folder
    if folder is None:
        return True
    current.folder = None
    from embedlab.cli import report
    from embedlab.results.sweeps import read_sweep

    sweep = read_sweep(folder, launch=LAUNCH)
    current.finished.append(folder)
    try:
        standings, page = report.publish(sweep, folder, "hydra.sweep.dir", with_command=with_command)
    finally:
        sys.stdout.flush()
        by_cause = sweep.failed_jobs()
        for cause, jobs in by_cause.items():
            progress.note(f"Error: {cause}")
            if len(by_cause) > 1 or not all(run.failed for run in sweep.runs):
                progress.note("\n".join(f"  failed: {job}" for job in jobs))
        for loss in dict.fromkeys(current.losses):
            progress.note(f"Error: {loss}")
    optimum = folder / job_files.OPTIMUM
    if has_sweeper and optimum.exists():
        file_record.note(optimum)
        print(f"The sweeper's best settings, with their dev score, are in {optimum}:\n{optimum.read_text()}")
    if current.logger:
        report.log(standings, page, current.logger, {"command": " && ".join(sweep.commands)})
    return not (sweep.failures or current.losses)
