"""CBOW as one Triton kernel: it draws subsampling, windows and negatives, and applies their updates.

A program trains one segment of a paragraph, a group of neighbouring examples at a time. The group shares its negatives.
Its rows stay in registers while its examples are trained in turn, and their changes are then added to memory.

Shapes: V words, D dimensions, S stages, P programs, B tokens that a program looks at, R rows that it holds.
"""

import triton
import triton.language as tl
from triton.language import tensor as Tensor

FIELDS = tl.constexpr(4)  # of a segment, and of a kept token


@triton.jit
def _below(bits: Tensor, bound: Tensor) -> Tensor:
    return (bits.to(tl.uint32).to(tl.int64) * bound) >> 32


@triton.jit
def _from_alias(table: Tensor, size: Tensor, bits: Tensor, coin: Tensor) -> Tensor:
    """A draw from a table of `draws.alias_table`."""
    slot = _below(bits, size)
    entry = tl.load(table + slot)
    return tl.where(coin.to(tl.uint32) < entry.to(tl.uint32), slot, entry >> 32).to(tl.int32)


@triton.jit
def _gather(matrix: Tensor, stride: Tensor, ids: Tensor, dims: Tensor, dim: Tensor) -> tuple[Tensor, ...]:
    """The places [R, D] of some rows, which of them exist, and their values. An id of -1 is no row."""
    places = matrix + ids.to(tl.int64)[:, None] * stride + dims[None, :]
    there = (ids >= 0)[:, None] & (dims < dim)[None, :]
    return places, there, tl.load(places, there, 0.0, cache_modifier=".cg")


@triton.jit
def _by_word(ids: Tensor, amounts: Tensor) -> Tensor:
    """For each row, the sum over the rows of its word [R, 1]. Copies of a word take the same steps, and stay equal."""
    return tl.sum(tl.where(ids[:, None] == ids[None, :], amounts[None, :], 0.0), 1)[:, None]


@triton.jit
def _shrunk(rows: Tensor, threshold: Tensor) -> Tensor:
    return rows - tl.minimum(tl.maximum(rows, -threshold), threshold)


@triton.jit
def _scatter(places: Tensor, there: Tensor, ids: Tensor, change: Tensor, gains: Tensor) -> None:
    share = tl.load(gains + ids, ids >= 0, 0.0)[:, None] / _by_word(ids, tl.full(ids.shape, 1.0, tl.float32))
    tl.atomic_add(places, change * share, there, sem="relaxed")


