"""What we add to numba: how kernels are compiled, and vectors. Only this file uses numba's internals.

`Lanes` are sixteen numbers as one value, with NumPy's operators. A comparison gives an integer with a bit for each
lane. LLVM lowers them to whatever the processor has (AVX-512, AVX2, SSE, NEON). It may not reorder operations, and
fuses only `multiply_add`, so the results are the same on each.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 16
Lanes = Any
Floats = NDArray[np.float32]

# Kernels allocate nothing, so reference counting, which costs as much as a draw, is switched off.
_SHARED: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}

kernel: Any = njit(cache=True, nogil=True, **_SHARED)
called: Any = njit(**_SHARED, **_INTERNAL)
inlined: Any = njit(forceinline=True, **_SHARED, **_INTERNAL)

# Callers leave out an intrinsic's first parameter, which a type checker cannot know.
intrinsic: Callable[[Any], Any] = extending.intrinsic

_Count = TypeVar("_Count", int, NDArray[np.int64])
_CACHE_LINE = 64
_HUGE_PAGE = 2**21
_INDEX = ir.IntType(32)
_BITS = ir.IntType(LANES)


def by_type(on_array: Any, otherwise: Any) -> Any:
    """A function of a source and an index that compiles to one of two, by whether the source is an array."""

    def either(source: Any, index: int) -> Any:
        raise TypeError("only kernels can call this")

    options: Any = {"forceinline": True, **_SHARED}

    @extending.overload(either, jit_options=options, strict=False)
    def choose(source: Any, index: Any) -> Any:
        chosen = on_array if isinstance(source, types.Array) else otherwise
        return lambda source, index: chosen(source, index)

    return either


def padded(topics: _Count) -> _Count:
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


def _gathered(context: Any, builder: Any, kind: Any, array: Any, positions: list[Any]) -> Any:
    """One load after another, which is no slower than the gather instruction on the processors that have it."""
    data, vector = (
        context.make_array(kind)(context, builder, array).data,
        context.get_value_type(_Lanes(kind.dtype))(None),
    )
    for index, position in enumerate(positions):
        element = builder.load(builder.gep(data, [builder.zext(position, cgutils.intp_t)]))
        vector = builder.insert_element(vector, element, _INDEX(index))
    return vector


@intrinsic
def gather(typing: Any, array: Any, positions: Any) -> Any:
    """`array[positions]`, for positions in lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted = [builder.extract_element(values[1], _INDEX(index)) for index in range(LANES)]
        return _gathered(context, builder, array, values[0], wanted)

    return _Lanes(array.dtype)(array, positions), emit


@intrinsic
def take(typing: Any, array: Any, positions: Any, first: Any) -> Any:
    """`array[positions[first : first + 16]]`, for positions in an array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.gep(context.make_array(positions)(context, builder, values[1]).data, [values[2]])
        wanted = [builder.load(builder.gep(start, [_INDEX(index)])) for index in range(LANES)]
        return _gathered(context, builder, array, values[0], wanted)

    return _Lanes(array.dtype)(array, positions, types.intp), emit


@intrinsic
def elements_in_line(typing: Any, array: Any) -> Any:
    """How many of the array's elements fill a cache line, as a constant."""
    return types.intp(array), lambda *_: cgutils.intp_t(8 * _CACHE_LINE // array.dtype.bitwidth)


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
def multiply_add(typing: Any, first: Any, second: Any, addend: Any) -> Any:
    """`first * second + addend` in float32, rounded once."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        machine, _, features = context.codegen().magic_tuple()
        if machine.startswith("x86") and "+fma" not in features.split(","):
            # Far quicker than the C library's. The product is exact; the sum's last bit differs once in 2²⁹.
            wide = [builder.fpext(value, ir.VectorType(ir.DoubleType(), LANES)) for value in values]
            return builder.fptrunc(builder.fadd(builder.fmul(wide[0], wide[1]), wide[2]), values[0].type)
        kind = ir.FunctionType(values[0].type, [values[0].type] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{LANES}f32"), values)

    return addend(first, second, addend), emit


@intrinsic
def running_sum(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        for shift in (1, 2, 4, 8):
            added = builder.fadd(vector, _shuffle(builder, vector, vector, ((i - shift) % LANES for i in range(LANES))))
            vector = _shuffle(builder, vector, added, (i if i < shift else LANES + i for i in range(LANES)))
        return vector

    return lanes(lanes), emit


@intrinsic
def total_of(typing: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        for half in (8, 4, 2, 1):
            halves = (ir.VectorType(_INDEX, half)(list(range(first, first + half))) for first in (0, half))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, picks) for picks in halves))
        return builder.extract_element(vector, _INDEX(0))

    return lanes.dtype(lanes), emit


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    for bit in (1, 2, 4, 8):
        # Exchange this bit of the row's number with the same bit of the column's.
        for upper in (row for row in range(LANES) if not row & bit):
            pair = rows[upper], rows[upper | bit]
            rows[upper] = _shuffle(builder, *pair, (LANES + i - bit if i & bit else i for i in range(LANES)))
            rows[upper | bit] = _shuffle(builder, *pair, (LANES + i if i & bit else i + bit for i in range(LANES)))
    return rows


def _sum(builder: Any, terms: list[Any]) -> Any:
    half = len(terms) // 2
    return builder.fadd(_sum(builder, terms[:half]), _sum(builder, terms[half:])) if half else terms[0]


@intrinsic
def choose_in_rows(typing: Any, array: Any, index: Any, shares: Any) -> Any:
    """In each row of the 16 × 16 square at `array[index]`, find the element that holds a share of the row's sum.

    Returns its position, its value, and how far into it the share reaches; a row to a lane.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        square = _pointer(context, builder, signature.args, values)
        columns = _transposed(builder, [builder.load(builder.gep(square, [_INDEX(row)])) for row in range(LANES)])
        position, remainder = ir.VectorType(_INDEX, LANES)(0), builder.fmul(values[2], _sum(builder, columns))
        while half := len(columns) // 2:
            left = _sum(builder, columns[:half])
            passed = builder.fcmp_ordered("<=", left, remainder)
            position = builder.select(passed, builder.add(position, position.type(half)), position)
            remainder = builder.select(passed, builder.fsub(remainder, left), remainder)
            columns = [builder.select(passed, columns[half + i], columns[i]) for i in range(half)]
        return context.make_tuple(builder, signature.return_type, [position, columns[0], remainder])

    return types.Tuple([_Lanes(types.uint32), shares, shares])(array, index, shares), emit


@intrinsic
def seldom(typing: Any) -> Any:
    """Tell the compiler that this branch is seldom taken, so that it spends the registers on the other."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        marker = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), []), "llvm.sideeffect")
        builder.call(marker, []).attributes = ir.FunctionAttributes(["cold"])

    return types.void(), emit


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
