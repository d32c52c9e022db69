"""The job of a launch that Hydra is running now."""

from collections.abc import Sequence
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from embedlab.config.overrides import as_typed
from embedlab.config.sweeps import has_sweeper
from embedlab.results.job_files import OF_HYDRA
from embedlab.results.result import Result


class Context:
    def __init__(self, command: str, launch: str, flags: Sequence[str] = ()) -> None:
        hydra = HydraConfig.get()
        self.command, self.launch, self.flags = command, launch, flags
        self.base = Path(hydra.runtime.cwd) if hydra.job.chdir else None
        self.sweep_folder = Path(self.base or "", hydra.sweep.dir) if hydra.mode == RunMode.MULTIRUN else None
        self.cell: Result | None = None  # what stands for it in the table if it fails
        self.folder = Path(hydra.runtime.output_dir)
        subfolder = hydra.output_subdir
        self.hydra_files = [] if subfolder is None else [self.folder / subfolder / name for name in OF_HYDRA]
        self.in_sweep = self.sweep_folder is not None
        self.overrides = list(hydra.overrides.task)
        self.typed = list(map(as_typed, self.overrides))
        self.has_sweeper = has_sweeper(hydra)