@triton.jit(do_not_specialize=["seed", "total"])
def train_segments(
    inputs: Tensor,  # [V, D]
    outputs: Tensor,  # [V, D]
    stride: Tensor,
    dim: Tensor,
    in_gains: Tensor,  # [V]: the share of a group's change that a row takes
    out_gains: Tensor,  # [V]
    rates: Tensor,  # [S, D]
    l1: Tensor,  # [D]
    stage_odds: Tensor,  # alias table [S]
    stages: Tensor,
    tokens: Tensor,
    offsets: Tensor,
    weights: Tensor,
    lexicon: Tensor,  # as in `draws.Sampler`
    noise: Tensor,  # alias table [V]
    words: Tensor,
    segments: Tensor,  # [P, 4]: the paragraph, the tokens read before it, and the segment's start in it and size
    kept: Tensor,  # [P, 4, B]: room for each kept token's word, radius, stage and place in its paragraph
    drawn: Tensor,  # [P, B, OUT_ROWS]: with RECORD, the output rows of the group that starts at each kept token
    seed: Tensor,
    rate: Tensor,
    lr_decay: Tensor,
    total: Tensor,
    WINDOW: tl.constexpr,
    NEGATIVES: tl.constexpr,
    GROUP: tl.constexpr,
    MARGIN: tl.constexpr,  # tokens on either side of a segment in which its context is looked for
    BLOCK: tl.constexpr,
    WIDTH: tl.constexpr,
    IN_ROWS: tl.constexpr,
    OUT_ROWS: tl.constexpr,
    DRAWN_STAGES: tl.constexpr,
    SHRINK: tl.constexpr,
    SCHEDULED_OUTPUTS: tl.constexpr,
    RECORD: tl.constexpr,
) -> None:
    program = tl.program_id(0)
    segment, kept = segments + program * FIELDS, kept + program * FIELDS * BLOCK
    paragraph, read, start, size = tl.load(segment), tl.load(segment + 1), tl.load(segment + 2), tl.load(segment + 3)
    offset, weight = tl.load(offsets + paragraph), tl.load(weights + paragraph)

    # Draws depend on a token's place in the plan alone, so neighbouring segments agree on which tokens are kept.
    place = start - MARGIN + tl.arange(0, BLOCK)
    inside = (place >= 0) & (offset + place < tl.load(offsets + paragraph + 1))
    entry = tl.load(lexicon + tl.load(tokens + offset + place, inside, 0))
    coin, reach, stage_bits, stage_coin = tl.randint4x(seed, read + place)
    keep = inside & (coin.to(tl.uint32) <= entry.to(tl.uint32))
    if DRAWN_STAGES:
        stage = _from_alias(stage_odds, stages, stage_bits, stage_coin)
    else:
        stage = ((read + place) * stages // total).to(tl.int32)
    slot = kept + tl.cumsum(keep.to(tl.int32), 0) - 1
    tl.store(slot, (entry >> 32).to(tl.int32), keep)
    tl.store(slot + BLOCK, _below(reach, WINDOW).to(tl.int32) + 1, keep)
    tl.store(slot + 2 * BLOCK, stage, keep)
    tl.store(slot + 3 * BLOCK, place.to(tl.int32), keep)
    count, first = tl.sum(keep.to(tl.int32)), tl.sum((keep & (place < start)).to(tl.int32))
    stop = tl.where(count > 1, tl.sum((keep & (place < start + size)).to(tl.int32)), 0)  # a lone word has no context
    tl.debug_barrier()

    dims, ins, outs = tl.arange(0, WIDTH), tl.arange(0, IN_ROWS), tl.arange(0, OUT_ROWS)
    is_noise, group = (outs >= GROUP) & (outs < GROUP + NEGATIVES), first
    while group < stop:
        near = group - WINDOW + ins
        in_ids = tl.load(kept + near, (near >= 0) & (near < count) & (ins < GROUP + 2 * WINDOW), -1)
        bits, flip, _, _ = tl.randint4x(seed + 1, (read + tl.load(kept + 3 * BLOCK + group)) * OUT_ROWS + outs)
        targets = tl.load(kept + group + outs, (outs < GROUP) & (group + outs < stop), -1)
        out_ids = tl.where(is_noise, _from_alias(noise, words, bits, flip), targets)
        if RECORD:
            tl.store(drawn + (program * BLOCK + group) * OUT_ROWS + outs, out_ids)
        in_places, in_there, in_before = _gather(inputs, stride, in_ids, dims, dim)
        out_places, out_there, out_before = _gather(outputs, stride, out_ids, dims, dim)
        in_rows, out_rows, example = in_before, out_before, group
        while example < tl.minimum(group + GROUP, stop):
            token, own = kept + example, outs == example - group
            step = rate * (1 - lr_decay * ((read + tl.load(token + 3 * BLOCK)).to(tl.float32) / total.to(tl.float32)))
            by_dim = tl.load(rates + tl.load(token + 2 * BLOCK) * dim + dims, dims < dim, 0.0)[None, :]
            within = (in_ids >= 0) & (near != example) & (tl.abs(near - example) <= tl.load(token + BLOCK))
            context = within.to(tl.float32)
            hidden = (tl.sum(in_rows * context[:, None], 0) / tl.sum(context))[None, :]
            miss = own.to(tl.float32) - tl.sigmoid(tl.sum(out_rows * hidden, 1))
            scores = tl.where(own | (is_noise & (out_ids != tl.load(token))), miss * step * weight, 0.0)
            error = tl.sum(out_rows * scores[:, None], 0)[None, :]
            if SCHEDULED_OUTPUTS:
                hidden *= by_dim
            uses = _by_word(in_ids, context)
            out_rows += _by_word(out_ids, scores) * hidden
            in_rows += uses * error * by_dim
            if SHRINK:
                threshold = tl.load(l1 + dims, dims < dim, 0.0)[None, :] * step
                in_rows = _shrunk(in_rows, tl.where(uses > 0, threshold, 0.0))
                if SCHEDULED_OUTPUTS:
                    touched = _by_word(out_ids, (own | is_noise).to(tl.float32)) > 0
                    out_rows = _shrunk(out_rows, tl.where(touched, threshold, 0.0))
            example += 1
        _scatter(in_places, in_there, in_ids, in_rows - in_before, in_gains)
        _scatter(out_places, out_there, out_ids, out_rows - out_before, out_gains)
        tl.debug_barrier()  # the next group reads rows that other threads have just changed
        group += GROUP
