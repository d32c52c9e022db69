"""Handing a command line to Hydra."""

import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import InterpolationResolutionError

from embedlab.cli import faults, launchers, sweep
from embedlab.cli.command_line import CommandLine
from embedlab.cli.context import Context
from embedlab.config.command import ConfigFiles
from embedlab.config.compose import LAUNCH, resolve
from embedlab.config.options import Options
from embedlab.config.overrides import SAVE_KEYS, Override, prepare
from embedlab.config.search_path import hydra_for
from embedlab.config.sweeps import SweepSettings
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import naming_the_setting
from embedlab.results import job_files
from embedlab.system import file_record, progress


def run(command: str, arguments: Sequence[str]) -> None:
    """Carry out a command that is one job of Hydra's, or with -m a sweep of them."""
    line = CommandLine(command, arguments)
    if line.flags.shell_completion:
        line.complete()
    elif line.only_shows:
        line.show(prepare(line.overrides))
    else:
        settings = start(line, line.overrides, [command, *arguments], multirun=line.flags.multirun)
        writes = any(map(settings.sets, ("export", *SAVE_KEYS)))
        if not sweep.finish(has_sweeper=settings.has_sweeper, with_command=not writes):
            sys.exit(1)


def start(
    line: CommandLine, given: Sequence[Override], words: Sequence[str], *, multirun: bool
) -> SweepSettings:
    """Run one job or one sweep of a launch, and return its settings. `words` are the whole command."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
    sweep.current.command = line.command
    sweep.current.typed = words
    overrides = prepare(given, sweep=multirun)
    composer = line.composer(overrides)
    settings = SweepSettings(composer, overrides)
    if not multirun and settings.config.hydra.mode == RunMode.MULTIRUN:
        multirun = True
        settings = SweepSettings(composer, prepare(given, sweep=True))
    launcher = launchers.kind(settings.config)
    overrides = settings.completed()
    if multirun:
        overrides = [*launchers.arrange(settings, overrides), Override.of("hydra.mode", "MULTIRUN")]
    elif launcher != "basic" or settings.has_sweeper:
        chosen = f"hydra/launcher={launcher}" if launcher != "basic" else "A sweeper"
        raise EmbedlabError(f"{chosen} runs the jobs of a sweep: add -m.")

    is_quiet = words[0] == "study" and launcher == "joblib"  # whose workers share the terminal with its bar
    job = partial(_job, line.command, line.options.folders, LAUNCH, line.files)
    if is_quiet:
        job = partial(_quietly, frozenset(progress.said), job)
    hydra = hydra_for(line.options.folders)
    GlobalHydra.instance().clear()
    GlobalHydra.instance().initialize(hydra)
    try:
        with composer.active(), launchers.supervising(launcher, sweep.current):
            if multirun:
                hydra.multirun(composer.name, job, list(map(str, overrides)))
            else:
                # A bad value is refused before Hydra makes a folder. ${hydra:...} is known only in the job.
                with suppress(InterpolationResolutionError):
                    resolve(settings.config)
                hydra.run(composer.name, job, list(map(str, overrides)))
    except sweep.Refused as refusal:
        with composer.active():  # which rewords an error of Hydra's
            raise refusal.error from None
    except launchers.LostJobError as error:
        sweep.current.losses.append(str(error))
    except ValueError as error:
        if not (settings.has_sweeper and sweep.current.folder):
            raise
        sweep.current.losses.append(f"The sweeper stopped: {error}")
    finally:
        GlobalHydra.instance().clear()
    return settings


def _job(
    command: str,
    folders: tuple[str, ...],
    launch: str,
    files: ConfigFiles,
    config: DictConfig,
) -> float | None:
    """The function that Hydra runs for each job. It returns the dev score, if a sweeper wants one."""
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    context = Context(command, launch, files)
    for path in context.hydra_files:
        file_record.note(path)
    attempt = partial(_attempt, config, Options(folders), context)
    is_in_worker = launch != LAUNCH  # a launcher's process has a name of its own
    return launchers.run_in_worker(context, attempt) if is_in_worker else attempt()


def _quietly(
    said: frozenset[str], job: Callable[[DictConfig], float | None], config: DictConfig
) -> float | None:
    """Run the job in a worker with no progress of its own, and without repeating what has been `said`."""
    progress.said.update(said)
    with progress.folded_into():
        return job(config)


def _attempt(config: DictConfig, options: Options, context: Context) -> float | None:
    """Run the job. In a sweep a failure is recorded, so that the other jobs go on."""
    job_files.clear(context.folder)
    try:
        if context.in_sweep:
            sweep.record_start(context)
        from embedlab.cli import jobs, using  # only now, so that a fault in the settings is reported at once
        from embedlab.config.job import Job
        from embedlab.config.schema import Settings

        job = Job(Settings.of(config, options, context.base))
        name = context.command.name
        with naming_the_setting(job.settings.inputs):
            score: float | None = getattr(using if hasattr(using, name) else jobs, name)(job, context)
        sweep.record_success(context)
        return score
    except Exception as error:
        if not context.in_sweep or isinstance(error, BrokenPipeError):
            faults.stop(error)  # here, since Hydra would add a line of its own
        sweep.record_failure(context, error)
        return None
