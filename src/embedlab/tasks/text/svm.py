"""Linear SVMs of each class against the rest, by dual coordinate descent (Hsieh et al., 2008).

The objective is that of scikit-learn's LinearSVC: the squared hinge loss, with a penalised intercept. Classes
are fitted a block at a time, so one pass over a text serves the whole block, and only its weights are in
memory.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.matrices import Matrix
from embedlab.native.jit import borrowing

_CLASSES_AT_A_TIME = 128
_MOST_WEIGHTS = 1 << 25  # of a block, unless that leaves it too few classes for vector instructions
_FEWEST_CLASSES = 16
_MOST_EPOCHS = 200  # a C that does not converge by then loses on dev
_TOLERANCE = 0.1  # of the largest projected gradient, as in LIBLINEAR


def predict(train: Any, classes: NDArray[np.int64], new: Any, cost: float) -> NDArray[np.int64]:
    """The class of each `new` row, after training on the rows of `train`. Both are dense or sparse."""
    from scipy import sparse

    train, new = (sparse.csr_array(rows, dtype=np.float32) for rows in (train, new))
    count = int(classes.max()) + 1
    step = min(_CLASSES_AT_A_TIME, max(_FEWEST_CLASSES, _MOST_WEIGHTS // train.shape[1]))
    best = np.full(new.shape[0], -np.inf, np.float32)
    predicted = np.zeros(new.shape[0], np.int64)
    for first in range(0, count, step):
        weights, intercepts = fit(train, classes - first, min(step, count - first), cost)
        scores = new @ weights + intercepts
        highest = scores.max(axis=1)
        is_better = highest > best
        best[is_better] = highest[is_better]
        predicted[is_better] = first + scores.argmax(axis=1)[is_better]
    return predicted


def fit(rows: Any, classes: NDArray[np.int64], count: int, cost: float) -> tuple[Matrix, Matrix]:
    """A column of weights and an intercept for each class from 0 to below `count`, from sparse rows."""
    weights = np.zeros((rows.shape[1], count), np.float32)
    intercepts = np.zeros(count, np.float32)
    duals = np.zeros((len(classes), count), np.float32)
    scratch = np.empty((2, count), np.float32)
    arrays = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data
    ridge = np.float32(0.5 / cost)
    random = np.random.default_rng(0)
    for _ in range(_MOST_EPOCHS):
        order = random.permutation(len(classes))
        if not _epoch(*arrays, classes, order, ridge, _TOLERANCE, weights, intercepts, duals, *scratch):
            break
    return weights, intercepts


@borrowing
def _epoch(
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    classes: NDArray[np.int64],
    order: NDArray[np.int64],
    ridge: np.float32,
    tolerance: float,
    weights: Matrix,
    intercepts: Matrix,
    duals: Matrix,
    scores: Matrix,
    steps: Matrix,
) -> int:
    """Make one pass over the rows, and return how many duals were still far from their best.

    `scores` and `steps` are scratch space. For a row x and each class,
    with y = 1 for its own class and -1 for the others:
        gradient = y (w . x + b) - 1 + ridge * dual
        change = max(-gradient / (x . x + 1 + ridge), -dual)
        dual += change;  w += change * y * x;  b += change * y
    """
    count = len(intercepts)
    unsettled = 0
    for row in order:
        curvature = np.float32(1) + ridge
        for label in range(count):
            scores[label] = intercepts[label]
        for at in range(starts[row], starts[row + 1]):
            value, own = values[at], weights[columns[at]]
            curvature += value * value
            for label in range(count):
                scores[label] += value * own[label]

        moves = 0
        own_duals, own_class = duals[row], classes[row]
        rate = np.float32(1) / curvature
        for label in range(count):  # without a branch, so that it takes vector instructions
            sign = np.float32(1 if own_class == label else -1)
            gradient = sign * scores[label] - np.float32(1) + ridge * own_duals[label]
            change = max(-gradient * rate, -own_duals[label])
            own_duals[label] += change
            steps[label] = sign * change
            intercepts[label] += sign * change
            moves += change != 0
            unsettled += abs(change) > np.float32(tolerance) * rate

        if 8 * moves > count:  # vector instructions then beat picking out the classes that moved
            for at in range(starts[row], starts[row + 1]):
                value, own = values[at], weights[columns[at]]
                for label in range(count):
                    own[label] += value * steps[label]
        else:
            for label in range(count):
                if steps[label]:
                    for at in range(starts[row], starts[row + 1]):
                        weights[columns[at], label] += values[at] * steps[label]
    return unsettled
