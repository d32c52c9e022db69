"""Adam for a table of which a step touches few rows: torch's SparseAdam, as one pass over those rows.

With g the sum of a row's gradients, and t the number of steps so far,

    m += (1 - b1) (g - m)    v += (1 - b2) (g^2 - v)
    row -= rate sqrt(1 - b2^t) / (1 - b1^t) m / (sqrt(v) + eps)
"""

import numpy as np
import torch
from numpy.typing import NDArray

from embedlab.jit import kernel
from embedlab.models.kernels.tables import Table, prefetch_row

_AHEAD = 2  # gradients


class RowAdam(torch.optim.SparseAdam):
    """For tables on the CPU. A step takes no closure."""

    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            first, second = group["betas"]
            for table in group["params"]:
                state = self.state[table]
                if not state:
                    state.update(step=0, exp_avg=torch.zeros_like(table), exp_avg_sq=torch.zeros_like(table))
                state["step"] += 1
                rate = group["lr"] * (1 - second ** state["step"]) ** 0.5 / (1 - first ** state["step"])
                rows, gradients = table.grad._indices()[0].numpy(), table.grad._values().contiguous().numpy()
                tables = table.detach().numpy(), state["exp_avg"].numpy(), state["exp_avg_sq"].numpy()
                with np.errstate(over="ignore"):
                    numbers = np.array([rate, 1 - first, 1 - second, group["eps"]], np.float32)
                _update(*tables, rows, np.argsort(rows, kind="stable"), gradients, numbers)


@kernel
def _update(
    table: Table,
    means: Table,
    squares: Table,
    rows: NDArray[np.int64],
    order: NDArray[np.int64],
    gradients: Table,
    numbers: NDArray[np.float32],
) -> None:
    rate, mean_share, square_share, eps = numbers[0], numbers[1], numbers[2], numbers[3]
    total = np.zeros(table.shape[1], np.float32)
    for place in range(len(order)):
        row, gradient = rows[order[place]], gradients[order[place]]
        coming = order[min(place + _AHEAD, len(order) - 1)]
        prefetch_row(gradients, coming)
        for lane in range(len(total)):
            total[lane] += gradient[lane]
        if place + 1 < len(order) and rows[order[place + 1]] == row:
            continue
        for array in table, means, squares:
            prefetch_row(array, rows[coming])
        weights, mean, square = table[row], means[row], squares[row]
        for lane in range(len(total)):
            mean[lane] += mean_share * (total[lane] - mean[lane])
            square[lane] += square_share * (total[lane] * total[lane] - square[lane])
        for lane in range(len(total)):
            weights[lane] -= rate * mean[lane] / (np.sqrt(square[lane]) + eps)
        total[:] = 0
