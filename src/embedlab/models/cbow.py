"""The continuous bag of words (Mikolov et al., 2013)."""

from typing import ClassVar

from embedlab.models.negative_sampling import WindowModel


class CBOW(WindowModel):
    """The mean of a word's neighbours predicts it. As in word2vec, each takes the undivided gradient."""

    store_id = "embedlab.models.cbow.CBOW"
    standard: ClassVar = {
        "epochs": (100, 30, 12, 5),
        "lr": (0.1, 0.05, 0.05, 0.05),
        "negatives": (5, 5, 11, 11),
        "subsample": (1e-3, 1e-4, 1e-4, 1e-4),
    }
    average = True
