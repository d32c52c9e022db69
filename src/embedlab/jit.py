"""How every Numba function of ours is compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

Index = Any
"""For annotations: a whole number in a kernel, where NumPy's and Python's are one type."""

# Not the whole of fastmath, which would let the compiler assume that no NaN turns up.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def inline(function: F) -> F:
    """A part of a kernel, compiled into its callers. It counts no references, and so can make no array."""
    return cast(F, numba.njit(forceinline=True, _nrt=False, **_OPTIONS)(function))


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


def _prefetch(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        pointer, number = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, number(1), number(3), number(1)])

    return numba.void(array, numba.intp), generate


prefetch: Callable[..., None] = intrinsic(_prefetch)
"""In a kernel, ask for the cache line of an array's item at a flat offset, which is to be written soon."""


def _eight_bytes(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        value = builder.load(
            builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(64).as_pointer()), align=1
        )
        return value if sys.byteorder == "little" else builder.bswap(value)

    return numba.uint64(array, numba.intp), generate


eight_bytes: Callable[..., Any] = intrinsic(_eight_bytes)
"""In a kernel, the bytes from an offset on as one number, with the first lowest. Nothing checks the end."""


@cache
def _fingerprint() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    compiled = (text for text in sources if b"embedlab.jit" in text or b"numba" in text)
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:12]
