"""What a launch reads and writes, from the composed config of each of its jobs."""

import glob
import importlib.util
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, ListConfig
from omegaconf.errors import OmegaConfBaseException

from embedlab import partials
from embedlab.cli.sweep_configs import job_configs
from embedlab.datasets.pretrained import PRETRAINED
from embedlab.files import expand, real
from embedlab.formats.paths import InputPattern
from embedlab.guard import rule
from embedlab.guard.rule import Target
from embedlab.results import job_files
from embedlab.store.entries import Store
from embedlab.store.inventory import clear_unfinished
from embedlab.store.ownership import KEY

_READ = ("corpus.path", "text.path", "task.train", "task.dev", "task.test", "task.path")


def inputs(config: Mapping[Any, Any], base: Path | None = None) -> list[InputPattern]:
    """All that a job's settings name, whether or not the job uses it. Paths are relative to `base`."""
    named = [(key, _get(config, key)) for key in _READ]
    models = ["random", *(config["models"] if "models" in list(config) else ())]
    vectors = [("embedding.path", _get(config, "embedding.path"))]
    vectors += [("embedding.sources", name) for name in _sources(config) if name not in models]
    for key, name in vectors:
        if name and (name not in PRETRAINED or Path(name).is_file()):
            arrays = Path(name).parent / f"{glob.escape(Path(name).name)}.*np[yz]"  # gensim's side files
            named += [(key, name), (key, str(arrays))]
    if store := _get(config, "store"):
        named.append(("store", f"{store}/*/{KEY}*"))
    if pipeline := _get(config, "pipeline"):
        named += [("pipeline", folder) for folder in (pipeline, *_package_folders(pipeline))]
    shared = [
        ("data_dir", _get(config, "data_dir")),
        ("GENSIM_DATA_DIR", os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")),
    ]
    base = base or Path.cwd()
    return [
        InputPattern(key, name, base, shared=(key, name) in shared) for key, name in (*named, *shared) if name
    ]


@dataclass
class Plan:
    reads: list[InputPattern] = field(default_factory=list)
    writes: list[Target] = field(default_factory=list)
    stores: set[Path] = field(default_factory=set)

    def add_run(self, config: DictConfig) -> None:
        self._add_job(config, None)

    def add_sweep(self, config: DictConfig) -> None:
        folder, setting = Path(config.hydra.sweep.dir), "hydra.sweep.dir"
        self._add(folder, job_files.OF_A_SWEEP, setting)
        self.writes += job_files.report_targets(folder, setting, tables=_command(config) == "evaluate")
        for job in job_configs(config):
            self._add_job(job, folder)

    def check(self) -> None:
        rule.check(sorted(self.writes, key=lambda target: not target.named), self.reads)

    def clear_partials(self) -> None:
        for folder in {real(target.path).parent for target in self.writes}:
            partials.clear(folder)
        for root in self.stores:
            clear_unfinished(Store(root))

    def _add(self, folder: Path, names: Iterable[str], setting: str) -> None:
        self.writes += [Target(folder / name, setting) for name in names]

    def _add_job(self, config: DictConfig, sweep: Path | None) -> None:
        hydra = config.hydra
        state: Any = HydraConfig.instance()
        before, state.cfg = state.cfg, config  # which ${hydra:...} looks into
        try:
            folder = (
                Path(str(hydra.sweep.dir), str(hydra.sweep.subdir)) if sweep else Path(str(hydra.run.dir))
            )
            hydra.runtime.output_dir = os.path.abspath(folder)  # noqa: PTH100
            base, setting = Path(), "hydra.sweep.dir" if sweep else "hydra.run.dir"
            if hydra.job.chdir:
                base = folder
            self.reads += inputs(config, base.absolute())
            if store := _get(config, "store"):
                self.stores.add(base / expand(store))
            if export := _get(config, "export"):
                self.writes.append(_export(base / expand(export), _command(config)))
            elif _get(config, "combination.name") == "auto":
                self.writes += [Target(path, setting) for path in job_files.search_exports(sweep or folder)]
            self._add(folder, _job_files(config, in_sweep=bool(sweep)), setting)
            self.writes += [Target(path, setting) for path in job_files.stale(folder)]
        finally:
            state.cfg = before


def _export(path: Path, command: str) -> Target:
    if command == "parse":
        from embedlab.datasets.parsing import parse_target

        return parse_target(path)
    return Target(path, "export", named=True)


def _job_files(config: DictConfig, *, in_sweep: bool) -> Iterator[str]:
    command, runs = _command(config), []
    if command in ("train", "export"):
        runs.append(job_files.TRAINED)
    if command == "evaluate":
        runs.append(job_files.RESULT)
        if "train" in config.get("task", ()):
            yield job_files.PREDICTIONS
        if in_sweep and _get(config, "floor"):
            runs.append(job_files.FLOOR)
        if in_sweep and _get(config, "with_sources"):
            runs += [job_files.SOURCE.format(place) for place, _ in enumerate(_sources(config) or [""], 1)]
    for name in runs:
        yield from (name, Path(name).stem + job_files.EVIDENCE)
    if in_sweep:
        yield from (job_files.FAILURE, job_files.TRACEBACK, job_files.RUNNING)
    if command != "parse" and _get(config, "logger.name") == "csv":
        yield job_files.METRICS
    if _get(config, "logger.artifacts"):
        yield job_files.ARTIFACT
    if (subfolder := config.hydra.output_subdir) is not None:
        yield from (str(Path(subfolder, name)) for name in job_files.OF_HYDRA)


def _command(config: DictConfig) -> str:
    return str(config.hydra.job.config_name or config.hydra.job.name)


def _get(config: Any, key: str) -> str:
    """Empty for a setting that is off or faulty. The job reports the fault."""
    with suppress(OmegaConfBaseException, TypeError):
        for name in key.split("."):
            if name not in list(config):  # OmegaConf takes milliseconds to word a KeyError
                return ""
            config = config[name]
        return str(config or "")
    return ""


def _sources(config: Mapping[Any, Any]) -> list[str]:
    with suppress(OmegaConfBaseException, TypeError):
        node = config["embedding"] if "embedding" in list(config) else {}
        if "sources" in list(node) and isinstance(sources := node["sources"], list | ListConfig):
            return list(map(str, sources))
    return []


def _package_folders(name: str) -> list[str]:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return list(spec.submodule_search_locations or []) if spec else []
