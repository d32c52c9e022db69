"""Adam for tables of which a step touches few rows. Both classes make the update of torch's SparseAdam.

With g the sum of a row's gradients, and t the number of steps so far,

    m += (1 - b1) (g - m)    v += (1 - b2) (g^2 - v)
    row -= rate sqrt(1 - b2^t) / (1 - b1^t) m / (sqrt(v) + eps)
"""

import numpy as np
import torch
from numpy.typing import NDArray

from embedlab.native.jit import borrowing, prefetch

Floats = NDArray[np.float32]

_AHEAD = 2  # rows between the one that is prefetched and the one that is updated
_LINE = 16  # floats in a cache line


class RowAdam(torch.optim.SparseAdam):
    """SparseAdam on the CPU, as one pass of a kernel over the rows. A step takes no closure."""

    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            first, second = group["betas"]
            for table in group["params"]:
                state = self.state[table]
                if not state:
                    state.update(step=0, exp_avg=torch.zeros_like(table), exp_avg_sq=torch.zeros_like(table))
                state["step"] = step = int(state["step"]) + 1
                rate = group["lr"] * (1 - second**step) ** 0.5 / (1 - first**step)
                with np.errstate(over="ignore"):  # the loss will tell of a rate that is too high
                    factors = np.array([rate, 1 - first, 1 - second, group["eps"]], np.float32)
                gradient = table.grad.coalesce()
                _update_rows(
                    table.detach().numpy(),
                    state["exp_avg"].numpy(),
                    state["exp_avg_sq"].numpy(),
                    gradient.indices()[0].numpy(),
                    gradient.values().contiguous().numpy(),
                    factors,
                )


@borrowing
def _update_rows(
    table: Floats, means: Floats, squares: Floats, rows: NDArray[np.int64], gradients: Floats, factors: Floats
) -> None:
    rate, mean_share, square_share, eps = factors[0], factors[1], factors[2], factors[3]
    width = table.shape[1]
    for place in range(len(rows)):
        coming = rows[min(place + _AHEAD, len(rows) - 1)] * width
        for offset in range(coming, coming + width, _LINE):
            prefetch(table, offset)
            prefetch(means, offset)
            prefetch(squares, offset)
        row, gradient = rows[place], gradients[place]
        weights, mean, square = table[row], means[row], squares[row]
        for lane in range(width):
            mean[lane] += mean_share * (gradient[lane] - mean[lane])
            square[lane] += square_share * (gradient[lane] * gradient[lane] - square[lane])
        for lane in range(width):
            weights[lane] -= rate * mean[lane] / (np.sqrt(square[lane]) + eps)


class DeviceRowAdam(torch.optim.SparseAdam):
    """SparseAdam on any device, without ever waiting for it, so that a step can be part of a CUDA graph.

    A row that occurs several times is written as often, each time with the same values.
    """

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            first, second = group["betas"]
            for table in group["params"]:
                state = self.state[table]
                if not state:
                    for name in "exp_avg", "exp_avg_sq", "sums":
                        state[name] = torch.zeros_like(table)
                    state["step"] = table.new_zeros(())
                step = state["step"].add_(1)
                rate = group["lr"] * (1 - second**step).sqrt() / (1 - first**step)
                # The public `indices` and `values` need `coalesce`, which waits for the device.
                rows, values = table.grad._indices()[0], table.grad._values()
                gradients = state["sums"].index_add_(0, rows, values).index_select(0, rows)
                state["sums"].index_fill_(0, rows, 0)
                means = state["exp_avg"].index_select(0, rows).lerp_(gradients, 1 - first)
                squares = state["exp_avg_sq"].index_select(0, rows).lerp_(gradients.square_(), 1 - second)
                state["exp_avg"].index_copy_(0, rows, means)
                state["exp_avg_sq"].index_copy_(0, rows, squares)
                moved = table.index_select(0, rows)
                moved.addcdiv_(means.mul_(rate), squares.sqrt_().add_(group["eps"]), value=-1)
                table.index_copy_(0, rows, moved)
