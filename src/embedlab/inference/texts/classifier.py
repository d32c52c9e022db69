"""A trained classifier: a linear head over a text's vector, its TF-IDF, or both."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from ..embedding import Embedding
from ..errors import NewerFormatError
from ..pooling import list_of_texts
from ..predictor import Parts, Predictor
from ..steps import Matrix, softmax, unit_rows
from ..tensors import from_strings, to_strings
from .terms import in_batches
from .tfidf import Tfidf

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Classifier(Predictor):
    """Gives each text one of `labels`. Its answers are model-labelled."""

    kind = "classifier"

    labels: list[str]
    embedding: Embedding | None
    tfidf: Tfidf | None
    weights: Matrix  # a row for each dimension of the embedding and then each column of `tfidf`
    intercepts: NDArray[np.float32]
    columns: Sequence[str] = ()  # those of its training table that were joined into a text

    def __post_init__(self) -> None:
        features = self._dim + (len(self.tfidf.idf) if self.tfidf else 0)
        if self.weights.shape != (features, len(self.labels)) or self.intercepts.shape != (len(self.labels),):
            raise ValueError("its weights do not fit its features and labels")

    def __repr__(self) -> str:
        return f"Classifier({len(self.labels):,} labels, {len(self.weights):,} features)"

    @overload
    def predict(self, texts: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str]) -> list[str]: ...
    def predict(self, texts: Any) -> str | list[str]:
        """The likeliest label of each text, or of one string."""
        if isinstance(texts, str):
            return self.predict([texts])[0]
        return [self.labels[at] for scores in self.logits(texts) for at in scores.argmax(axis=1).tolist()]

    def predict_proba(self, texts: Iterable[str]) -> NDArray[np.float64]:
        """A row for each text, or for one string a vector, with the probability of each of `labels`."""
        if isinstance(texts, str):
            return np.asarray(self.predict_proba([texts])[0])
        none = np.zeros((0, len(self.labels)))
        return softmax(np.vstack([none, *self.logits(texts)]))

    def logits(self, texts: Iterable[str]) -> Iterator[Matrix]:
        """Each text's score for each label, in batches. A text with no features gets the intercepts."""
        of_vectors, of_terms = np.split(self.weights, [self._dim])
        for batch in in_batches(list_of_texts(texts)):
            scores = np.tile(self.intercepts, (len(batch), 1))
            if self.embedding is not None:
                scores += unit_rows(self.embedding.encode(batch)) @ of_vectors
            if self.tfidf:
                starts, columns, values = self.tfidf.rows(batch)
                for row, (start, stop) in zip(scores, pairwise(starts.tolist()), strict=True):
                    row += values[start:stop].dot(of_terms.take(columns[start:stop], axis=0))
            yield scores

    @classmethod
    def of(cls, embedding: Embedding | None, parts: Parts, path: object = None) -> Self:
        record, tensors = parts
        if record["format"] > FORMAT:
            raise NewerFormatError(path)
        tfidf = None
        if "idf" in tensors:
            tfidf = Tfidf(to_strings(tensors["words"]), to_strings(tensors["ngrams"]), tensors["idf"])
        return cls(
            to_strings(tensors["labels"]),
            embedding,
            tfidf,
            tensors["weights"],
            tensors["intercepts"],
            list(map(str, record["columns"])),
        )

    def parts(self) -> Parts:
        names: dict[str, Sequence[str]] = {"labels": self.labels}
        tensors = {"weights": self.weights, "intercepts": self.intercepts}
        if self.tfidf:
            names |= {"words": self.tfidf.words, "ngrams": self.tfidf.ngrams}
            tensors["idf"] = self.tfidf.idf
        return Parts(
            {"format": FORMAT, "columns": list(self.columns)},
            {**tensors, **{key: from_strings(own) for key, own in names.items()}},
        )

    @property
    def _dim(self) -> int:
        return 0 if self.embedding is None else self.embedding.dim
