"""Instructions that Numba has no name for. Kernels take them from jit.py."""

import sys
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic


def _type_prefetch(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        pointer = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, number(1), number(3), number(1)])  # to write, all caches, data

    return numba.void(array, numba.intp), generate


def _type_eight_bytes(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        pointer = builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(64).as_pointer())
        value = builder.load(pointer, align=1)
        return value if sys.byteorder == "little" else builder.bswap(value)

    return numba.uint64(array, numba.intp), generate


_prefetch, _eight_bytes = intrinsic(_type_prefetch), intrinsic(_type_eight_bytes)


def prefetch(array: Any, offset: int) -> None:
    """Ask for the cache line of the array's item at a flat offset, which is to be written soon."""
    _prefetch(array, offset)


def eight_bytes(array: Any, offset: int) -> Any:
    """The eight bytes from an offset on as one number, with the first lowest. Nothing checks the end."""
    return _eight_bytes(array, offset)
