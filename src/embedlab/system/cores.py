"""How many cores this process may really use, and how many of them are free."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from embedlab.system import progress

_ALWAYS_ALLOWED = 16  # threads
_SECONDS_BETWEEN_READINGS = 0.2  # the system counts CPU time in hundredths of a second


def usable_cores(root: Path = Path("/")) -> int:
    """How many cores this process may run on, or fewer if a container or a scheduler gives it a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("SLURM_CPUS_PER_TASK", "")  # not every cluster holds a job to it
    if allowed.isdecimal() and int(allowed):
        cores = min(cores, int(allowed))
    return min([cores, *(math.ceil(quota) for quota in _quotas(root) if quota > 0)])


def threads_for(wanted: int) -> int:
    """How many of the wanted threads to start, with a warning if that is fewer.

    A few more threads than cores do no harm. Hundreds more fail to start, or wait on each other.
    """
    cores = usable_cores()
    most = max(cores, _ALWAYS_ALLOWED)
    if wanted > most:
        progress.warn(f"threads={wanted} is far more than the {cores} cores here can run: {most} are used.")
    return min(wanted, most)


class Load:
    """How many cores other programs leave to this one, by the CPU time that they have lately used."""

    def __init__(self) -> None:
        self._last = _usage()
        self._free = math.inf

    def free_cores(self) -> float:
        """How many cores were free between the last two readings. Before the second, there is no limit."""
        if time.monotonic() - self._last.time >= _SECONDS_BETWEEN_READINGS:
            now = _usage()
            self._free = now.cores - (now.busy - self._last.busy) / (now.time - self._last.time)
            self._last = now
        return self._free


class _Usage(NamedTuple):
    time: float
    busy: float  # the CPU seconds that other processes have had of those cores
    cores: int  # that this process may use


def _usage() -> _Usage:
    times = psutil.cpu_times(percpu=True)
    if hasattr(os, "sched_getaffinity"):
        times = [times[core] for core in os.sched_getaffinity(0) if core < len(times)] or times
    busy = sum(spent.user + spent.system + getattr(spent, "nice", 0) for spent in times)
    return _Usage(time.monotonic(), busy - _our_seconds(), len(times))


def _our_seconds() -> float:
    """The CPU time of this process and of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _quotas(root: Path) -> Iterator[float]:
    """The CPU quotas, in cores, of the process's control groups and their parents, under cgroup v2 or v1."""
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
