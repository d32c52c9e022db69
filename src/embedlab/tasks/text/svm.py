"""Linear SVMs of each class against the rest, by dual coordinate descent (Hsieh et al., 2008).

The objective is that of scikit-learn's LinearSVC: the squared hinge loss, with a penalised intercept. Classes
are fitted a block at a time, so one pass over a text serves the whole block.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.matrices import Matrix
from embedlab.native.jit import borrowing

_CLASSES_AT_A_TIME = 160
_MOST_EPOCHS = 200  # a C that does not converge by then loses on dev
_TOLERANCE = 0.1  # of the largest projected gradient, as in LIBLINEAR


def fit(rows: Any, classes: NDArray[np.int64], costs: NDArray[Any]) -> tuple[Matrix, Matrix]:
    """A column of weights and an intercept for each class, from dense or sparse rows and each one's C."""
    from scipy import sparse

    rows = sparse.csr_array(rows, dtype=np.float32)
    ridges = (0.5 / costs).astype(np.float32)
    count = int(classes.max()) + 1
    weights, intercepts = np.empty((rows.shape[1], count), np.float32), np.empty(count, np.float32)
    for first in range(0, count, _CLASSES_AT_A_TIME):
        block = slice(first, min(first + _CLASSES_AT_A_TIME, count))
        weights[:, block], intercepts[block] = _fit_block(rows, classes - first, block.stop - first, ridges)
    return weights, intercepts


def _fit_block(rows: Any, classes: NDArray[np.int64], count: int, ridges: Matrix) -> tuple[Matrix, Matrix]:
    """The weights and intercepts of the classes from 0 to below `count`."""
    weights = np.zeros((rows.shape[1], count), np.float32)
    intercepts = np.zeros(count, np.float32)
    duals = np.zeros((len(classes), count), np.float32)
    scratch = np.empty((2, count), np.float32)
    arrays = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data
    random = np.random.default_rng(0)
    for _ in range(_MOST_EPOCHS):
        order = random.permutation(len(classes))
        if not _epoch(*arrays, classes, order, ridges, _TOLERANCE, weights, intercepts, duals, *scratch):
            break
    return weights, intercepts


@borrowing
def _epoch(
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    classes: NDArray[np.int64],
    order: NDArray[np.int64],
    ridges: Matrix,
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
        ridge = ridges[row]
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
