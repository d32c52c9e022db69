"""Keeping a batch's updates of one row from overshooting.

One after another, each update of a frequent row starts where the last one ended, and finds less to correct.
In a batch they all start from the same place. If each would close some share of the row's error, then shares
that add up to over 1 carry it past the minimum, and so they are scaled down.
"""

from torch import Tensor

# How far the updates of one row in a batch count as pulling the same way. At 0.1, text that is not subsampled
# trains clearly worse.
OVERLAP = 0.25


def damping(rows: Tensor, shares: Tensor, table_rows: int) -> Tensor:
    """The factor for each update, given its row and its share. It is 1 for a row's only update."""
    totals = shares.new_zeros(table_rows).index_add_(0, rows.flatten(), shares.flatten())
    return 1 / (totals[rows] - shares).clamp(min=1)
