"""Sixteen numbers as one numba value, with NumPy's operators. A comparison gives an integer with a bit for each lane.

LLVM lowers them to whatever the processor has (AVX-512, AVX2, SSE, NEON). No operation is fused or reordered, so the
results are the same on each.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 16
Lanes = Any
# Callers leave out an intrinsic's first parameter, which a type checker cannot know.
intrinsic: Callable[[Any], Any] = extending.intrinsic

_CACHE_LINE = 64
_HUGE_PAGE = 2**21
_INDEX = ir.IntType(32)
_BITS = ir.IntType(LANES)


def padded(topics: int) -> int:
    """The width of a row that holds this many topics."""
    return -(-topics // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two and no two threads share one."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    # NumPy asks for huge pages for a block of two or more. They spare a large table most of its address look-ups.
    boundary = _HUGE_PAGE if size >= _HUGE_PAGE // 4 else _CACHE_LINE
    memory = np.empty(size + 2 * boundary, np.uint8)
    skip = -memory.ctypes.data % boundary
    memory[skip : skip + size] = 0
    return memory[skip : skip + size].view(dtype).reshape(shape)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, LANES)(list(picks)))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: _Lanes) -> Any:
    if kind == lanes:
        return value
    empty = context.get_value_type(lanes)(None)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), _INDEX(0))
    return _shuffle(builder, first, empty, [0] * LANES)


def _pointer(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """To the lanes that start at `array[index]`, given the array and the index."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    several = isinstance(kinds[1], types.BaseTuple)
    parts = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True) if several else [(values[1], kinds[1])]
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    element = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(element, context.get_value_type(_Lanes(kinds[0].dtype)).as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The 16 elements from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature.args, values), align=1)

    return _Lanes(array.dtype)(array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write 16 elements from `array[index]` on: lanes of the array's type, or one number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _broadcast(context, builder, values[2], lanes, _Lanes(array.dtype))
        builder.store(vector, _pointer(context, builder, signature.args, values), align=1)

    return types.void(array, index, lanes), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_pointer(context, builder, signature.args, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.void(array, index), emit


@intrinsic
def gather(typing: Any, array: Any, positions: Any) -> Any:
    """`array.flat[positions]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        vector = context.get_value_type(signature.return_type)(None)
        for index in map(_INDEX, range(LANES)):
            position = builder.zext(builder.extract_element(values[1], index), ir.IntType(64))
            vector = builder.insert_element(vector, builder.load(builder.gep(data, [position])), index)
        return vector

    return _Lanes(array.dtype)(array, positions), emit


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0 to 15."""
    return _Lanes(types.uint32)(), lambda *_: ir.VectorType(_INDEX, LANES)(list(range(LANES)))


@intrinsic
def convert(typing: Any, value: Any, dtype: Any) -> Any:
    """Lanes of another type, such as `np.float32`; or one number in every lane."""
    result = _Lanes(dtype.instance_type)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not isinstance(value, _Lanes) or value == result:
            return _broadcast(context, builder, values[0], value, result)
        if isinstance(value.dtype, types.Float) and isinstance(result.dtype, types.Float):
            instruction = builder.fptrunc if result.dtype == types.float32 else builder.fpext
        elif isinstance(result.dtype, types.Float):
            instruction = builder.sitofp if value.dtype.signed else builder.uitofp
        elif isinstance(value.dtype, types.Float):
            instruction = builder.fptosi
        else:
            instruction = builder.trunc if value.dtype.bitwidth > result.dtype.bitwidth else builder.zext
        return instruction(values[0], context.get_value_type(result))

    return result(value, dtype), emit


@intrinsic
def where(typing: Any, bits: Any, then: Any, otherwise: Any) -> Any:
    result = then if isinstance(then, _Lanes) else otherwise

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.bitcast(builder.trunc(values[0], _BITS), ir.VectorType(ir.IntType(1), LANES))
        options = (_broadcast(context, builder, values[i], signature.args[i], result) for i in (1, 2))
        return builder.select(mask, *options)

    return result(types.int64, then, otherwise), emit


@intrinsic
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    return lanes.dtype(lanes, types.intp), lambda context, builder, signature, values: builder.extract_element(*values)


@intrinsic
def running_sum(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        for shift in (1, 2, 4, 8):
            shifted = _shuffle(builder, vector.type(None), vector, range(LANES - shift, 2 * LANES - shift))
            vector = builder.fadd(vector, shifted)
        return vector

    return lanes(lanes), emit


@intrinsic
def transpose(typing: Any, source: Any, column: Any, target: Any) -> Any:
    """`target[:] = source[:16, column : column + 16].T`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def pointer(kind: Any, array: Any, row: int, column: Any) -> Any:
            pair = types.UniTuple(types.intp, 2)
            index = context.make_tuple(builder, pair, [cgutils.intp_t(row), column])
            return _pointer(context, builder, (kind, pair), (array, index))

        rows = [builder.load(pointer(source, values[0], row, values[1]), align=1) for row in range(LANES)]
        for bit in (1, 2, 4, 8):
            # Exchange this bit of the row's number with the same bit of the column's.
            for upper in (row for row in range(LANES) if not row & bit):
                pair = rows[upper], rows[upper | bit]
                rows[upper] = _shuffle(builder, *pair, (LANES + i - bit if i & bit else i for i in range(LANES)))
                rows[upper | bit] = _shuffle(builder, *pair, (LANES + i if i & bit else i + bit for i in range(LANES)))
        for row, vector in enumerate(rows):
            builder.store(vector, pointer(target, values[2], row, cgutils.intp_t(0)), align=1)

    return types.void(source, types.intp, target), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(values[0], cgutils.true_bit)


def _define(symbol: Any, for_floats: str, for_integers: str) -> None:
    """Give an operator to lanes. A number on either side stands for every lane."""
    compares = for_floats[:1] in ("<", ">", "=")

    @type_callable(symbol)
    def typer(context: Any) -> Any:
        def result(left, right):  # type: ignore[no-untyped-def]  # numba reads the annotations
            kinds = {kind for kind in (left, right) if isinstance(kind, _Lanes)}
            if len(kinds) != 1:
                return None
            return types.int64 if compares else kinds.pop()

        return result

    @lower_builtin(symbol, _Lanes, _Lanes)
    @lower_builtin(symbol, _Lanes, types.Number)
    @lower_builtin(symbol, types.Number, _Lanes)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, _Lanes))
        operands = [_broadcast(context, builder, *pair, lanes) for pair in zip(values, signature.args, strict=True)]
        floats = isinstance(lanes.dtype, types.Float)
        name = for_floats if floats else for_integers
        if not compares:
            return getattr(builder, name)(*operands)
        compare = (
            builder.fcmp_ordered if floats else builder.icmp_signed if lanes.dtype.signed else builder.icmp_unsigned
        )
        return builder.zext(builder.bitcast(compare(name, *operands), _BITS), ir.IntType(64))


for _operator in (
    (operator.add, "fadd", "add"),
    (operator.sub, "fsub", "sub"),
    (operator.mul, "fmul", "mul"),
    (operator.truediv, "fdiv", ""),
    (operator.xor, "", "xor"),
    (operator.rshift, "", "lshr"),
    (operator.eq, "==", "=="),
    (operator.lt, "<", "<"),
    (operator.le, "<=", "<="),
    (operator.gt, ">", ">"),
):
    _define(*_operator)
