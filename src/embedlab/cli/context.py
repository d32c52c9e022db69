"""The job of a launch that Hydra is running now."""

from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from embedlab.config.command import Command, ConfigFiles
from embedlab.config.overrides import Override
from embedlab.config.sweeps import has_sweeper
from embedlab.results.job_files import OF_HYDRA
from embedlab.results.result import Result
from embedlab.store.entries import fingerprint
from embedlab.system.files import locked, write_text


class Context:
    """The command that would run this job alone, the job's folder, and the sweep that it is a part of."""

    def __init__(self, command: str, launch: str, files: ConfigFiles) -> None:
        hydra = HydraConfig.get()
        self.launch = launch
        self.overrides = list(hydra.overrides.task)  # as a result records them
        self.command = Command(command, tuple(map(Override.parse, self.overrides)), files)
        self.base = Path(hydra.runtime.cwd) if hydra.job.chdir else None  # the folder that Hydra has left
        self.folder = Path(hydra.runtime.output_dir)
        subfolder = hydra.output_subdir
        self.hydra_files = [] if subfolder is None else [self.folder / subfolder / name for name in OF_HYDRA]
        self.in_sweep = hydra.mode == RunMode.MULTIRUN
        self.sweep_folder = Path(self.base or "", hydra.sweep.dir) if self.in_sweep else None
        self.has_sweeper = has_sweeper(hydra)
        self.cell: Result | None = None  # what stands for the job in the sweep's table if it fails

    def claim(self, what: str, claimant: str) -> bool:
        """Whether `claimant` is the first to have claimed `what` among the sweep's jobs, in any process."""
        if not self.sweep_folder:
            return True
        file = self.sweep_folder / ".claims" / fingerprint([self.launch, what])
        with locked(file.with_suffix(".lock"), "exporting"):
            if not file.exists():
                write_text(file, claimant)
            return file.read_text("utf-8") == claimant
