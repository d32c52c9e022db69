"""Skip-gram with negative sampling (Mikolov et al., 2013)."""

from typing import ClassVar

from embedlab.models.negative_sampling import WindowModel


class SkipGram(WindowModel):
    """Each word predicts each of its neighbours.

    As in word2vec, those pairs are grouped by the word that is predicted, so that they share its negatives.
    """

    store_id = "embedlab.models.skipgram.SkipGram"
    standard: ClassVar = {
        "epochs": (60, 20, 12, 5),
        "lr": (0.05, 0.025, 0.025, 0.025),
        "negatives": 5,
        "subsample": (3e-4, 1e-4, 5e-5, 5e-5),
    }
