"""Decoding a linear-chain CRF: the sequence of states with the highest sum of scores and transitions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..steps import Matrix, softmax

FORBIDDEN = -10_000.0  # added to a transition that no valid sequence has
TINY = 1e-12  # added to each probability, so that some path keeps one however sure the scores are


class Packing:
    """Sentences side by side without padding: all first words, then all second words, and so on.

    Longer sentences come first, so those that are still going at a step are the first of the step before.
    `words` has, for each packed place, the word's place among the sentences one after another, and
    `mirrored` that of the word as far from its sentence's end. `steps` has the packed places of each step.
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        sizes = np.array(lengths, np.int64)
        sentence = np.repeat(np.arange(len(sizes)), sizes)
        starts = (sizes.cumsum() - sizes)[sentence]
        position = np.arange(len(sentence)) - starts
        self.words = np.lexsort((sentence, -sizes[sentence], position))
        self.mirrored = (starts + sizes[sentence] - 1 - position)[self.words]
        bounds = [0, *np.bincount(position).cumsum().tolist()]
        self.steps = list(map(slice, bounds, bounds[1:]))


def forbidden_transitions(states: Sequence[str], *, spans: bool) -> Matrix:
    """FORBIDDEN where IOBES does not let the column's state follow the row's, and else 0.

    The last row and column are the edge of the sentence. Tags that mark no spans may come in any order.
    """
    tags = [*states, "O"]
    if not spans:
        return np.zeros((len(tags), len(tags)), np.float32)
    leaves_open = np.array([tag[1:] if tag[0] in "BI" else "closed" for tag in tags])
    goes_on = np.array([tag[1:] if tag[0] in "IE" else "closed" for tag in tags])
    return np.where(leaves_open[:, None] == goes_on, 0, FORBIDDEN).astype(np.float32)


def best_states(scores: Matrix, packing: Packing, transitions: Matrix) -> NDArray[np.int64]:
    """The state of each word, by Viterbi's algorithm. `scores` has a row for each word, in the same order."""
    from_edge, to_edge, between = transitions[-1, :-1], transitions[:-1, -1], transitions[:-1, :-1]
    totals = scores[packing.words]  # of the best path that ends in each state, less that of the best of all
    previous = None
    for step in packing.steps:
        current = totals[step]
        current += (
            from_edge if previous is None else (previous[: len(current), :, None] + between).max(axis=1)
        )
        current -= current.max(axis=1, keepdims=True)
        previous = current

    chosen = np.zeros(len(scores), np.int64)
    following = chosen[:0]
    for step in reversed(packing.steps):
        current = totals[step]
        current[: len(following)] += between.T[following]
        current[len(following) :] += to_edge
        following = current.argmax(axis=1)
        chosen[packing.words[step]] = following
    return chosen


def marginals(scores: Matrix, packing: Packing, transitions: Matrix) -> NDArray[np.float64]:
    """The probability of each state for each word, over all paths, by the forward-backward algorithm."""
    own = softmax(scores.astype(np.float64)) + TINY
    factors = np.exp(transitions.astype(np.float64))
    both = np.empty_like(own)
    both[packing.words] = _reaching(own[packing.words], packing, factors)
    both[packing.mirrored] *= _reaching(own[packing.mirrored], packing, factors.T)
    both *= own
    return np.asarray(both / both.sum(axis=1, keepdims=True))


def _reaching(
    own: NDArray[np.float64], packing: Packing, factors: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For packed words, the weight of all the paths from the edge that reach each state, up to a factor."""
    reaching = np.empty_like(own)
    coming = np.broadcast_to(factors[-1, :-1], own.shape)
    for step in packing.steps:
        reaching[step] = coming[: step.stop - step.start]
        paths = reaching[step] * own[step]
        coming = paths / paths.sum(axis=1, keepdims=True) @ factors[:-1, :-1]
    return reaching
