"""Rankings of documents: their measures, as trec_eval has them, and its file format."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

import numpy as np

from embedlab.datasets.texts import ITSELF, Document, Query
from embedlab.tasks.outcomes import Items
from embedlab.tasks.text.base import Measured

TOP = 10  # documents that count for nDCG and the reciprocal rank
DEPTH = 100  # documents that are ranked

Ranking = tuple[list[int], list[float]]
"""The places of the documents that were found for a query, best first, and their scores."""

_DISCOUNTS = 1 / np.log2(np.arange(2, TOP + 2))


def without_itself(query: Query, ranking: Ranking) -> Ranking:
    """The first DEPTH of the ranking, which should have one more, without a document that is the query."""
    itself = {place for place, grade in query.grades if grade == ITSELF}
    kept = [at for at, place in enumerate(ranking[0]) if place not in itself][:DEPTH]
    return [ranking[0][at] for at in kept], [ranking[1][at] for at in kept]


def measured(queries: Sequence[Query], rankings: Sequence[Ranking]) -> Measured:
    """Each query's nDCG, and the means of the other measures."""
    measures = [_measures(found, query) for query, (found, _) in zip(queries, rankings, strict=True)]
    ndcg, *others = np.array(measures).T
    names = f"recall@{TOP}", f"recall@{DEPTH}", f"mrr@{TOP}"
    means = {name: 100 * float(values.mean()) for name, values in zip(names, others, strict=True)}
    return Measured(Items(ndcg), {**means, "queries": len(queries)})


def as_trec_run(queries: Sequence[Query], rankings: Sequence[Ranking], documents: Sequence[Document]) -> str:
    """A line for each document that was found. A query that found none has one for the id NONE."""
    lines = []
    for query, (places, scores) in zip(queries, rankings, strict=True):
        found = zip((documents[place].id for place in places), _falling(scores), strict=True)
        for rank, (document, score) in enumerate(found if places else [("NONE", 0.0)], 1):
            lines.append(f"{_field(query.id)} Q0 {_field(document)} {rank} {score:.9g} embedlab\n")
    return "".join(lines)


def _measures(found: Sequence[int], query: Query) -> tuple[float, float, float, float]:
    """A ranking's nDCG, whose gains are the grades, its recall at two depths, and its reciprocal rank."""
    grades = [(place, grade) for place, grade in query.grades if grade > 0]
    of_document = dict(grades)
    gains = np.array([of_document.get(place, 0) for place in found], float)
    top = gains[:TOP]
    ideal = sorted((grade for _, grade in grades), reverse=True)[:TOP]
    ndcg = top @ _DISCOUNTS[: len(top)] / (ideal @ _DISCOUNTS[: len(ideal)])
    hits = np.flatnonzero(top)
    reciprocal_rank = 1 / (1 + int(hits[0])) if len(hits) else 0
    return float(ndcg), len(hits) / len(grades), np.count_nonzero(gains) / len(grades), reciprocal_rank


def _falling(scores: Sequence[float]) -> Iterator[float]:
    """The scores, with each tie lowered a little, since trec_eval would order those by their ids."""
    last = np.inf
    for score in scores:
        last = min(score, last - 1e-6 * max(1, abs(score)))
        yield last


def _field(name: str) -> str:
    """An id with its white space percent-encoded, since that parts the fields."""
    return re.sub(r"\s", lambda space: quote(space[0]), name)
