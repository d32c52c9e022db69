"""Running a program, and measuring its time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import Setup
from embedlab import EmbedlabError

# A child's peak memory counts what it had before `exec`, so a small process has to start it, not this one.
_WATCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""


class Process(NamedTuple):
    seconds: float
    peak_bytes: int


def execute(
    setup: Setup, command: Sequence[object], read: Path | None = None, write: str = "stdout"
) -> Process:
    """Run the command in the scratch folder, with the file `read` as its input and `write` as its output."""
    with (
        Path(read or os.devnull).open("rb") as stdin,
        (setup.folder / write).open("wb") as stdout,
        tempfile.NamedTemporaryFile("r") as peak,
    ):
        watched = [sys.executable, "-S", "-c", _WATCHER, peak.name, *map(str, command)]
        began = time.perf_counter()
        done = subprocess.run(watched, cwd=setup.folder, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - began
        if done.returncode:
            raise EmbedlabError(f"{command[0]} failed: {done.stderr.decode(errors='replace')[-400:]}")
        return Process(seconds, int(peak.read()) * (1 if sys.platform == "darwin" else 1024))
