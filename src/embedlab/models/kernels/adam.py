"""Adam on the CPU, as one pass. For a table of which a step touches few rows, it is torch's SparseAdam.

With g the sum of a row's gradients, and t the number of steps so far,

    m += (1 - b1) (g - m)    v += (1 - b2) (g^2 - v)
    row -= rate sqrt(1 - b2^t) / (1 - b1^t) m / (sqrt(v) + eps)
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from embedlab.models.kernels.tables import Table, prefetch_row
from embedlab.native.jit import borrowing, kernel

Floats = NDArray[np.float32]
Update = Callable[[], None]

_AHEAD = 2  # gradients


class Adam(torch.optim.Optimizer):
    """Of one group of parameters. A step takes no closure."""

    _arrays: list[Any] | None = None  # for each parameter
    _eps_after_correction = False  # of v for its bias, where torch's two Adams differ

    def step(self) -> None:  # type: ignore[override]
        for update in self.updates():
            update()

    def updates(self) -> list[Update]:
        """The step in independent parts, which may run on threads."""
        (group,) = self.param_groups
        if self._arrays is None:  # only now, after a checkpoint's state has come
            self._arrays = list(map(self._arrays_of, group["params"]))
        for state in self.state.values():
            state["step"] = step = int(state["step"]) + 1
        first, second = group["betas"]
        root = (1 - second**step) ** 0.5
        eps = group["eps"] * (root if self._eps_after_correction else 1)
        with np.errstate(over="ignore"):
            numbers = np.array(
                [group["lr"] * root / (1 - first**step), 1 - first, 1 - second, eps], np.float32
            )
        pairs = zip(self._arrays, group["params"], strict=True)
        return [self._update_of(arrays, weights, numbers) for arrays, weights in pairs]

    def _arrays_of(self, weights: torch.Tensor) -> list[Table]:
        if not (state := self.state[weights]):
            state.update(step=0, exp_avg=torch.zeros_like(weights), exp_avg_sq=torch.zeros_like(weights))
        return [part.numpy() for part in (weights.detach(), state["exp_avg"], state["exp_avg_sq"])]

    def _update_of(self, arrays: Any, weights: Any, numbers: Floats) -> Update:
        raise NotImplementedError


class RowAdam(Adam, torch.optim.SparseAdam):  # type: ignore[misc]
    def _update_of(self, arrays: tuple[Table, Table, Table], weights: Any, numbers: Floats) -> Update:
        rows, gradients = weights.grad._indices()[0].numpy(), weights.grad._values().contiguous().numpy()
        return lambda: _update(*arrays, rows, np.argsort(rows, kind="stable"), gradients, numbers)


class DenseAdam(Adam, torch.optim.Adam):  # type: ignore[misc]
    """torch's Adam, for gradients that are written to the same memory at every step."""

    _eps_after_correction = True

    def _arrays_of(self, weights: Any) -> list[Table]:
        return [array.ravel() for array in (*super()._arrays_of(weights), weights.grad.numpy())]

    def _update_of(
        self, arrays: tuple[Floats, Floats, Floats, Floats], weights: Any, numbers: Floats
    ) -> Update:
        return partial(_update_all, *arrays, numbers)


@borrowing
def _update_all(weights: Floats, means: Floats, squares: Floats, slopes: Floats, numbers: Floats) -> None:
    rate, mean_share, square_share, eps = numbers[0], numbers[1], numbers[2], numbers[3]
    for at in range(len(weights)):
        slope = slopes[at]
        mean = means[at] + mean_share * (slope - means[at])
        square = squares[at] + square_share * (slope * slope - squares[at])
        # Those of a dead unit would decay to subnormal numbers, which are many times slower.
        means[at] = mean if abs(mean) > np.float32(1e-30) else np.float32(0)
        squares[at] = square
        weights[at] -= rate * mean / (np.sqrt(square) + eps)


@kernel
def _update(
    table: Table,
    means: Table,
    squares: Table,
    rows: NDArray[np.int64],
    order: NDArray[np.int64],
    gradients: Table,
    numbers: Floats,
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
