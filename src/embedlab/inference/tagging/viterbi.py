"""The best sequence of IOB2 tags in which every I continues a span of its own type.

An I follows one of the few tags of its type, and any other tag follows the best of all. So time and memory
grow with the number of tags, and not with its square. Of equal paths, the earlier label wins.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]

_AT_A_TIME = 1 << 22  # scores


def best_valid(scores: Scores, lengths: Sequence[int], labels: Sequence[str]) -> NDArray[np.int64]:
    """The place of each word's label. `scores` has a row for each word of the sentences, one after another.

    A constant added to a row changes nothing, so logits serve as well as log probabilities. All sentences
    take their nth step together.
    """
    inside = np.flatnonzero([label[0] == "I" for label in labels])
    kin = _of_the_same_type(labels)
    sizes = np.array(lengths, np.int64)
    starts, sizes = (sizes.cumsum() - sizes)[sizes > 0], sizes[sizes > 0]
    totals = scores[starts].astype(np.float64)  # a row for each sentence that has not ended
    totals[:, inside] = -np.inf
    chosen, before = np.zeros(len(scores), np.int64), np.zeros(scores.shape, np.min_scalar_type(len(labels)))
    steps = []
    while len(starts):
        chosen[starts] = best = totals.argmax(axis=1)
        going = sizes > 1
        starts, sizes, totals = starts[going] + 1, sizes[going] - 1, totals[going]
        previous = np.repeat(best[going, None], len(labels), axis=1)
        previous[:, inside] = kin[inside, totals[:, kin[inside]].argmax(axis=2)]
        totals = np.take_along_axis(totals, previous, axis=1) + scores[starts]
        before[starts] = previous
        steps.append(starts)
    for at in reversed(steps):
        chosen[at - 1] = before[at, chosen[at]]
    return chosen


def best_valid_in_batches(
    parts: Iterable[Scores], lengths: Sequence[int], labels: Sequence[str]
) -> Iterator[tuple[Scores, NDArray[np.int64]]]:
    """The scores of some whole sentences at a time, from parts of any size, and their `best_valid`."""
    ends, held = np.cumsum(lengths), []
    sentences = words = seen = 0  # the first two count what is decoded
    for part in parts:
        held.append(part)
        seen += len(part)
        whole = int(np.searchsorted(ends, seen, "right"))
        if whole > sentences and (whole == len(ends) or (seen - words) * len(labels) >= _AT_A_TIME):
            scores, cut = np.concatenate(held), int(ends[whole - 1]) - words
            held = [scores[cut:].copy()]
            yield scores[:cut], best_valid(scores[:cut], lengths[sentences:whole], labels)
            sentences, words = whole, words + cut


def _of_the_same_type(labels: Sequence[str]) -> NDArray[np.int64]:
    """For each label, the places of all labels of its type, in rising order. A short row repeats its last."""
    kinds = ["O" if label[0] == "O" else label[1:] for label in labels]
    members = defaultdict(list)
    for index, kind in enumerate(kinds):
        members[kind].append(index)
    width = max(map(len, members.values()))
    return np.array([(members[kind] + members[kind][-1:] * width)[:width] for kind in kinds])
