"""How every Numba function of ours is compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

# Not the whole of fastmath, which would let the compiler assume that no NaN turns up.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def inline(function: F) -> F:
    """A part of a kernel, compiled into its callers."""
    return cast(F, numba.njit(forceinline=True, **_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compiled on first use, cached on disk, and run without the GIL.

    Numba watches only a function's own file, and would serve old code after a change to a part inlined from
    another. So the cache folder is named after all of our sources that hold compiled code.
    """
    chosen = numba.config.CACHE_DIR
    base = Path(chosen) if chosen else platformdirs.user_cache_path("embedlab")
    numba.config.CACHE_DIR = str(base / f"kernels-{_fingerprint()}")
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder can be written
        return cast(F, numba.njit(**_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = chosen


@cache
def _fingerprint() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    compiled = (text for text in sources if b"embedlab.jit" in text or b"numba" in text)
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:12]
