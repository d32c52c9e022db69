"""Vectors of float32 lanes as Numba types.

These are LLVM's generic vectors, so they become AVX on x86 and NEON on Arm, in as many registers as they
need. The functions exist only inside compiled code. Offsets count floats from an array's start, and nothing
checks them. A vector has eight lanes unless another is given as `like`, such as `wide()` or `block()`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model


def _has_avx512() -> bool:
    """Whether the CPU that Numba compiles for has AVX-512."""
    if config.CPU_FEATURES is not None:
        return "+avx512f" in config.CPU_FEATURES.split(",")
    try:
        return bool(config.ENABLE_AVX and binding.get_host_cpu_features().get("avx512f"))
    except RuntimeError:  # LLVM cannot tell on this system
        return False


LANES = 8  # a row of a table holds a whole number of these
WIDE = 16 if _has_avx512() else LANES  # one register
BLOCK = 64  # as many as can be summed in registers, with some to spare

Vector = Any
"""For annotations: a Numba type is a value, which a type checker cannot use."""

_INT = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"float32x{count}")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: _Lanes) -> None:
        super().__init__(manager, numba_type, _vector(numba_type.count))


register_model(_Lanes)(_LanesModel)
_eight = _Lanes(LANES)


def _vector(count: int) -> Any:
    return ir.VectorType(ir.FloatType(), count)


def _kind(like: Any) -> Any:
    """The vector type of an optional argument `like`."""
    return like if isinstance(like, _Lanes) else _eight


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(typer)
    return compiled


def _pointer(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), pointee.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), order))


def _call(builder: Any, name: str, args: Any) -> Any:
    """Call LLVM's intrinsic of that name on vectors."""
    kind = ir.FunctionType(args[0].type, [arg.type for arg in args])
    full_name = f"llvm.{name}.v{args[0].type.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), args)


def _zeros(count: int) -> Callable[..., Any]:
    def zeros(typing: Any) -> Any:
        return _Lanes(count)(), lambda context, builder, signature, args: ir.Constant(_vector(count), None)

    return _primitive(zeros)


eight, wide, block = _zeros(LANES), _zeros(WIDE), _zeros(BLOCK)


@_primitive
def lanes(typing: Any, a: Any) -> Any:
    """The number of lanes of the vector."""
    return types.intp(a), lambda context, builder, signature, args: context.get_constant(types.intp, a.count)


@_primitive
def load(typing: Any, array: Any, offset: Any, like: Any = None) -> Any:
    """The vector that starts at `offset` in the array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args, _vector(_kind(like).count)), align=4)

    return _kind(like)(array, types.intp, like or types.none), generate


@_primitive
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write the vector to the array, from `offset` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args, args[2].type), align=4)

    return types.void(array, types.intp, value), generate


def _repeat(builder: Any, number: Any, count: int) -> Any:
    first = builder.insert_element(ir.Constant(_vector(count), ir.Undefined), number, _INT(0))
    return _shuffle(builder, first, first, [0] * count)


@_primitive
def splat(typing: Any, number: Any, like: Any = None) -> Any:
    """A vector with the number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeat(builder, args[0], _kind(like).count)

    return _kind(like)(types.float32, like or types.none), generate


@_primitive
def spread(typing: Any, array: Any, offset: Any, like: Any = None) -> Any:
    """A vector with the array's float at `offset` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number = builder.load(_pointer(context, builder, signature, args, ir.FloatType()))
        return _repeat(builder, number, _kind(like).count)

    return _kind(like)(array, types.intp, like or types.none), generate


def _halved(builder: Any, value: Any, count: int) -> Any:
    """Add the vector's halves together, again and again, until it has `count` lanes."""
    while (size := value.type.count) > count:
        halves = range(size // 2), range(size // 2, size)
        value = builder.fadd(*(_shuffle(builder, value, value, list(half)) for half in halves))
    return value


@_primitive
def narrowed(typing: Any, a: Any) -> Any:
    """A vector of eight lanes that has the same sum as the given one."""
    return _eight(a), lambda context, builder, signature, args: _halved(builder, args[0], LANES)


@_primitive
def total(typing: Any, a: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_halved(builder, args[0], 1), _INT(0))

    return types.float32(a), generate


def _unary(name: str) -> Callable[..., Any]:
    def unary(typing: Any, a: Any) -> Any:
        return a(a), lambda context, builder, signature, args: _call(builder, name, args)

    return _primitive(unary)


def _binary(generate: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def binary(typing: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, args: generate(builder, args)

    return _primitive(binary)


absolute = _unary("fabs")
minimum = _binary(lambda builder, args: _call(builder, "minnum", args))
copysign = _binary(lambda builder, args: _call(builder, "copysign", args))


def _sum_of_lanes(chosen: list[int], apart: int) -> Callable[..., Any]:
    """A function of two vectors of eight: each chosen lane of the 16, plus the one `apart` further on."""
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

        return implementation if isinstance(a, _Lanes) and a == b else None

    overload(symbol, jit_options={"forceinline": True})(choose)


for _symbol, _instruction in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _define_operator(_symbol, _instruction)
