"""A single job's offline W&B run, kept by a second process.

Importing W&B takes half as long as all the rest of a job whose answer is in the store. So that process starts
first, and imports it meanwhile. It takes the tracker's calls as lines of JSON.
"""

import atexit
import gc
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from embedlab import aside, progress

if TYPE_CHECKING:
    from embedlab.component import Part
    from embedlab.experiment.tracking import Job

_TRACKER = "embedlab.experiment.tracking.WandbTracker"
_waiting: list[subprocess.Popen[bytes]] = []


def start() -> None:
    """It is ended if no job takes it."""
    with suppress(OSError):
        _waiting.append(aside.start(__name__))
        atexit.register(dismiss)


def dismiss() -> None:
    while _waiting:
        with _waiting.pop() as process:
            process.kill()


def tracker_of(logger: "Part", job: "Job") -> Any:
    """Any other run may have to wait for a server, or takes vectors, and is kept by this process."""
    from embedlab.experiment.wandb_mode import is_offline

    is_ours = logger.target == _TRACKER and not logger.settings.get("artifacts")
    if _waiting and is_ours and is_offline(logger.settings.get("mode")):
        return _Remote(_waiting.pop(), job, dict(logger.settings))
    dismiss()
    return logger.build(job)


class _Remote:
    takes_vectors = False

    def __init__(self, process: subprocess.Popen[bytes], job: "Job", settings: dict[str, Any]) -> None:
        self._process = process
        self._send({**vars(job), "folder": str(job.folder.absolute())}, settings, dict(os.environ))

    def point(self, *arguments: Any) -> None:
        self._send("point", arguments)

    def summary(self, *arguments: Any) -> None:
        self._send("summary", arguments)

    def close(self, *, failed: bool) -> None:
        self._send("close", failed)
        self._process.communicate()
        if status := self._process.returncode:
            progress.warn(f"W&B failed, and this job goes on without it: its process ended with {status}")

    def _send(self, *message: Any) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # which `close` reports
            self._process.stdin.write(json.dumps(message, skipkeys=True, default=_plain).encode() + b"\n")
            self._process.stdin.flush()


def _plain(value: Any) -> Any:
    """Of a NumPy value, or a path."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def serve() -> None:
    """If the lines end before the run is closed, the job was killed, and the run is marked as failed."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    with suppress(Exception):  # the tracker reports it
        import wandb  # noqa: F401
    from embedlab.experiment.tracking import Job, WandbTracker

    gc.freeze()
    gc.enable()
    messages = (json.loads(line) for line in sys.stdin.buffer if line.endswith(b"\n"))
    for job, settings, environment in messages:
        os.environ.clear()
        os.environ.update(environment)  # Hydra may have changed it since this process began
        tracker, failed = WandbTracker(Job(**job | {"folder": Path(job["folder"])}), **settings), True
        for name, arguments in messages:
            if name == "close":
                failed = arguments
            else:
                getattr(tracker, name)(*arguments)
        tracker.close(failed=failed)
