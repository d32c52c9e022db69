"""Eight float32 lanes as a Numba type.

These are LLVM's generic vectors, so they become AVX on x86 and pairs of NEON registers on Arm. The functions
exist only inside compiled code. Offsets count floats from an array's start, and nothing checks them.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8

Vector = Any
"""For annotations: a Numba type is a value, which a type checker cannot use."""

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_Lanes)(_LanesModel)
_lanes = _Lanes()


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(typer)
    return compiled


def _pointer(context: Any, builder: Any, signature: Any, args: Any, pointee: Any = _VECTOR) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), pointee.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, LANES), order))


def _call(builder: Any, name: str, args: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v8f32"), args)


@_primitive
def load(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args), align=4)

    return _lanes(array, types.intp), generate


@_primitive
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args), align=4)

    return types.void(array, types.intp, _lanes), generate


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), number, _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


@_primitive
def splat(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanes(types.float32), lambda context, builder, signature, args: _repeat(builder, args[0])


@_primitive
def spread(typing: Any, array: Any, offset: Any) -> Any:
    """The float at `offset` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeat(builder, builder.load(_pointer(context, builder, signature, args, ir.FloatType())))

    return _lanes(array, types.intp), generate


@_primitive
def total(typing: Any, a: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        for step in (4, 2, 1):
            value = builder.fadd(value, _shuffle(builder, value, value, [i ^ step for i in range(LANES)]))
        return builder.extract_element(value, _INT(0))

    return types.float32(_lanes), generate


@_primitive
def absolute(typing: Any, a: Any) -> Any:
    return _lanes(_lanes), lambda context, builder, signature, args: _call(builder, "fabs", args)


def _binary(generate: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def binary(typing: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, signature, args: generate(builder, args)

    return _primitive(binary)


minimum = _binary(lambda builder, args: _call(builder, "minnum", args))
copysign = _binary(lambda builder, args: _call(builder, "copysign", args))


def _sum_of_lanes(chosen: list[int], apart: int) -> Callable[..., Any]:
    """Of the 16 lanes of two vectors, each chosen one plus the one that is `apart` further on."""
    orders = chosen, [lane + apart for lane in chosen]
    return _binary(
        lambda builder, args: builder.fadd(*(_shuffle(builder, args[0], args[1], o) for o in orders))
    )


fold = _sum_of_lanes([0, 2, 8, 10, 4, 6, 12, 14], 1)  # a0+a1, a2+a3, b0+b1, b2+b3, a4+a5, ...
fold_halves = _sum_of_lanes([0, 1, 2, 3, 8, 9, 10, 11], 4)  # the sum of a's halves, then that of b's


def _define_operator(symbol: Any, instruction: str) -> None:
    # `contract` lets LLVM fuse a product and a sum into one instruction.
    apply = _binary(lambda builder, args: getattr(builder, instruction)(*args, flags=["contract"]))

    def choose(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if a == b == _lanes else None

    overload(symbol, jit_options={"forceinline": True})(choose)


for _symbol, _instruction in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define_operator(_symbol, _instruction)
