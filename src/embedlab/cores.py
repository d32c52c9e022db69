"""How many cores this process may really use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from embedlab import progress

_ALWAYS_ALLOWED = 16  # threads


def usable_cores(root: Path = Path("/")) -> int:
    """Those that it may run on, or fewer if a container or a scheduler gives it a quota of CPU time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("SLURM_CPUS_PER_TASK", "")  # not every cluster holds a job to it
    cores = min(cores, int(allowed)) if allowed.isdecimal() and int(allowed) else cores
    return min([cores, *(math.ceil(quota) for quota in _quotas(root) if quota > 0)])


def threads_for(wanted: int | None) -> int:
    """A few more threads than cores do no harm. Hundreds more fail to start, or wait on each other."""
    cores = usable_cores()
    most = max(cores, _ALWAYS_ALLOWED)
    if wanted and wanted > most:
        progress.warn(f"threads={wanted} is far more than the {cores} cores here can run: {most} are used.")
    return min(wanted or cores, most)


def _quotas(root: Path) -> Iterator[float]:
    """In cores, of the process's control groups and of their parents, under cgroup v2 or v1."""
    try:
        lines = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for line in lines:
        controllers, _, name = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = PurePosixPath(name.lstrip("/"))
        for level in group, *group.parents:  # a container sees its own group as the top one
            folder = root / "sys/fs/cgroup" / controllers / level
            with suppress(OSError, ValueError):  # no such file, or no limit
                quota, period = (int(word) for file in files for word in (folder / file).read_text().split())
                yield quota / period
