"""The launch, and the job of it that Hydra is running now."""

import secrets
from datetime import datetime
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode

from embedlab.cli.arguments import key_of
from embedlab.results.job_files import OF_HYDRA
from embedlab.results.result import Result

LAUNCH = f"{datetime.now():%Y-%m-%d/%H-%M-%S}-{secrets.token_hex(3)}"
"""Names this process's folder and its W&B group. The random end keeps two launches of one second apart."""


class Context:
    def __init__(self) -> None:
        hydra = HydraConfig.get()
        self.command = hydra.job.config_name or hydra.job.name
        self.launch = str(hydra.callbacks["claim"]["launch"])  # a launcher's process has another LAUNCH
        self.sweep_folder = Path(hydra.sweep.dir) if hydra.mode == RunMode.MULTIRUN else None
        self.cell: Result | None = None  # what stands for it in the table if it fails
        self.folder = Path(hydra.runtime.output_dir)
        subfolder = hydra.output_subdir
        self.hydra_files = [] if subfolder is None else [self.folder / subfolder / name for name in OF_HYDRA]
        self.in_sweep = self.sweep_folder is not None
        self.overrides = list(hydra.overrides.task)
        self.data_chosen = "data" in map(key_of, self.overrides)
