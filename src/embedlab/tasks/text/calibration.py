"""Turning a classifier's scores into probabilities by one factor (Guo et al., 2017), and checking those."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedlab.inference.steps import softmax
from embedlab.matrices import Matrix

_LOWEST, _HIGHEST = 0.01, 100.0
_BINS = 15


def fitted_factor(scores: Matrix, gold: NDArray[np.int64]) -> float:
    """The factor of the scores whose softmax gives the gold classes the highest likelihood.

    As in Platt's method, about one text of them all counts as wrong, so that few cannot give certainty.
    """
    from scipy.optimize import brentq

    doubt = 1 / (len(gold) + 2)
    wanted = (1 - doubt) * scores[np.arange(len(gold)), gold].mean() + doubt * scores.mean()

    def slope(factor: float) -> float:
        return float((softmax(factor * scores) * scores).sum(axis=1).mean() - wanted)

    if slope(_LOWEST) >= 0:
        return _LOWEST
    return float(brentq(slope, _LOWEST, _HIGHEST, rtol=1e-4)) if slope(_HIGHEST) > 0 else _HIGHEST


def calibration_error(confidences: NDArray[Any], is_right: NDArray[np.bool_]) -> float:
    """The expected calibration error: the mean gap between confidence and accuracy, in equal bins."""
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - is_right)).sum() / len(bins))
