"""The update of kernels/negative_sampling.py, on a GPU.

Each program takes a run of examples in turn, as a CPU thread does. Programs add to the tables atomically, so
no update is lost. An example is three small matrix products, in TF32 where the GPU has it. The tables
stay in float32.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

MOST_SLOTS = 64  # inputs, or targets, of one example; more would not fit in a program's registers
WARPS = 4
LANES = 256  # values of a row at a time


def update(
    inputs: Tensor,
    outputs: Tensor,
    sources: Tensor,
    targets: Tensor,
    rate: float,
    average: bool,
    programs: int,
) -> Tensor:
    """Train on the examples, `programs` of them at a time, and return their summed loss."""
    width, slots = inputs.shape[1], (sources.shape[1], targets.shape[1])
    blocks = [max(16, triton.next_power_of_2(size)) for size in slots]
    lanes = max(16, min(triton.next_power_of_2(width), 16 * LANES // max(blocks)))
    losses = torch.empty(programs, device=inputs.device)
    # Triton 3.2 fails to compile a product in TF32 for a GPU that lacks it, where later ones take float32.
    lacks_tf32 = inputs.is_cuda and torch.cuda.get_device_capability(inputs.device) < (8, 0)
    examples = sources.contiguous(), targets.contiguous(), len(sources)
    _update[(programs,)](
        inputs,
        outputs,
        *examples,
        losses,
        rate,
        average,
        width,
        *slots,
        *blocks,
        lanes,
        "ieee" if lacks_tf32 else "tf32",
        num_warps=WARPS,
        num_stages=1,
    )
    return losses.sum()


@triton.jit(do_not_specialize=["count"])
def _update(
    inputs: tl.tensor,
    outputs: tl.tensor,
    sources: tl.tensor,
    targets: tl.tensor,
    count: tl.int32,
    losses: tl.tensor,
    rate: tl.float32,
    AVERAGE: tl.constexpr,
    WIDTH: tl.constexpr,
    SOURCES: tl.constexpr,
    TARGETS: tl.constexpr,
    SOURCE_BLOCK: tl.constexpr,
    TARGET_BLOCK: tl.constexpr,
    LANES: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    i, j, lanes = tl.arange(0, SOURCE_BLOCK), tl.arange(0, TARGET_BLOCK), tl.arange(0, LANES)[None, :]
    share = tl.cdiv(count, tl.num_programs(0)).to(tl.int64)
    example = tl.program_id(0) * share
    stop = tl.minimum(example + share, count)
    loss = tl.zeros((SOURCE_BLOCK, TARGET_BLOCK), tl.float32)
    while example < stop:
        rows = tl.load(sources + example * SOURCES + i, i < SOURCES, -1).to(tl.int64)[:, None]
        columns = tl.load(targets + example * TARGETS + j, j < TARGETS, -1).to(tl.int64)
        signs = tl.where((rows >= 0) & (columns >= 0)[None, :], tl.where(j == 0, -1.0, 1.0)[None, :], 0.0)
        columns = columns[:, None]
        xs, ys = inputs + rows * WIDTH + lanes, outputs + columns * WIDTH + lanes

        # ".cg" passes over the multiprocessor's private cache, which does not see the others' updates.
        scores = tl.zeros((SOURCE_BLOCK, TARGET_BLOCK), tl.float32)
        for start in range(0, WIDTH, LANES):
            inside = start + lanes < WIDTH
            x = tl.load(xs + start, (rows >= 0) & inside, 0.0, cache_modifier=".cg")
            y = tl.load(ys + start, (columns >= 0) & inside, 0.0, cache_modifier=".cg")
            scores = tl.dot(x, tl.trans(y), scores, input_precision=PRECISION)
        weight = 1.0
        if AVERAGE:
            weight = 1.0 / tl.sum((rows >= 0).to(tl.float32))
            scores = weight * tl.sum(scores, 0, keep_dims=True)
        errors = signs * scores
        steps = -rate * signs * tl.sigmoid(errors)
        loss += weight * tl.abs(signs) * (tl.maximum(errors, 0.0) + tl.log(1 + tl.exp(-tl.abs(errors))))

        for start in range(0, WIDTH, LANES):
            inside = start + lanes < WIDTH
            x = tl.load(xs + start, (rows >= 0) & inside, 0.0, cache_modifier=".cg")
            y = tl.load(ys + start, (columns >= 0) & inside, 0.0, cache_modifier=".cg")
            x_change = tl.dot(steps, y, input_precision=PRECISION)
            y_change = tl.dot(tl.trans(weight * steps), x, input_precision=PRECISION)
            tl.atomic_add(xs + start, x_change, (rows >= 0) & inside, sem="relaxed")
            tl.atomic_add(ys + start, y_change, (columns >= 0) & inside, sem="relaxed")
        example += 1
        tl.debug_barrier()  # the next example starts from this one's result
    tl.store(losses + tl.program_id(0), tl.sum(loss))
