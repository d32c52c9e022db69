"""What a launch reads and writes, from the composed config of each of its jobs."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from embedlab.config.inputs import declared, inputs, names, text, value
from embedlab.config.overrides import SAVE_KEYS
from embedlab.config.specs import is_search
from embedlab.config.sweeps import has_sweeper, job_configs
from embedlab.formats.paths import InputPattern
from embedlab.results import job_files
from embedlab.store.entries import Store
from embedlab.store.inventory import clear_unfinished
from embedlab.system import guard, partials
from embedlab.system.files import expand, real
from embedlab.system.guard import Target


@dataclass
class Plan:
    """The files of a launch, which are known before Hydra writes any."""

    command: str
    reads: list[InputPattern] = field(default_factory=list)
    writes: list[Target] = field(default_factory=list)
    stores: set[Path] = field(default_factory=set)

    def add_run(self, config: DictConfig) -> None:
        """Add the files of a job that is no part of a sweep."""
        self._add_job(config, None)

    def add_sweep(self, config: DictConfig, loader: ConfigLoader) -> None:
        """Add the files of a sweep, and those of each of its jobs."""
        folder = Path(config.hydra.sweep.dir)
        setting = "hydra.sweep.dir"
        self._add(folder, job_files.OF_A_SWEEP, setting)
        if has_sweeper(config.hydra):
            self._add(folder, [job_files.OPTIMUM], setting)
        self.writes += job_files.report_targets(folder, setting, tables=self.command == "evaluate")
        for job in job_configs(config, loader):
            self._add_job(job, folder)

    def check(self) -> None:
        """Refuse to write over an input, or over a user's file. Paths that the user named are tried first."""
        guard.check(sorted(self.writes, key=lambda target: not target.named), self.reads)

    def clear_partials(self) -> None:
        """Remove what dead processes have left half written, where this launch is to write."""
        for folder in {real(target.path).parent for target in self.writes}:
            partials.clear(folder)
        for root in self.stores:
            clear_unfinished(Store(root))

    def _add(self, folder: Path, files: Iterable[str], setting: str) -> None:
        self.writes += [Target(folder / name, setting) for name in files]

    def _add_job(self, config: DictConfig, sweep: Path | None) -> None:
        hydra = config.hydra
        state: Any = HydraConfig.instance()
        before = state.cfg
        state.cfg = config  # which ${hydra:...} looks into
        try:
            if sweep:
                folder = Path(str(hydra.sweep.dir), str(hydra.sweep.subdir))
            else:
                folder = Path(str(hydra.run.dir))
            setting = "hydra.sweep.dir" if sweep else "hydra.run.dir"
            hydra.runtime.output_dir = os.path.abspath(folder)  # noqa: PTH100
            self.reads += inputs(config)
            if store := text(config, "store"):
                self.stores.add(expand(store))
            base = folder if hydra.job.chdir else Path()
            for key in SAVE_KEYS:
                if path := text(config, key):
                    self.writes.append(Target(base / expand(path), key, named=True))
            if export := text(config, "export"):
                self.writes += _export(base / expand(export), self.command, text(config, "export_format"))
            elif is_search(value(config, "combination") or {}):
                self.writes += [Target(path, setting) for path in job_files.search_exports(sweep or folder)]
            self._add(folder, _job_files(self.command, config, in_sweep=bool(sweep)), setting)
            self.writes += [Target(path, setting) for path in job_files.stale(folder)]
        finally:
            state.cfg = before


def _export(path: Path, command: str, format: str) -> list[Target]:
    """The files that the command writes for export=`path`."""
    if command == "parse":
        from embedlab.datasets.parsing import parse_target

        return [parse_target(path)]
    if command in ("tag", "classify", "search") or not format:
        return [Target(path, "export", named=True)]
    from embedlab.export.exports import Export

    return Export(path, format).targets


def _job_files(command: str, config: DictConfig, *, in_sweep: bool) -> Iterator[str]:
    """The names of the files that a job may write in its folder."""
    runs = []
    if command in ("train", "export"):
        runs.append(job_files.TRAINED)
    if command == "evaluate":
        runs.append(job_files.RESULT)
        yield from declared(config, "task", "outputs")
        if in_sweep and text(config, "floor"):
            runs.append(job_files.RANDOM_BASELINE)
            if declared(config, "task", "baselines"):
                runs += job_files.REFERENCES
        if in_sweep and text(config, "with_sources"):
            count = len(names(config, "embedding.sources")) or 1
            runs += [job_files.SOURCE.format(place + 1) for place in range(count)]
    for name in runs:
        yield from (name, Path(name).stem + job_files.EVIDENCE)
    if in_sweep:
        yield from (job_files.FAILURE, job_files.TRACEBACK, job_files.RUNNING)
    if command != "parse":
        yield from declared(config, "logger", "outputs")
    if text(config, "logger.artifacts"):
        yield job_files.ARTIFACT
    subfolder = config.hydra.output_subdir
    if subfolder is not None:
        yield from (str(Path(subfolder, name)) for name in job_files.OF_HYDRA)
