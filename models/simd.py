"""Teaches numba a `Row` of vector registers. LLVM splits each 16-float block to suit the CPU it compiles for."""

import itertools
import math
import operator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
BLOCK, _INT_BLOCK = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
FUSE = ("contract",)  # allows multiply-add, but no reordering


class Row(types.Type):
    """`blocks` × 16 floats, passed by value."""

    def __init__(self, blocks: int) -> None:
        self.blocks = blocks
        super().__init__(f"Row({blocks})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.ArrayType(BLOCK, row.blocks))


def _blocks(builder: Any, row: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, row)


def splat(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(BLOCK(ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(single, single, _INT_BLOCK([0] * LANES))


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, blocks: int) -> list[Any]:
    """The blocks of `matrix[index]`, which are a signature's first two arguments."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.uint64)
    first = builder.gep(builder.bitcast(data, BLOCK.as_pointer()), [builder.mul(index, index.type(blocks))])
    return [builder.gep(first, [_INT(block)]) for block in range(blocks)]


def _clamp(builder: Any, value: Any, low: Any, high: Any) -> Any:
    value = builder.select(builder.fcmp_ordered("<", high, value), high, value)
    return builder.select(builder.fcmp_ordered(">", low, value), low, value)


@intrinsic(prefer_literal=True)
def load(_: Any, matrix: Any, index: Any, blocks: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments, blocks.literal_value)
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return Row(blocks.literal_value)(matrix, index, blocks), generate


@intrinsic
def store(_: Any, matrix: Any, index: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments, row.blocks)
        for block, address in zip(_blocks(builder, arguments[2]), addresses, strict=True):
            builder.store(block, address, align=4)

    return types.void(matrix, index, row), generate


def request_line(builder: Any, address: Any) -> None:
    """Starts moving a cache line into the second-level cache."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(2), _INT(1)])


@intrinsic(prefer_literal=True)
def zeros(_: Any, blocks: Any) -> Any:
    row = Row(blocks.literal_value)
    return row(blocks), lambda context, *_: context.get_value_type(row)(None)


@intrinsic
def _add(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(*(_blocks(builder, row) for row in arguments), strict=True)
        return cgutils.pack_array(builder, [builder.fadd(a, b, flags=FUSE) for a, b in pairs])

    return left(left, right), generate


@intrinsic
def _multiply(_: Any, left: Any, right: Any) -> Any:
    """A row times a row or a number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(right, Row):
            factors = _blocks(builder, arguments[1])
        else:
            factors = [splat(builder, context.cast(builder, arguments[1], right, types.float32))] * left.blocks
        pairs = zip(_blocks(builder, arguments[0]), factors, strict=True)
        return cgutils.pack_array(builder, [builder.fmul(a, b, flags=FUSE) for a, b in pairs])

    return left(left, right), generate


@overload(operator.add, inline="always")
def _row_plus(left, right):  # type: ignore[no-untyped-def]  # numba wants the same annotations as on the lambda
    return (lambda left, right: _add(left, right)) if isinstance(left, Row) else None


@overload(operator.mul, inline="always")
def _row_times(left, right):  # type: ignore[no-untyped-def]
    return (lambda left, right: _multiply(left, right)) if isinstance(left, Row) else None


def _lanes_from(lanes: list[int], context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A block of floats whose lane i is `array[start + lanes[i]]`, where those are a signature's first arguments."""
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    start = context.cast(builder, arguments[1], signature.args[1], types.int64)
    kind = ir.VectorType(context.get_value_type(array.dtype), max(lanes) + 1)
    values = builder.load(builder.bitcast(builder.gep(data, [start]), kind.as_pointer()), align=4)
    values = builder.shuffle_vector(values, values, _INT_BLOCK(lanes))
    return cgutils.pack_array(builder, [values if array.dtype == types.float32 else builder.sitofp(values, BLOCK)])


@intrinsic
def tiled(_: Any, array: Any, start: Any, group: Any) -> Any:
    """As many numbers from `start` as the tuple `group` is long, over and over: a b a b."""
    lanes = [lane % len(group) for lane in range(LANES)]
    return Row(1)(array, start, group), partial(_lanes_from, lanes)


@intrinsic
def repeated(_: Any, array: Any, start: Any, group: Any) -> Any:
    """The numbers from `start`, each as often as the tuple `group` is long: a a b b."""
    lanes = [lane // len(group) for lane in range(LANES)]
    return Row(1)(array, start, group), partial(_lanes_from, lanes)


@intrinsic(prefer_literal=True)
def where(_: Any, left: Any, relation: Any, right: Any, row: Any) -> Any:
    """The row's values where a relation such as "<" holds between two others, and zero elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = zip(*(_blocks(builder, arguments[place]) for place in (0, 2, 3)), strict=True)
        kept = [builder.select(builder.fcmp_ordered(relation.literal_value, a, b), x, BLOCK(None)) for a, b, x in lanes]
        return cgutils.pack_array(builder, kept)

    return row(left, relation, right, row), generate


def lane_totals(builder: Any, blocks: list[Any]) -> Any:
    """Lane i is the sum of block i, for up to 16. Halving them in pairs takes a third of the work of one at a time."""

    def halved(left: Any, right: Any, half: int) -> Any:
        lanes = [lane for lane in range(2 * LANES) if lane // half % 2 == 0]
        low, high = (builder.shuffle_vector(left, right, _INT_BLOCK([n + at for n in lanes])) for at in (0, half))
        return builder.fadd(low, high)

    for half in (8, 4, 2, 1):
        pairs = itertools.zip_longest(blocks[::2], blocks[1::2], fillvalue=BLOCK(None))
        blocks = [halved(left, right, half) for left, right in pairs]
    return blocks[0]


@intrinsic
def soft_threshold(_: Any, row: Any, threshold: Any) -> Any:
    """Moves each value toward zero by its threshold, and stops at exactly zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(*(_blocks(builder, row) for row in arguments), strict=True)
        return cgutils.pack_array(builder, [builder.fsub(x, _clamp(builder, x, builder.fneg(t), t)) for x, t in pairs])

    return row(row, threshold), generate


@intrinsic
def sigmoid(_: Any, row: Any) -> Any:
    """1 / (1 + 2^t) with t = −x log₂e, to within 2e-7: 2^round(t) is made from its bits, the rest by Taylor series."""

    def constant(value: float) -> Any:
        return BLOCK([float(np.float32(value))] * LANES)

    def one_block(builder: Any, x: Any) -> Any:
        t = _clamp(builder, builder.fmul(x, constant(-math.log2(math.e))), constant(-30), constant(30))
        biased = builder.fptosi(builder.fadd(t, constant(127.5)), _INT_BLOCK)
        rest = builder.fsub(t, builder.fsub(builder.sitofp(biased, BLOCK), constant(127)))
        series = constant(math.log(2) ** 6 / math.factorial(6))
        for n in reversed(range(6)):
            term = constant(math.log(2) ** n / math.factorial(n))
            series = builder.fadd(builder.fmul(series, rest, flags=FUSE), term, flags=FUSE)
        power = builder.bitcast(builder.shl(biased, _INT_BLOCK([23] * LANES)), BLOCK)
        return builder.fdiv(constant(1), builder.fadd(builder.fmul(series, power, flags=FUSE), constant(1), flags=FUSE))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, [one_block(builder, x) for x in _blocks(builder, arguments[0])])

    return row(row), generate
