"""Choosing the precision of a predictor's file, so that a task can score the predictor as it is saved."""

from collections.abc import Callable
from contextlib import suppress

from embedlab.errors import EmbedlabError
from embedlab.export.model_file import as_saved, size_of_predictor
from embedlab.export.precision import FLOAT16, FLOAT32, INT8, PRECISIONS
from embedlab.inference.predictor import P, Predictor
from embedlab.settings import one_of, or_null

PRECISION = "file_precision"  # the name of a task's setting, and of the detail that says which it was
RULES = {PRECISION: or_null(one_of(*PRECISIONS))}

_NO_LOSS = 0.2  # points of dev score, by which rounding moves it either way


def described(predictor: Predictor, precision: str) -> dict[str, str | int]:
    """The details that a result gives of the predictor's file."""
    return {PRECISION: precision, "file_bytes": size_of_predictor(predictor, precision)}


def shows_no_loss(score: float, before: float) -> bool:
    """Whether a smaller predictor's dev score is as good as the score `before`."""
    return score >= before - _NO_LOSS


def smallest_precision(predictor: P, dev_score: Callable[[P], float], before: float) -> str:
    """The smallest precision in which the predictor shows no loss from its dev score `before`."""
    for precision in INT8, FLOAT16:
        with suppress(EmbedlabError):  # for values that float16 cannot hold
            if shows_no_loss(dev_score(as_saved(predictor, precision)), before):
                return precision
    return FLOAT32
