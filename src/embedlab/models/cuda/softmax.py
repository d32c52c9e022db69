"""Cross-entropy over wide bfloat16 logits, in float32, without a float32 copy of them in memory."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

MOST_CLASSES = 1 << 16  # a program holds a whole row


class MeanCrossEntropy(torch.autograd.Function):
    """The mean cross-entropy. It overwrites the logits with their gradient, and so must not be scaled."""

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor) -> Tensor:
        rows, classes = logits.shape
        losses = torch.empty(rows, device=logits.device)
        lanes = triton.next_power_of_2(classes)
        warps = min(32, max(1, lanes // 1024))
        _to_gradient[(rows,)](logits, targets.contiguous(), losses, 1 / rows, classes, lanes, num_warps=warps)
        context.gradient = logits.detach()
        return losses.mean()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.gradient, None


@triton.jit
def _to_gradient(
    logits: tl.tensor,
    targets: tl.tensor,
    losses: tl.tensor,
    scale: tl.float32,
    CLASSES: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    row, lanes = tl.program_id(0).to(tl.int64), tl.arange(0, LANES)
    places = logits + row * CLASSES + lanes
    values = tl.load(places, lanes < CLASSES, -float("inf")).to(tl.float32)
    values -= tl.max(values)
    shares, right = tl.exp(values), lanes == tl.load(targets + row)
    total = tl.sum(shares)
    tl.store(losses + row, tl.log(total) - tl.sum(tl.where(right, values, 0.0)))
    tl.store(places, scale * (shares / total - right.to(tl.float32)), lanes < CLASSES)
