"""The update of kernels/joint.py, on a GPU: each program takes a run of examples, and adds atomically.

It takes an example's rows a tile at a time, so that one row does not wait for the last.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

MOST_DIM = 4096  # a program holds a tile and two whole vectors in its registers

_TILE = 4096  # floats


def update(
    inputs: Tensor,
    outputs: Tensor,
    ngrams: Tensor,
    shares: Tensor,
    words: Tensor,
    targets: Tensor,
    weights: Tensor,
    rate: float,
    programs: int,
) -> Tensor:
    """Train on the examples, `programs` of them at a time, and return their summed loss."""
    width = inputs.shape[1]
    lanes = triton.next_power_of_2(width)
    rows = min(16, _TILE // lanes)
    losses = torch.empty(programs, device=inputs.device)
    examples = words.contiguous(), targets.contiguous(), weights, len(words)
    sizes = width, ngrams.shape[1], targets.shape[1], rows, lanes
    warps = max(1, rows * lanes // 1024)
    _update[(programs,)](inputs, outputs, ngrams, shares, *examples, losses, rate, *sizes, num_warps=warps)
    return losses.sum()


@triton.jit(do_not_specialize=["count"])
def _update(
    inputs: tl.tensor,
    outputs: tl.tensor,
    ngrams: tl.tensor,
    shares: tl.tensor,
    words: tl.tensor,
    targets: tl.tensor,
    weights: tl.tensor,
    count: tl.int32,
    losses: tl.tensor,
    rate: tl.float32,
    WIDTH: tl.constexpr,
    NGRAMS: tl.constexpr,
    TARGETS: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    lanes, slots = tl.arange(0, LANES), tl.arange(0, ROWS)
    inside = lanes < WIDTH
    run = tl.cdiv(count, tl.num_programs(0)).to(tl.int64)
    example = tl.program_id(0) * run
    stop = tl.minimum(example + run, count)
    loss = tl.zeros((ROWS,), tl.float32)
    while example < stop:
        word = tl.load(words + example).to(tl.int64)
        own, its_ngrams = inputs + word * WIDTH + lanes, ngrams + word * NGRAMS
        x = tl.zeros((LANES,), tl.float32)
        size, first = 0, 0
        while size == first:  # until a tile is not full
            rows = tl.load(its_ngrams + first + slots, first + slots < NGRAMS, -1).to(tl.int64)
            tile, there = inputs + rows[:, None] * WIDTH + lanes, (rows >= 0)[:, None] & inside
            x += tl.sum(tl.load(tile, there, 0.0, cache_modifier=".cg"), 0)
            size += tl.sum((rows >= 0).to(tl.int32))
            first += ROWS
        x = x / tl.maximum(size, 1) + tl.load(own, inside, 0.0, cache_modifier=".cg")

        change = tl.zeros((LANES,), tl.float32)
        for column in range(0, TARGETS, ROWS):
            columns = column + slots
            rows = tl.load(targets + example * TARGETS + columns, columns < TARGETS, -1).to(tl.int64)
            tile, there = outputs + rows[:, None] * WIDTH + lanes, (rows >= 0)[:, None] & inside
            weight = tl.load(weights + columns, rows >= 0, 0.0)
            y = tl.load(tile, there, 0.0, cache_modifier=".cg")
            error = tl.where(weight < 0, -1.0, 1.0) * tl.sum(x * y, 1)
            step = -rate * weight * tl.sigmoid(error)
            loss += tl.abs(weight) * (tl.maximum(error, 0.0) + tl.log(1 + tl.exp(-tl.abs(error))))
            change += tl.sum(step[:, None] * y, 0)
            tl.atomic_add(tile, step[:, None] * x, there, sem="relaxed")

        share = tl.where(size > 0, tl.load(shares + word), 0.0)
        tl.atomic_add(own, (1 - share) * change, inside, sem="relaxed")
        first = 0
        while first < size:
            rows = tl.load(its_ngrams + first + slots, first + slots < NGRAMS, -1).to(tl.int64)
            tile, there = inputs + rows[:, None] * WIDTH + lanes, (rows >= 0)[:, None] & inside
            tl.atomic_add(tile, tl.where(there, share * change, 0.0), there, sem="relaxed")
            first += ROWS
        example += 1
        tl.debug_barrier()  # the next example starts from this one's result
    tl.store(losses + tl.program_id(0), tl.sum(loss))
