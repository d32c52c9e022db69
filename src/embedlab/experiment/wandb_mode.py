"""Where a W&B run goes: as the settings say, or else the environment, and offline once W&B has failed."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from embedlab.errors import EmbedlabError
from embedlab.results.job_files import SWEEP
from embedlab.system import progress

_SYNONYMS = {"": "offline", "dryrun": "offline", "run": "online", "shared": "online"}


def mode_of(setting: str | None) -> str:
    """W&B's mode, by the setting `logger.mode` or else by WANDB_MODE: offline, online or disabled."""
    asked = setting or os.environ.get("WANDB_MODE", "")
    mode = _SYNONYMS.get(asked, asked)
    if mode not in ("offline", "online", "disabled"):
        raise EmbedlabError(f"WANDB_MODE must be offline, online or disabled, not {mode!r}.")
    return mode


def project_of(setting: str | None) -> str:
    """W&B's project, by the setting `logger.project` or else by WANDB_PROJECT."""
    return setting or os.environ.get("WANDB_PROJECT") or "embedlab"


class Outage:
    """Whether W&B has failed a launch. A file in the sweep's folder tells its other jobs, in any process."""

    def __init__(self, launch: str, job: Path) -> None:
        self._job = job
        self._sign: Path | None = None  # that file, if the job is part of a sweep
        for folder in job.absolute(), *job.absolute().parents:
            with suppress(OSError):
                if launch.encode() in (folder / SWEEP).read_bytes():
                    self._sign = folder / f".wandb-offline-{Path(launch).name}"
                    break

    def is_known(self) -> bool:
        return bool(self._sign and self._sign.exists())

    def report(self, cause: str) -> None:
        """Record the outage and warn of it, unless another job of the sweep has done so."""
        if self._sign:
            try:
                self._sign.touch(exist_ok=False)
            except FileExistsError:
                return
        folder = shlex.quote(str(self._sign.parent if self._sign else self._job))
        progress.warn(
            f"W&B cannot be used online ({cause}), so runs are kept offline from here on. To send them "
            f"later: find {folder} -name 'offline-run-*' -exec wandb sync {{}} +"
        )
