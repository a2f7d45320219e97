"""The fused CBOW update: forward pass, gradient and SGD step for one example at a time, on whole rows in registers.

The first half teaches numba a `Row` of SIMD registers, and the second is the update. They share a file because numba's
disk cache would miss an edit to code in another. LLVM splits each 16-float block to suit the CPU it compiles for.

Shapes: V words, W the width padded to blocks of 16, S stages.
"""

import itertools
import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from curriculum.models.draws import Examples

_LANES = 16
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_BLOCK, _INT_BLOCK = ir.VectorType(_FLOAT, _LANES), ir.VectorType(_INT, _LANES)
_FUSE = ("contract",)  # allows multiply-add, but no reordering
_SLOT = np.uint32(1023)  # a mask
_AHEAD = 3  # examples between asking memory for a row and using it


class Row(types.Type):
    """`blocks` × 16 floats, passed by value."""

    def __init__(self, blocks: int) -> None:
        self.blocks = blocks
        super().__init__(f"Row({blocks})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.ArrayType(_BLOCK, row.blocks))


def _blocks(builder: Any, row: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, row)


def _splat(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(_BLOCK(ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(single, single, _INT_BLOCK([0] * _LANES))


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, blocks: int) -> list[Any]:
    """The blocks of `matrix[index]`, which are a signature's first two arguments."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.uint64)
    first = builder.gep(builder.bitcast(data, _BLOCK.as_pointer()), [builder.mul(index, index.type(blocks))])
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


@intrinsic(prefer_literal=True)
def prefetch(_: Any, matrix: Any, index: Any, blocks: Any, level: Any) -> Any:
    """Starts moving a row into the cache of this level."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for address in _addresses(context, builder, signature, arguments, blocks.literal_value):
            builder.call(
                function, [builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(4 - level.literal_value), _INT(1)]
            )

    return types.void(matrix, index, blocks, level), generate


@intrinsic(prefer_literal=True)
def zeros(_: Any, blocks: Any) -> Any:
    row = Row(blocks.literal_value)
    return row(blocks), lambda context, *_: context.get_value_type(row)(None)


@intrinsic
def _add(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(*(_blocks(builder, row) for row in arguments), strict=True)
        return cgutils.pack_array(builder, [builder.fadd(a, b, flags=_FUSE) for a, b in pairs])

    return left(left, right), generate


@intrinsic
def _multiply(_: Any, left: Any, right: Any) -> Any:
    """A row times a row or a number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(right, Row):
            factors = _blocks(builder, arguments[1])
        else:
            factors = [_splat(builder, context.cast(builder, arguments[1], right, types.float32))] * left.blocks
        pairs = zip(_blocks(builder, arguments[0]), factors, strict=True)
        return cgutils.pack_array(builder, [builder.fmul(a, b, flags=_FUSE) for a, b in pairs])

    return left(left, right), generate


@overload(operator.add, inline="always")
def _row_plus(left, right):  # type: ignore[no-untyped-def]  # numba wants the same annotations as on the lambda
    return (lambda left, right: _add(left, right)) if isinstance(left, Row) else None


@overload(operator.mul, inline="always")
def _row_times(left, right):  # type: ignore[no-untyped-def]
    return (lambda left, right: _multiply(left, right)) if isinstance(left, Row) else None


@intrinsic
def fold(_: Any, row: Any) -> Any:
    """The sum of a row's blocks, as a row of one block."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value, *rest = _blocks(builder, arguments[0])
        for block in rest:
            value = builder.fadd(block, value, flags=_FUSE)
        return cgutils.pack_array(builder, [value])

    return Row(1)(row), generate


@intrinsic
def totals(_: Any, row: Any) -> Any:
    """Lane i is the sum of block i. Blocks are halved in pairs, which takes a third of the work of one at a time."""

    def halved(builder: Any, left: Any, right: Any, half: int) -> Any:
        lanes = [lane for lane in range(2 * _LANES) if lane // half % 2 == 0]
        low, high = (builder.shuffle_vector(left, right, _INT_BLOCK([n + at for n in lanes])) for at in (0, half))
        return builder.fadd(low, high)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blocks = _blocks(builder, arguments[0])
        for half in (8, 4, 2, 1):
            pairs = itertools.zip_longest(blocks[::2], blocks[1::2], fillvalue=_BLOCK(None))
            blocks = [halved(builder, left, right, half) for left, right in pairs]
        return cgutils.pack_array(builder, blocks)

    return Row(-(-row.blocks // _LANES))(row), generate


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
        return _BLOCK([float(np.float32(value))] * _LANES)

    def one_block(builder: Any, x: Any) -> Any:
        t = _clamp(builder, builder.fmul(x, constant(-math.log2(math.e))), constant(-30), constant(30))
        biased = builder.fptosi(builder.fadd(t, constant(127.5)), _INT_BLOCK)
        rest = builder.fsub(t, builder.fsub(builder.sitofp(biased, _BLOCK), constant(127)))
        series = constant(math.log(2) ** 6 / math.factorial(6))
        for n in reversed(range(6)):
            term = constant(math.log(2) ** n / math.factorial(n))
            series = builder.fadd(builder.fmul(series, rest, flags=_FUSE), term, flags=_FUSE)
        power = builder.bitcast(builder.shl(biased, _INT_BLOCK([23] * _LANES)), _BLOCK)
        return builder.fdiv(
            constant(1), builder.fadd(builder.fmul(series, power, flags=_FUSE), constant(1), flags=_FUSE)
        )

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, [one_block(builder, x) for x in _blocks(builder, arguments[0])])

    return row(row), generate


Matrix = NDArray[np.float32]
Update = Callable[[Matrix, Matrix, Matrix, Matrix, Matrix, Examples, int], None]


@njit(inline="always")
def fetch(matrix: Matrix, lines: NDArray[np.uint64], turn: int, share: int) -> None:
    """Asks for one turn's share of some cache lines. Asking for whole rows at once stalls the arithmetic."""
    for line in range(share):
        prefetch(matrix, lines[np.uint64(turn * share + line)], 1, 2)


@njit(inline="always")
def _is_last(ids: NDArray[np.uint32], place: int, stop: int, skipped: int) -> bool:
    last = True
    for later in range(np.int64(place) + 1, np.int64(stop)):
        last &= (ids[later] != ids[place]) | (later == np.int64(skipped))
    return last


@cache
def compile_update(width: int, negatives: int, new: int, shrink_inputs: bool, shrink_outputs: bool) -> Update:
    """The update for one padded width and number of negatives. Fixing them lets the loops unroll.

    The first `new` negatives of an example are not expected to be in the cache. That affects speed alone.
    """
    blocks, scored = width // _LANES, negatives + 1
    score_blocks = -(-scored // _LANES)
    share = -(-(new + 1) * blocks // (3 * scored))  # cache lines to ask for in each turn of the three loops over rows

    def update(
        inputs: Matrix, outputs: Matrix, in_rates: Matrix, out_rates: Matrix, l1: Matrix, examples: Examples, count: int
    ) -> None:
        """Trains `inputs` and `outputs` [V, W] in place on `count` examples. Rates are [S, W]; `l1` is [1, W]."""
        words, starts, stops, noise, stages, rates, weights = examples
        scores, labels = np.zeros((2, score_blocks * _LANES), dtype=np.float32)
        labels[0] = 1
        products = np.zeros((scored + 1) * _LANES, dtype=np.float32)
        products = products[-(np.int64(products.ctypes.data) // 4) % _LANES :]  # aligned
        ids, wanted = np.zeros(scored, dtype=np.uint32), np.zeros(3 * scored * share, dtype=np.uint64)
        latest = np.zeros(_SLOT + 1, dtype=np.uint32)  # by a word's low bits: spares most searches for its repeats
        for e in range(np.uint64(count)):
            ahead = e + np.uint64(_AHEAD)
            start, stop, target = np.uint64(starts[e]), np.uint64(stops[e]), words[e]
            prefetch(inputs, words[e + np.uint64(7)], blocks, 1)
            hidden = zeros(blocks)
            for c in range(start, stop - np.uint64(1)):
                hidden = hidden + load(inputs, words[c + np.uint64(c >= e)], blocks)
            hidden = hidden * (np.float32(1) / np.float32(stop - start - np.uint64(1)))

            for k in range(new + 1):
                first = np.uint64(noise[ahead, k - 1] if k else words[ahead]) * np.uint64(blocks)
                for block in range(blocks):
                    wanted[k * blocks + block] = first + np.uint64(block)
            ids[0] = target
            for k in range(negatives):
                ids[k + 1] = noise[e, k]
            for k in range(scored):
                store(products, k, fold(hidden * load(outputs, ids[k], blocks)))
                fetch(outputs, wanted, k, share)
            predicted = sigmoid(totals(load(products, 0, scored)))
            store(scores, 0, (load(labels, 0, score_blocks) + predicted * -1.0) * (rates[e] * weights[e]))

            # All errors come from the rows as they were before the example, as with autograd.
            error = zeros(blocks)
            for k in range(scored):
                fetch(outputs, wanted, scored + k, share)
                if k and ids[k] == target:
                    scores[k] = 0
                error = error + load(outputs, ids[k], blocks) * scores[k]
            hidden = hidden * load(out_rates, stages[e], blocks)
            # A row that occurs twice shrinks once, after both updates.
            threshold = load(l1, 0, blocks) * rates[e]
            if shrink_outputs:
                for k in range(scored):
                    latest[ids[k] & _SLOT] = k
            for k in range(scored):
                row = load(outputs, ids[k], blocks) + hidden * scores[k]
                if shrink_outputs and (latest[ids[k] & _SLOT] == k or _is_last(ids, k, scored, -1)):
                    row = soft_threshold(row, threshold)
                store(outputs, ids[k], row)
                fetch(outputs, wanted, 2 * scored + k, share)
            error = error * load(in_rates, stages[e], blocks)
            if shrink_inputs:
                for c in range(start, stop - np.uint64(1)):
                    place = c + np.uint64(c >= e)
                    latest[words[place] & _SLOT] = place
            for c in range(start, stop - np.uint64(1)):
                place = c + np.uint64(c >= e)
                word = words[place]
                row = load(inputs, word, blocks) + error
                if shrink_inputs and (latest[word & _SLOT] == place or _is_last(words, place, stop, e)):
                    row = soft_threshold(row, threshold)
                store(inputs, word, row)

    # Variants under one name would share a cache index, which two compiling processes can corrupt.
    update.__qualname__ = f"update_{width}_{negatives}_{new}_{shrink_inputs:d}{shrink_outputs:d}"
    compiled: Update = njit(cache=True, error_model="numpy", nogil=True)(update)
    return compiled
