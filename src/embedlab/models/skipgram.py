"""Skip-gram with negative sampling (Mikolov et al., 2013)."""

from embedlab.models import declared
from embedlab.models.negative_sampling import WindowModel


class SkipGram(declared.SkipGram, WindowModel):
    """Each word predicts each of its neighbours.

    As in word2vec, those pairs are grouped by the word that is predicted, so that they share its negatives.
    """
