"""The best sequence of IOB2 tags in which every I continues a span of its own type."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def best_valid(
    scores: NDArray[np.float32], lengths: Sequence[int], labels: Sequence[str]
) -> NDArray[np.int64]:
    """`scores` has a row for each word of the sentences, one after another. Returns each word's label.

    A constant added to a row changes nothing, so logits serve as well as log probabilities. All sentences
    take their nth step together.
    """
    inside = np.array([label[0] == "I" for label in labels])
    kinds = np.array([label[1:] if label[0] != "O" else "O" for label in labels])
    barred = np.where(inside & (kinds[:, None] != kinds), -np.inf, 0)  # from, to
    sizes = np.array(lengths, np.int64)
    starts = sizes.cumsum() - sizes
    totals, before = scores.astype(np.float64), np.zeros(scores.shape, np.int32)
    totals[starts[sizes > 0]] += np.where(inside, -np.inf, 0)
    for step in range(1, max(lengths, default=0)):
        at = starts[sizes > step] + step
        paths = totals[at - 1, :, None] + barred
        before[at] = paths.argmax(axis=1)
        totals[at] += paths.max(axis=1)
    chosen: NDArray[np.int64] = totals.argmax(axis=1)
    for step in range(max(lengths, default=0) - 1, 0, -1):
        at = starts[sizes > step] + step
        chosen[at - 1] = before[at, chosen[at]]
    return chosen
