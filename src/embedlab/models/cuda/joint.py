"""The update of kernels/joint.py, on a GPU: each program takes a run of examples, and adds atomically."""

import torch
import triton
import triton.language as tl
from torch import Tensor

MOST_DIM = 4096  # a program holds three whole vectors in its registers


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
    width, most = inputs.shape[1], ngrams.shape[1]
    lanes = triton.next_power_of_2(width)
    losses = torch.empty(programs, device=inputs.device)
    examples = words.contiguous(), targets.contiguous(), weights, len(words)
    sizes = width, most, triton.next_power_of_2(most), targets.shape[1], lanes
    _update[(programs,)](
        inputs, outputs, ngrams, shares, *examples, losses, rate, *sizes, num_warps=max(1, lanes // 512)
    )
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
    NGRAM_BLOCK: tl.constexpr,
    TARGETS: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    lanes, slots = tl.arange(0, LANES), tl.arange(0, NGRAM_BLOCK)
    inside = lanes < WIDTH
    run = tl.cdiv(count, tl.num_programs(0)).to(tl.int64)
    example = tl.program_id(0) * run
    stop = tl.minimum(example + run, count)
    loss = 0.0
    while example < stop:
        word = tl.load(words + example).to(tl.int64)
        own, rows = inputs + word * WIDTH + lanes, ngrams + word * NGRAMS
        size = tl.sum((tl.load(rows + slots, slots < NGRAMS, -1) >= 0).to(tl.int32))
        x = tl.zeros((LANES,), tl.float32)
        slot = 0
        while slot < size:
            row = tl.load(rows + slot).to(tl.int64)
            x += tl.load(inputs + row * WIDTH + lanes, inside, 0.0, cache_modifier=".cg")
            slot += 1
        x = x / tl.maximum(size, 1) + tl.load(own, inside, 0.0, cache_modifier=".cg")

        change = tl.zeros((LANES,), tl.float32)
        for column in range(TARGETS):
            target = tl.load(targets + example * TARGETS + column).to(tl.int64)
            weight = tl.where(target >= 0, tl.load(weights + column), 0.0)
            ys = outputs + target * WIDTH + lanes
            there = lanes < tl.where(target >= 0, WIDTH, 0)
            y = tl.load(ys, there, 0.0, cache_modifier=".cg")
            error = tl.where(weight < 0, -1.0, 1.0) * tl.sum(x * y)
            step = -rate * weight * tl.sigmoid(error)
            loss += tl.abs(weight) * (tl.maximum(error, 0.0) + tl.log(1 + tl.exp(-tl.abs(error))))
            change += step * y
            tl.atomic_add(ys, step * x, there, sem="relaxed")

        share = tl.where(size > 0, tl.load(shares + word), 0.0)
        slot = 0
        tl.atomic_add(own, (1 - share) * change, inside, sem="relaxed")
        while slot < size:
            row = tl.load(rows + slot).to(tl.int64)
            tl.atomic_add(inputs + row * WIDTH + lanes, share * change, inside, sem="relaxed")
            slot += 1
        example += 1
        tl.debug_barrier()  # the next example starts from this one's result
    tl.store(losses + tl.program_id(0), loss)
