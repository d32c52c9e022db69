"""Whether the Triton kernels can run here, and how many of their updates may be under way at once."""

from functools import cache

from torch import Tensor

from embedlab.system import progress

OLDEST = 75  # the compute capability for which the tests compile the kernels


@cache
def has_triton() -> bool:
    """Whether Triton can run. It comes with PyTorch's CUDA build on Linux only, and needs a C compiler."""
    try:
        from triton.runtime import driver

        target = driver.active.get_current_target()
        if target.backend != "cuda" or target.arch < OLDEST:
            raise RuntimeError("the kernels need an NVIDIA GPU of compute capability 7.5 or more")
    except Exception as error:  # whatever its import, the compiler or the driver may raise
        cause = str(error).partition("\n")[0]
        progress.warn(f"Triton cannot run here ({cause}), so the GPU takes plain steps, which are slower.")
        return False
    return True


def in_flight(max_collisions: float, most: int, *rows: Tensor) -> int:
    """How many examples may run at once, if about `max_collisions` of them may share the busiest row.

    Updates that run at once start from the same values, and too many of one row would overshoot. Each tensor
    has, for each example, its ids in one table, or -1s.
    """
    busiest = max(int((ids.flatten() + 1).bincount(minlength=2)[1:].max()) for ids in rows)
    return max(1, min(most, int(max_collisions * len(rows[0]) / max(busiest, 1))))
