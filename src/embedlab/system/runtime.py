"""Where and how work runs. The store hashes none of it but the `flags` that can change a result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from embedlab.system.cores import Load, usable_cores

Point = dict[str, float]
"""One point of a training curve: `step` and the values logged there."""

_load = Load()


def _ignore(curve: str, point: Point) -> None:
    pass


@dataclass(frozen=True)
class Runtime:
    """The threads, device and memory that work may use, and where it reports its curves."""

    threads: int = field(default_factory=usable_cores)
    accelerator: str = "cpu"
    devices: int = 1  # several share a model's training, as processes under DDP
    repeatable: bool | None = None  # true: no Hogwild, but a block schedule; None: where that is cheap
    kernels: bool = True  # false runs the plain PyTorch steps on any device, to compare with
    memory_mb: int = 512  # for counting words, contexts and co-occurrences; what does not fit goes to disk
    scratch: Path | None = None  # the folder for what goes to disk, or else the system's
    checkpoint: Path | None = None  # the file in which a model keeps its place
    checkpoint_seconds: float = 600
    yielding: bool = False  # whether to take fewer threads while other programs need the cores
    flags: Mapping[str, Any] = field(default_factory=dict)  # for Lightning's Trainer
    on_point: Callable[[str, Point], None] = _ignore

    @property
    def fused(self) -> bool:
        """Whether models take their steps in Numba's kernels, which run on the CPU."""
        return self.kernels and self.accelerator == "cpu"

    @property
    def budget(self) -> int:
        """`memory_mb` in bytes."""
        return self.memory_mb << 20

    def dense_threads(self) -> int:
        """How many threads dense products should use, given the machine's present load.

        The threads of PyTorch and BLAS wait for each other at every product, so one that has to share its
        core holds up all the rest.
        """
        if not self.yielding:
            return self.threads
        return int(max(1, min(self.threads, _load.free_cores() + 0.5)))

    def untracked(self) -> "Runtime":
        """The same runtime without the reporting of curves, for work such as the trials of a search."""
        return replace(self, on_point=_ignore)
