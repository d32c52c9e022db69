"""Keeping a batch's updates of one row from overshooting.

One after another, each update of a frequent row starts where the last one ended, and finds less to correct.
In a batch they all start from the same place, and their sum may go far past the minimum. If each closes a
share of the gap, and a is the sum of the shares, then in turn they close 1 - exp(-a) of it, but summed, a.
"""

import torch
from torch import Tensor


def damping(rows: Tensor, shares: Tensor, table_rows: int) -> Tensor:
    """The factor for each update, given its row and its share. It is 1 for a row's only update."""
    totals = shares.new_zeros(table_rows).index_add_(0, rows.flatten(), shares.flatten())
    others = (totals[rows] - shares).clamp(min=1e-9)
    return -torch.expm1(-others) / others
