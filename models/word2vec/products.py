"""The three small matrix products that a word2vec update is made of, as LLVM code that keeps its sums in registers.

Each joins the B vectors of a block of examples with N rows of a large matrix, which `ids` names. Meanwhile `mix` and
`spread` each ask memory for half of the N rows in `coming`, a little at a time, since asking for whole rows at once
stalls the arithmetic.

Shapes: B examples, N rows, W the width, padded to columns of 16 floats. `block` is any tuple of length B, which makes B
known to the compiler.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from curriculum.models.simd import BLOCK, FUSE, LANES, lane_totals, request_line, splat

_INDEX = ir.IntType(64)


class _Writer:
    """Writes the code of one product, whose arguments are (block, vectors, matrix, ids, weights, count, ...)."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vectors, matrix, ids, weights, *coming = (
            context.make_array(kind)(context, builder, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
            if isinstance(kind, types.Array)
        )
        self.builder = builder
        self.size = len(signature.args[0])
        self.count = context.cast(builder, arguments[5], signature.args[5], types.int64)
        self.columns = builder.udiv(builder.extract_value(matrix.shape, 1), _INDEX(LANES))
        self.ids, self.weights = ids.data, weights.data
        self._coming = coming[0].data if coming else None
        self._vectors = builder.bitcast(vectors.data, BLOCK.as_pointer())
        self._matrix = builder.bitcast(matrix.data, BLOCK.as_pointer())
        # How many sums of 16 floats fit in the registers, beside their terms.
        sums = 16 if "+avx512f" in context.codegen().magic_tuple()[2] else 4
        self.tile = min(sums // self.size, 8)

    def vector(self, example: int, column: Any) -> Any:
        return self.builder.gep(
            self._vectors, [self.builder.add(self.builder.mul(self.columns, _INDEX(example)), column)]
        )

    def row(self, ids: Any, place: Any) -> Any:
        word = self.builder.zext(self.builder.load(self.builder.gep(ids, [place])), _INDEX)
        return self.builder.gep(self._matrix, [self.builder.mul(word, self.columns)])

    def weight(self, place: Any, example: int) -> Any:
        index = self.builder.add(self.builder.mul(place, _INDEX(self.size)), _INDEX(example))
        return splat(self.builder, self.builder.load(self.builder.gep(self.weights, [index])))

    def load(self, address: Any) -> Any:
        return self.builder.load(address, align=4)

    def multiply_add(self, total: Any, left: Any, right: Any) -> Any:
        return self.builder.fadd(total, self.builder.fmul(left, right, flags=FUSE), flags=FUSE)

    def zeros(self, count: int) -> list[Any]:
        return [cgutils.alloca_once_value(self.builder, BLOCK(None)) for _ in range(count)]

    def add_product(self, total: Any, left: Any, right: Any) -> None:
        self.builder.store(self.multiply_add(self.builder.load(total), left, right), total)

    def fetch(self, place: Any, columns: Sequence[Any]) -> None:
        """Asks memory for some columns of a coming row."""
        row = self.row(self._coming, place)
        for column in columns:
            request_line(self.builder, self.builder.gep(row, [column]))

    def in_tiles(self, total: Any, write: Callable[[Sequence[Any]], None]) -> None:
        """Covers the places up to `total` with runs of `tile`, and one shorter run. Each length gets its own code."""
        builder, tile = self.builder, self.tile
        whole, rest = builder.udiv(total, _INDEX(tile)), builder.urem(total, _INDEX(tile))

        def run(number: Any, length: int) -> list[Any]:
            return [builder.add(builder.mul(number, _INDEX(tile)), _INDEX(step)) for step in range(length)]

        with cgutils.for_range(builder, whole) as loop:
            write(run(loop.index, tile))
        for length in range(1, tile):
            with builder.if_then(builder.icmp_unsigned("==", rest, _INDEX(length))):
                write(run(whole, length))


@intrinsic
def mix(_: Any, block: Any, vectors: Any, matrix: Any, ids: Any, weights: Any, count: Any, coming: Any) -> Any:
    """`vectors` [B, W] = `weights` [N, B] transposed, times `matrix[ids]` [N, W]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Writer(context, builder, signature, arguments)

        def write(columns: Sequence[Any]) -> None:
            sums = [code.zeros(len(columns)) for _ in range(code.size)]
            with cgutils.for_range(builder, code.count) as loop:
                place = loop.index
                code.fetch(place, columns[: (len(columns) + 1) // 2])
                row = code.row(code.ids, place)
                values = [code.load(builder.gep(row, [column])) for column in columns]
                for example, totals in enumerate(sums):
                    weight = code.weight(place, example)
                    for total, value in zip(totals, values, strict=True):
                        code.add_product(total, weight, value)
            for example, totals in enumerate(sums):
                for total, column in zip(totals, columns, strict=True):
                    builder.store(builder.load(total), code.vector(example, column), align=4)

        code.in_tiles(code.columns, write)

    return types.void(block, vectors, matrix, ids, weights, count, coming), generate


@intrinsic
def spread(_: Any, block: Any, vectors: Any, matrix: Any, ids: Any, weights: Any, count: Any, coming: Any) -> Any:
    """Adds `weights` [N, B] times `vectors` [B, W] to `matrix[ids]`. A row that is named twice takes both changes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Writer(context, builder, signature, arguments)

        def write(columns: Sequence[Any]) -> None:
            held = [[code.load(code.vector(example, column)) for column in columns] for example in range(code.size)]
            with cgutils.for_range(builder, code.count) as loop:
                place = loop.index
                code.fetch(place, columns[(len(columns) + 1) // 2 :])
                row = code.row(code.ids, place)
                addresses = [builder.gep(row, [column]) for column in columns]
                values = [code.load(address) for address in addresses]
                for example, vector in enumerate(held):
                    weight = code.weight(place, example)
                    values = [
                        code.multiply_add(value, weight, part) for value, part in zip(values, vector, strict=True)
                    ]
                for value, address in zip(values, addresses, strict=True):
                    builder.store(value, address, align=4)

        code.in_tiles(code.columns, write)

    return types.void(block, vectors, matrix, ids, weights, count, coming), generate


@intrinsic
def dots(_: Any, block: Any, vectors: Any, matrix: Any, ids: Any, scores: Any, count: Any) -> Any:
    """`scores` [N, B] = `matrix[ids]` [N, W] times `vectors` [B, W] transposed. It may write 16 floats past those."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Writer(context, builder, signature, arguments)

        def write(places: Sequence[Any]) -> None:
            rows = [code.row(code.ids, place) for place in places]
            sums = [code.zeros(code.size) for _ in places]
            with cgutils.for_range(builder, code.columns) as loop:
                column = loop.index
                parts = [code.load(code.vector(example, column)) for example in range(code.size)]
                for row, totals in zip(rows, sums, strict=True):
                    value = code.load(builder.gep(row, [column]))
                    for total, part in zip(totals, parts, strict=True):
                        code.add_product(total, value, part)
            first = builder.gep(code.weights, [builder.mul(places[0], _INDEX(code.size))])
            found = lane_totals(builder, [builder.load(total) for totals in sums for total in totals])
            builder.store(found, builder.bitcast(first, BLOCK.as_pointer()), align=4)

        code.in_tiles(code.count, write)

    return types.void(block, vectors, matrix, ids, scores, count), generate
