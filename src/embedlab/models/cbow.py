"""The continuous bag of words (Mikolov et al., 2013)."""

from embedlab.models import declared
from embedlab.models.negative_sampling import WindowModel


class CBOW(declared.CBOW, WindowModel):
    """The mean of a word's neighbours predicts it. As in word2vec, each takes the undivided gradient."""

    average = True
