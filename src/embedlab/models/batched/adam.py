"""The update of kernels/adam.py on any device. Unlike torch's SparseAdam, it never waits for the device."""

import torch


class DeviceRowAdam(torch.optim.SparseAdam):
    """A row that occurs several times is written as often, each time with the same values."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            first, second = group["betas"]
            for table in group["params"]:
                state = self.state[table]
                if not state:
                    state.update(
                        {name: torch.zeros_like(table) for name in ("exp_avg", "exp_avg_sq", "sums")}
                    )
                    state["step"] = table.new_zeros(())
                step = state["step"].add_(1)
                rate = group["lr"] * (1 - second**step).sqrt() / (1 - first**step)
                rows = table.grad._indices()[0]
                gradients = state["sums"].index_add_(0, rows, table.grad._values()).index_select(0, rows)
                state["sums"].index_fill_(0, rows, 0)
                means = state["exp_avg"].index_select(0, rows).lerp_(gradients, 1 - first)
                squares = state["exp_avg_sq"].index_select(0, rows).lerp_(gradients.square_(), 1 - second)
                state["exp_avg"].index_copy_(0, rows, means)
                state["exp_avg_sq"].index_copy_(0, rows, squares)
                moved = table.index_select(0, rows).addcdiv_(
                    means.mul_(rate), squares.sqrt_().add_(group["eps"]), value=-1
                )
                table.index_copy_(0, rows, moved)
