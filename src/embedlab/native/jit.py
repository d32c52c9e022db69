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
_making = threading.RLock()


class _Deferred:
    """Stands for what Numba makes of a function, so that importing a kernel does not wait for Numba."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make, self._made = make, None

    def made(self) -> Any:
        if self._made is None:
            with _making:
                self._made = self._made or self._make()
        return self._made

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.made()(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """By which Numba knows it within a kernel."""
        from numba.core.registry import cpu_target

        made, context = self.made(), cpu_target.typing_context
        context.refresh()  # which takes in an intrinsic that is new
        return context.resolve_value_type(made)


def inline(function: F) -> F:
    """A part of a kernel, compiled into its callers. It counts no references, and so can make no array."""
    return cast(F, _Deferred(lambda: _numba().njit(forceinline=True, _nrt=False, **_OPTIONS)(function)))


def kernel(function: F) -> F:
    """Compiled on first use, cached on disk, and run without the GIL."""
    return cast(F, _Deferred(lambda: _cached(function)))


def borrowing(function: F) -> F:
    """A kernel that makes no array. It counts no references, so a slice costs it no atomic instruction."""
    return cast(F, _Deferred(lambda: _cached(function, _nrt=False)))


def start() -> None:
    """What Numba does before its first kernel, which takes most of a second."""
    import_module("numba.core.registry").cpu_target.target_context.refresh()


def _numba() -> Any:
    return import_module("numba")


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    """Numba watches only a function's own file, and would serve old code after a change to a part inlined
    from another. So the cache folder is named after all of our sources that hold compiled code.
    """
    chosen = (numba := _numba()).config.CACHE_DIR
    try:
        base = Path(chosen) if chosen else platformdirs.user_cache_path("embedlab")
        numba.config.CACHE_DIR = str(base / f"kernels-{_fingerprint()}")
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # the user has no home folder, or no folder can be written
        return numba.njit(**_OPTIONS, **options)(function)
    finally:
        numba.config.CACHE_DIR = chosen


def _from_intrinsics(name: str) -> Callable[..., Any]:
    return _Deferred(lambda: getattr(import_module("embedlab.native.intrinsics"), name))


prefetch = _from_intrinsics("prefetch")
"""In a kernel, ask for the cache line of an array's item at a flat offset, which is to be written soon."""

eight_bytes = _from_intrinsics("eight_bytes")
"""In a kernel, the bytes from an offset on as one number, with the first lowest. Nothing checks the end."""


@cache
def _fingerprint() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    compiled = (text for text in sources if b"embedlab.native.jit" in text or b"numba" in text)
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:12]
