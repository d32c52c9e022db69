"""How every Numba function of ours is compiled and cached."""

import hashlib
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

Index = Any
"""For annotations: a whole number in a kernel, where NumPy's and Python's are one type."""

# Not the whole of fastmath, which would let the compiler assume that no NaN turns up.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_NO_REFERENCE_COUNTS = {"_nrt": False}  # Numba has no public name for this option
_making = threading.RLock()


class _Deferred:
    """Stands for what Numba makes of a function, so that importing a kernel does not import Numba."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._made: Any = None

    def made(self) -> Any:
        """Numba's dispatcher for the function, which is made at the first call."""
        if self._made is None:
            with _making:
                self._made = self._made or self._make()
        return self._made

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.made()(*arguments, **named)


def inline(function: F) -> F:
    """Mark a part of a kernel, which is compiled into its callers. Like `borrowing`, it can make no array."""
    return cast(F, _Deferred(lambda: _inlined(function)))


def kernel(function: F) -> F:
    """Mark a kernel, which is compiled on first use, cached on disk, and run without the GIL."""
    return cast(F, _Deferred(lambda: _cached(function)))


def borrowing(function: F) -> F:
    """Mark a kernel that makes no array. It counts no references, so a slice costs no atomic instruction."""
    return cast(F, _Deferred(lambda: _cached(function, **_NO_REFERENCE_COUNTS)))


@kernel
def start() -> None:
    """An empty kernel. Calling it has Numba do now what comes before a first kernel, most of a second."""


@cache
def _numba() -> Any:
    """Import Numba, and teach it to take a deferred function within a kernel for what that stands for."""
    numba = import_module("numba")
    typeof_impl = import_module("numba.extending").typeof_impl
    typeof_impl.register(_Deferred)(lambda deferred, context: typeof_impl(deferred.made(), context))
    return numba


def _inlined(function: Callable[..., Any]) -> Any:
    return _numba().njit(forceinline=True, **_OPTIONS, **_NO_REFERENCE_COUNTS)(function)


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    """The function under `njit`, cached in a folder that is named after all of our compiled sources.

    Numba watches only a function's own file, and would serve old code after a change to a part that is
    inlined from another.
    """
    numba = _numba()
    chosen = numba.config.CACHE_DIR
    try:
        base = Path(chosen) if chosen else platformdirs.user_cache_path("embedlab")
        numba.config.CACHE_DIR = str(base / f"kernels-{_fingerprint()}")
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # the user has no home folder, or no folder can be written
        return numba.njit(**_OPTIONS, **options)(function)
    finally:
        numba.config.CACHE_DIR = chosen


def _from_intrinsics(name: str) -> Callable[..., Any]:
    """That function of intrinsics.py, which imports Numba and so is not imported before a kernel runs."""
    return _Deferred(lambda: _inlined(getattr(import_module("embedlab.native.intrinsics"), name)))


prefetch = _from_intrinsics("prefetch")
eight_bytes = _from_intrinsics("eight_bytes")


@cache
def _fingerprint() -> str:
    """A digest of every source file of the package that holds compiled code."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled = (text for text in sources if b"embedlab.native.jit" in text or b"numba" in text)
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:12]
