"""Sixteen float32 lanes as a numba value.

LLVM lowers them to whatever the processor has (AVX-512, AVX2, SSE, NEON). No operation is fused or reordered, so the
results are the same on each.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

LANES = 16
_CACHE_LINE = 64
_INDEX = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def padded(topics: int) -> int:
    """The width of a row that holds this many topics."""
    return -(-topics // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(shape)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _Lanes()


def _operation(result: Any, *operands: Any) -> Callable[[Callable[..., Any]], tuple[Any, Any]]:
    """Turn `emit(builder, *values)` into what a numba intrinsic returns."""
    return lambda emit: (result(*operands), lambda context, builder, signature, values: emit(builder, *values))


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, LANES), picks))


def _vector_pointer(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any) -> Any:
    table = context.make_array(kind)(context, builder, array)
    element = cgutils.get_item_pointer(context, builder, kind, table, [row, column])
    return builder.bitcast(element, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer())


@intrinsic
def load(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column : column + 16]`, from floats or counts."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(_vector_pointer(context, builder, table, *values), align=1)
        if isinstance(table.dtype, types.Integer):
            return (builder.sitofp if table.dtype.signed else builder.uitofp)(vector, _VECTOR)
        return vector

    return _lanes(table, types.intp, types.intp), emit


@intrinsic
def store(typing: Any, table: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write `table[row, column : column + 16]` of a float32 table."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _vector_pointer(context, builder, table, *values[:3]), align=1)

    return types.void(table, types.intp, types.intp, _lanes), emit


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """The value in every lane."""

    def emit(builder: Any, value: Any) -> Any:
        vector = builder.insert_element(_VECTOR(None), value, _INDEX(0))
        return _shuffle(builder, vector, vector, [0] * LANES)

    return _operation(_lanes, types.float32)(emit)


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    return _operation(types.float32, _lanes, types.intp)(ir.IRBuilder.extract_element)


@intrinsic
def running_sum(typing: Any, vector: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        for shift in (1, 2, 4, 8):
            picks = list(range(LANES - shift, 2 * LANES - shift))
            vector = builder.fadd(vector, _shuffle(builder, _VECTOR(None), vector, picks))
        return vector

    return _operation(_lanes, _lanes)(emit)


@intrinsic
def greater(typing: Any, left: Any, right: Any) -> Any:
    """A bit for each lane, set where left > right."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return _operation(types.int64, _lanes, _lanes)(emit)


@intrinsic
def where_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)

    return _operation(_lanes, _lanes, _lanes, _lanes, _lanes)(emit)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""
    return _operation(types.int64, types.int64)(lambda builder, bits: builder.cttz(bits, cgutils.true_bit))


def _define_operator(symbol: Any, instruction: Any) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _operation(_lanes, _lanes, _lanes)(instruction)

    @overload(symbol)
    def on_lanes(left, right):  # type: ignore[no-untyped-def]  # numba compares annotations with the lambda's
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)
