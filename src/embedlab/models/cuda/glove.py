"""The update of kernels/glove.py, on a GPU: each program takes a run of cells, and adds atomically."""

import math

import torch
import triton
import triton.language as tl
from torch import Tensor

from embedlab.models.kernels.glove import BIAS, BIAS_SQUARES, VECTOR_SQUARES

MOST_DIM = 4096  # a program holds two whole vectors in its registers


def update(
    words: Tensor,
    contexts: Tensor,
    cells: Tensor,
    rate: float,
    dim: int,
    programs: int,
    clip: float = math.inf,
) -> Tensor:
    """Train on the cells, given as rows of four int32s, and return their summed loss."""
    width, lanes = words.shape[1], triton.next_power_of_2(dim)
    places = width + BIAS, width + VECTOR_SQUARES, width + BIAS_SQUARES
    losses = torch.empty(programs, device=words.device)
    _update[(programs,)](
        words,
        contexts,
        cells,
        len(cells),
        losses,
        rate,
        min(clip, 1e30),  # a float32
        dim,
        width,
        *places,
        lanes,
        num_warps=max(1, lanes // 512),
    )
    return losses.sum()


@triton.jit(do_not_specialize=["count"])
def _update(
    words: tl.tensor,
    contexts: tl.tensor,
    cells: tl.tensor,
    count: tl.int32,
    losses: tl.tensor,
    rate: tl.float32,
    clip: tl.float32,
    DIM: tl.constexpr,
    WIDTH: tl.constexpr,
    B: tl.constexpr,
    V_SQUARES: tl.constexpr,
    B_SQUARES: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    lanes = tl.arange(0, LANES)
    inside = lanes < B  # with the padding, which stays zero, since whole vectors move faster
    share = tl.cdiv(count, tl.num_programs(0)).to(tl.int64)
    index = tl.program_id(0) * share
    stop = tl.minimum(index + share, count)
    loss = 0.0
    while index < stop:
        cell = cells + 4 * index
        word = words + tl.load(cell).to(tl.int64) * WIDTH
        context = contexts + tl.load(cell + 1).to(tl.int64) * WIDTH
        log_count = tl.load(cell + 2).to(tl.float32, bitcast=True)
        weight = tl.load(cell + 3).to(tl.float32, bitcast=True)
        w = tl.load(word + lanes, inside, 0.0, cache_modifier=".cg")
        c = tl.load(context + lanes, inside, 0.0, cache_modifier=".cg")
        w_bias, w_squares, w_bias_squares = _extras(word, B, V_SQUARES, B_SQUARES)
        c_bias, c_squares, c_bias_squares = _extras(context, B, V_SQUARES, B_SQUARES)
        miss = tl.sum(w * c) + w_bias + c_bias - log_count
        error = weight * miss
        loss += 0.5 * error * miss
        error = tl.minimum(tl.maximum(error, -clip), clip)
        tl.atomic_add(word + lanes, -rate * error * tl.rsqrt(w_squares) * c, inside, sem="relaxed")
        tl.atomic_add(context + lanes, -rate * error * tl.rsqrt(c_squares) * w, inside, sem="relaxed")
        scaled = rate * rate * error * error / DIM
        _advance(word, error, w_bias_squares, scaled * tl.sum(c * c), B, V_SQUARES, B_SQUARES)
        _advance(context, error, c_bias_squares, scaled * tl.sum(w * w), B, V_SQUARES, B_SQUARES)
        index += 1
        tl.debug_barrier()  # the next cell starts from this one's result
    tl.store(losses + tl.program_id(0), loss)


@triton.jit
def _extras(
    row: tl.tensor, B: tl.constexpr, V_SQUARES: tl.constexpr, B_SQUARES: tl.constexpr
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    return (
        tl.load(row + B, cache_modifier=".cg"),
        tl.load(row + V_SQUARES, cache_modifier=".cg"),
        tl.load(row + B_SQUARES, cache_modifier=".cg"),
    )


@triton.jit
def _advance(
    row: tl.tensor,
    error: tl.tensor,
    bias_squares: tl.tensor,
    step_square: tl.tensor,
    B: tl.constexpr,
    V_SQUARES: tl.constexpr,
    B_SQUARES: tl.constexpr,
) -> None:
    """Update the row's bias and both accumulators, which lie side by side, in one atomic addition."""
    at = B + tl.arange(0, 4)
    change = tl.where(at == B, -error * tl.rsqrt(bias_squares), 0.0)
    change = tl.where(at == V_SQUARES, step_square, tl.where(at == B_SQUARES, error * error, change))
    tl.atomic_add(row + at, change, sem="relaxed")
