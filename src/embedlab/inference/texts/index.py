"""A search index: the documents' ids, with their vectors, their postings, or both. Search is exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..embedding import Embedding
from ..errors import EmbedlabError, NewerFormatError
from ..predictor import Parts, Predictor
from ..steps import Matrix, unit_rows
from ..tensors import Tensors, from_strings, to_strings
from .postings import Postings

_FORMAT = 1
_OF_POSTINGS = "lengths", "documents", "counts"

Scores = NDArray[np.float32]


class Hit(NamedTuple):
    """A document that was found. Scores can be compared only among the hits of one query."""

    id: str
    score: float


@dataclass(frozen=True, eq=False, repr=False)
class Index(Predictor):
    """Finds the documents that best match a query."""

    kind = "index"

    ids: Sequence[str]
    embedding: Embedding | None  # for queries
    vectors: Matrix | None  # a row of unit length for each document
    postings: Postings | None
    share: float  # the weight of the postings' scores, where there are vectors too

    def __post_init__(self) -> None:
        wanted = None if self.embedding is None else (len(self), self.embedding.dim)
        if (None if self.vectors is None else self.vectors.shape) != wanted:
            raise ValueError("its documents need a vector each")

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Index({len(self):,} documents)"

    def search(self, query: str, count: int = 10) -> list[Hit]:
        """The best documents for the query, best first. A query with nothing known in it finds none."""
        if not isinstance(query, str):
            raise EmbedlabError(f"search takes one query, as a string, not {query!r:.60}.")
        if not isinstance(count, Integral) or count < 1:
            raise EmbedlabError(f"count must be a whole number of at least 1, not {count!r:.60}.")
        cosines = None
        if self.embedding is not None and self.vectors is not None:
            cosines = self.vectors @ unit_rows(self.embedding.encode([query]))[0]
        matches = self.postings.scores(query) if self.postings else None
        places, scores = ranking(cosines, matches, self.share, count)
        return [Hit(self.ids[place], score) for place, score in zip(places, scores, strict=True)]

    @classmethod
    def of(cls, embedding: Embedding | None, parts: Parts, path: object = None) -> Self:
        record, tensors = parts
        if record["format"] > _FORMAT:
            raise NewerFormatError(path)
        ids = to_strings(tensors["ids"])
        postings = None
        if "method" in record:
            arrays = (tensors[name] for name in _OF_POSTINGS)
            postings = Postings(
                record["method"], record["stemmer"], len(ids), to_strings(tensors["terms"]), *arrays
            )
        return cls(ids, embedding, tensors.get("vectors"), postings, float(record["share"]))

    def parts(self) -> Parts:
        record: dict[str, object] = {"format": _FORMAT, "share": self.share}
        tensors: Tensors = {"ids": from_strings(self.ids)}
        if self.vectors is not None:
            tensors["vectors"] = self.vectors
        if self.postings:
            record |= {"method": self.postings.method, "stemmer": self.postings.stemmer}
            tensors["terms"] = from_strings(self.postings.terms)
            tensors |= {name: getattr(self.postings, name) for name in _OF_POSTINGS}
        return Parts(record, tensors)


def ranking(
    cosines: Scores | None, matches: Scores | None, share: float, count: int
) -> tuple[list[int], list[float]]:
    """The places and the scores of the best documents. Equal ones keep their order.

    Cosines and the scores of matching terms are mixed in units of their standard deviations. Where the
    query or a document has no vector, that document is found only if it matches.
    """
    if cosines is not None and cosines.any():
        scores = cosines
        if matches is not None:
            scores = (1 - share) / (cosines.std() or 1) * cosines + share / (matches.std() or 1) * matches
        found = np.flatnonzero(cosines != 0 if matches is None else (cosines != 0) | (matches != 0))
    elif matches is not None:
        scores = matches
        found = np.flatnonzero(matches)
    else:
        return [], []
    if len(found) > count:
        candidates = scores[found]
        found = found[candidates >= np.partition(candidates, -count)[-count]]
    best = found[np.argsort(-scores[found], kind="stable")[:count]]
    return best.tolist(), scores[best].tolist()
