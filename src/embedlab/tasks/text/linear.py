"""The SVM on texts' vectors, their TF-IDF or both side by side, and the `Classifier` that it becomes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from embedlab.inference.texts.classifier import Classifier
from embedlab.inference.texts.tfidf import Tfidf
from embedlab.matrices import Matrix
from embedlab.tasks.text import svm
from embedlab.tasks.text.base import Features

_AT_A_TIME = 2_048  # texts


class LinearFit(NamedTuple):
    """A trained SVM, with its input for all of a task's texts."""

    labels: list[str]
    tfidf: Tfidf | None
    rows: Any  # dense or sparse
    weights: Matrix
    intercepts: Matrix

    @classmethod
    def of(
        cls,
        features: Features,
        tfidf: Tfidf | None,
        lexical: Any,
        gold: Sequence[str],
        cost: float,
        class_weights: float,
    ) -> "LinearFit":
        """Train on the first texts, whose labels are `gold`. `lexical` has the rows of `tfidf`.

        A text weighs as its class's size to the power of minus `class_weights`, and 1 on average.
        """
        from scipy import sparse

        rows = features.vectors if tfidf is None else lexical
        if tfidf and features.vectors is not None:
            vectors = sparse.csr_array(features.vectors * (1 - features.share) ** 0.5)
            rows = sparse.hstack([vectors, lexical * features.share**0.5], "csr")
        assert rows is not None
        labels, classes, sizes = np.unique(np.array(gold, object), return_inverse=True, return_counts=True)
        weighs = sizes[classes] ** -float(class_weights)
        return cls(
            labels.tolist(), tfidf, rows, *svm.fit(rows[: len(gold)], classes, cost * weighs / weighs.mean())
        )

    def scores(self, start: int, stop: int) -> Iterator[Matrix]:
        """The score of each label for those of the texts, a batch at a time."""
        for first in range(start, stop, _AT_A_TIME):
            yield self.rows[first : min(first + _AT_A_TIME, stop)] @ self.weights + self.intercepts

    def classifier(self, features: Features, factor: float) -> Classifier:
        """The classifier whose logits are the scores times that factor. Its weights include the shares."""
        weights = factor * self.weights
        dim = 0 if features.vectors is None else features.vectors.shape[1]
        weights[:dim] *= (1 - features.share) ** 0.5
        weights[dim:] *= features.share**0.5
        return Classifier(self.labels, features.embedding, self.tfidf, weights, factor * self.intercepts)
