"""How many cores this process may really use, and how many of them are free."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from embedlab.system import progress

_ALWAYS_ALLOWED = 16  # threads
_SECONDS_A_READING = 0.2  # the system counts CPU time in hundredths of a second


def usable_cores(root: Path = Path("/")) -> int:
    """Those that it may run on, or fewer if a container or a scheduler gives it a quota of CPU time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("SLURM_CPUS_PER_TASK", "")  # not every cluster holds a job to it
    cores = min(cores, int(allowed)) if allowed.isdecimal() and int(allowed) else cores
    return min([cores, *(math.ceil(quota) for quota in _quotas(root) if quota > 0)])


def threads_for(wanted: int) -> int:
    """A few more threads than cores do no harm. Hundreds more fail to start, or wait on each other."""
    cores = usable_cores()
    most = max(cores, _ALWAYS_ALLOWED)
    if wanted > most:
        progress.warn(f"threads={wanted} is far more than the {cores} cores here can run: {most} are used.")
    return min(wanted, most)


class Load:
    """How many cores other programs leave to this one, by the CPU time that they have lately used."""

    def __init__(self) -> None:
        self._last, self._free = _usage(), math.inf

    def free_cores(self) -> float:
        if time.monotonic() - self._last[0] >= _SECONDS_A_READING:
            (then, before, _), self._last = self._last, _usage()
            now, after, cores = self._last
            self._free = cores - (after - before) / (now - then)
        return self._free


def _usage() -> tuple[float, float, int]:
    """The time, the CPU seconds of other processes on the cores that this one may use, and their number."""
    times = psutil.cpu_times(percpu=True)
    if hasattr(os, "sched_getaffinity"):
        times = [times[core] for core in os.sched_getaffinity(0) if core < len(times)] or times
    busy = sum(spent.user + spent.system + getattr(spent, "nice", 0) for spent in times)
    return time.monotonic(), busy - _our_seconds(), len(times)


def _our_seconds() -> float:
    """The CPU time of this process and of its children that have ended."""
    return time.process_time() + sum(os.times()[2:4])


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
