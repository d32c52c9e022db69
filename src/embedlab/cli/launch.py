"""Handing a command line to Hydra."""

import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial

from hydra import version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser
from hydra.core.global_hydra import GlobalHydra
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import InterpolationResolutionError

from embedlab.cli import faults, launchers, sweep
from embedlab.cli.context import Context
from embedlab.config import overrides as typed
from embedlab.config import saved, sweeps
from embedlab.config.compose import LAUNCH, Composer, resolve
from embedlab.config.options import Options
from embedlab.errors import EmbedlabError
from embedlab.results import job_files
from embedlab.system import file_record


class CommandLine:
    """Hydra's flags, the files of settings that they name, and the overrides as they were typed."""

    def __init__(self, command: str, arguments: Sequence[str]) -> None:
        typed.refuse_dashes(arguments)
        parser = get_args_parser()
        parser.prog = f"embedlab {command}"
        self.command, self.flags = command, parser.parse_intermixed_args(list(arguments))
        self.overrides: list[str] = self.flags.overrides or []
        named = {flag: getattr(self.flags, flag.replace("-", "_")) for flag in ("config-path", "config-dir")}
        self.folders = [f"--{flag}={folder}" for flag, folder in named.items() if folder]
        options, name = Options.of(*named.values()), self.flags.config_name
        self.saved = saved.read(name, options) if name and name != command else {}
        more = typed.search_path(self.overrides) or self.saved.get("hydra", {}).get("searchpath", [])
        self.options = Options.of(*options.folders, *more)
        self.folders += [f"--config-name={name}"] * bool(self.saved)

    @property
    def only_shows(self) -> bool:
        return bool(self.flags.cfg or self.flags.info or self.flags.shell_completion or self.flags.hydra_help)

    def composer(self, overrides: Sequence[str]) -> Composer:
        chosen = typed.values(overrides)
        primary = saved.primary(self.command, self.saved, self.options, chosen) if self.saved else None
        return Composer(self.command, self.options, primary, overrides)

    def show(self, overrides: Sequence[str]) -> None:
        flags, composer = self.flags, self.composer([] if self.flags.shell_completion else overrides)
        hydra = Hydra(self.command, composer.loader)
        with composer.active():
            if flags.shell_completion:  # Hydra expects the overrides straight after the program's name
                line = os.environ.get("COMP_LINE", "")
                os.environ["COMP_LINE"] = re.sub(r"^.*?\bembedlab\s+[a-z]+\s", "embedlab ", line)
                hydra.shell_completion(composer.name, list(overrides))
            elif flags.hydra_help:
                hydra.hydra_help(composer.name, get_args_parser(), flags)
            elif flags.info:
                hydra.show_info(flags.info, composer.name, list(overrides))
            else:
                hydra.show_cfg(composer.name, list(overrides), flags.cfg, flags.package, flags.resolve)


def run(command: str, arguments: Sequence[str]) -> None:
    line = CommandLine(command, arguments)
    if line.only_shows:
        return line.show(line.overrides if line.flags.shell_completion else typed.prepare(line.overrides))
    plan = start(line, line.overrides, [command, *arguments], multirun=line.flags.multirun)
    finish(has_sweeper=plan.has_sweeper)


def start(line: CommandLine, given: Sequence[str], words: Sequence[str], *, multirun: bool) -> sweeps.Sweep:
    """One run or sweep of a launch. `words` are its whole command, for the report."""
    version.setbase("1.3")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
    sweep.current.command, sweep.current.typed = line.command, words
    composer = line.composer(overrides := typed.prepare(given, sweep=multirun))
    plan = sweeps.Sweep(composer, overrides)
    if not multirun and (multirun := plan.config.hydra.mode == RunMode.MULTIRUN):
        plan = sweeps.Sweep(composer, typed.prepare(given, sweep=True))
    launcher, overrides = launchers.kind(plan.config), plan.completed()
    if multirun:
        overrides = [*launchers.arrange(plan, overrides), "hydra.mode=MULTIRUN"]
    elif launcher != "basic" or plan.has_sweeper:
        chosen = f"hydra/launcher={launcher}" if launcher != "basic" else "A sweeper"
        raise EmbedlabError(f"{chosen} runs the jobs of a sweep: add -m.")
    job = partial(_job, line.command, line.options.folders, LAUNCH, line.folders)
    GlobalHydra.instance().clear()
    GlobalHydra.instance().initialize(hydra := Hydra(line.command, composer.loader))
    try:
        with composer.active(), launchers.supervising(launcher, sweep.current.folders):
            # A bad value is refused before Hydra makes a folder. ${hydra:...} is known only inside the job.
            with suppress(InterpolationResolutionError):
                _ = multirun or resolve(plan.config)
            (hydra.multirun if multirun else hydra.run)(composer.name, job, overrides, True)
    except sweep.Refused as refusal:
        with composer.active():
            raise refusal.error from None
    except launchers.LostJobError as error:
        sweep.current.losses.append(str(error))
    except ValueError as error:
        if not (plan.has_sweeper and sweep.current.folders):
            raise
        sweep.current.losses.append(f"The sweeper stopped: {error}")
    finally:
        GlobalHydra.instance().clear()
    return plan


def finish(*, has_sweeper: bool = False) -> None:
    if sweep.current.folders and not sweep.summarise(sweep.current.folders.pop(), has_sweeper=has_sweeper):
        sys.exit(1)


def _job(
    command: str, folders: tuple[str, ...], launch: str, flags: list[str], config: DictConfig
) -> float | None:
    """Gives a sweeper the job's dev score. A launcher's process has another LAUNCH than `launch`."""
    context = Context(command, launch, flags)
    for path in context.hydra_files:
        file_record.note(path)
    with launchers.working(context) if launch != LAUNCH else nullcontext(True) as may_start:
        if not sys.warnoptions:
            warnings.simplefilter("ignore")
        return _attempt(config, Options(folders), context) if may_start else None
    return None  # a worker was interrupted


def _attempt(config: DictConfig, options: Options, context: Context) -> float | None:
    job_files.clear(context.folder)
    try:
        if context.in_sweep:
            sweep.record_start(context)
        from embedlab.cli import jobs  # only now, so that a fault in the settings is reported at once
        from embedlab.config.job import Job

        score: float | None = getattr(jobs, context.command)(Job(config, options, context.base), context)
        sweep.record_success(context)
        return score
    except Exception as error:
        if not context.in_sweep or isinstance(error, BrokenPipeError):
            faults.stop(error)  # here, since Hydra would add a line of its own
        sweep.record_failure(context, error)
        return None
