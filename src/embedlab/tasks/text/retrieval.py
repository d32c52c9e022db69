"""Search: the documents in order of their cosine with a query, scored by nDCG@10 as trec_eval has it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from embedlab.datasets.texts import ITSELF, Query, Texts, judged
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import find_sources
from embedlab.formats.source import InputFile
from embedlab.formats.texts.collections import read_judgements, read_texts
from embedlab.formats.texts.records import check_fit, some
from embedlab.matrices import Matrix
from embedlab.settings import Rule
from embedlab.system.progress import warn
from embedlab.tasks.base import Origin
from embedlab.tasks.outcomes import Items, Outcomes
from embedlab.tasks.text import lexical
from embedlab.tasks.text.base import Encoder, Features, TextTask

_TOP = 10  # documents that count for nDCG and the reciprocal rank
_DEPTH = 100  # documents that are ranked
_SCORES_AT_A_TIME = 1 << 23
_DISCOUNTS = 1 / np.log2(np.arange(2, _TOP + 2))
_BEIR = {"documents": "corpus.jsonl", "queries": "queries.jsonl", "judgements": "qrels/test.tsv"}


def _is_stemmer(name: Any) -> bool:
    import Stemmer

    return name is None or name in Stemmer.algorithms()


class Retrieval(TextTask):
    """Finding the documents that are relevant to each query."""

    store_id = "embedlab.tasks.text.Retrieval"
    metric = "ndcg@10"
    kinds = ("retrieval",)
    usual_dataset = "cranfield"
    rules: ClassVar = {"stemmer": Rule(_is_stemmer, "null, or a language of Snowball's, such as english")}
    file_keys = ("path", *_BEIR)
    needed_files = (("path",), tuple(_BEIR))
    layout_rules: ClassVar[Mapping[str, Rule]] = {}
    baselines = (lexical.BM25, lexical.TFIDF)
    holds_out = True
    chooses_on_dev = True

    def __init__(self, items: Texts[Query], stemmer: str | None = None, **settings: Any) -> None:
        super().__init__(items, **settings)
        self.stemmer = stemmer
        self._indexes: dict[str, Callable[[slice], Matrix]] = {}

    @classmethod
    def read(cls, origin: Origin) -> Texts[Query]:
        files = _beir_files(origin) | {key: origin.source(key) for key in _BEIR if origin.files.get(key)}
        if missing := [key for key in _BEIR if key not in files]:
            key = missing[0]
            raise EmbedlabError(
                f"{origin.files['path']} is no BEIR folder, since it has no {_BEIR[key]}: give task.{key}."
            )
        check_fit(list(files.values()))
        documents, queries = read_texts(files["documents"]), read_texts(files["queries"])
        empty = [key for key, text in documents.items() if not text.strip()]
        if len(empty) == len(documents):
            raise EmbedlabError(f"Every document of {files['documents']} has an empty text.")
        if empty:
            warn(
                f"{files['documents']}: the documents {some(empty)} have an empty text, and cannot be found."
            )
        dev, test = (
            judged(documents, queries, read_judgements(files[key]), files[key]) if key in files else []
            for key in ("dev", "judgements")
        )
        if not test:
            raise EmbedlabError(f"{files['judgements']} gives no query with a text a grade above 0.")
        return Texts([], cls.dev_apart_from(dev, test, "test"), test, list(documents.values()))

    @classmethod
    def corpus(cls, items: Texts[Query]) -> list[str]:
        return list(items.documents)

    def encoded_by(self, encoder: Encoder) -> Matrix:
        size = len(self.items.documents)
        return np.vstack([encoder.encode(self.texts[:size]), encoder.encode_queries(self.texts[size:])])

    @cached_property
    def texts(self) -> list[str]:
        return [*self.items.documents, *(query.text for query in (*self.items.dev, *self.items.test))]

    def prepare(self, baseline: str) -> Callable[[slice], Matrix]:
        """The baseline's index: a function from a slice of the queries in `texts` to their scores."""
        if baseline not in self._indexes:
            documents = self.items.documents
            if baseline == lexical.BM25:
                scores = lexical.bm25(documents, self.stemmer)
                self._indexes[baseline] = lambda queries: scores(self.texts[queries])
            else:
                rows = lexical.tfidf(documents, self.texts)
                columns = rows[: len(documents)].T.tocsr()
                self._indexes[baseline] = lambda queries: (rows[queries] @ columns).toarray()
        return self._indexes[baseline]

    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> tuple[Outcomes, dict[str, Any]]:
        size = len(self.items.documents)
        queries = self.items.dev if on_dev else self.items.test
        first = size if on_dev else size + len(self.items.dev)  # the first query's place in `texts`
        step = max(1, _SCORES_AT_A_TIME // size)
        floor = 0 if features.vectors is None else -np.inf  # a baseline finds no document without a match
        measures = []
        for start in range(0, len(queries), step):
            block = queries[start : start + step]
            scores = self._scores(features, slice(first + start, first + start + len(block)))
            for own, query in zip(scores, block, strict=True):
                itself = [place for place, grade in query.grades if grade == ITSELF]
                found = ranking(own, floor, itself)
                measures.append(measured(found, [pair for pair in query.grades if pair[1] > 0]))
        ndcg, *others = np.array(measures).T
        names = f"recall@{_TOP}", f"recall@{_DEPTH}", f"mrr@{_TOP}"
        means = {name: 100 * float(values.mean()) for name, values in zip(names, others, strict=True)}
        return Items(ndcg), {**means, "queries": len(queries), "documents": size}

    def _scores(self, features: Features, queries: slice) -> Matrix:
        """The queries' scores for each document. Cosines and a baseline's scores are mixed as z-scores."""
        vectors, baseline, share = features
        parts = []
        if vectors is not None:
            parts.append(vectors[queries] @ vectors[: len(self.items.documents)].T)
        if baseline:
            parts.append(self.prepare(baseline)(queries))
        if len(parts) == 1:
            return np.asarray(parts[0])
        dense, sparse = (part / part.std(axis=1, keepdims=True).clip(min=1e-9) for part in parts)
        return np.asarray((1 - share) * dense + share * sparse)


def ranking(
    scores: NDArray[np.float32], above: float = -np.inf, without: list[int] | None = None
) -> list[int]:
    """The places of the best documents that score `above` a floor, leaving out those in `without`.

    Equal documents keep the file's order. Where every score is 0, none is found.
    """
    if not scores.any():
        return []
    if without:
        scores = scores.copy()
        scores[without] = -np.inf
    least = np.partition(scores, -_DEPTH)[-_DEPTH] if len(scores) > _DEPTH else -np.inf
    found = np.flatnonzero((scores >= least) & (scores > above))
    return list(found[np.argsort(-scores[found], kind="stable")[:_DEPTH]].tolist())


def measured(found: Sequence[int], grades: Sequence[tuple[int, int]]) -> tuple[float, float, float, float]:
    """A ranking's nDCG, whose gains are the grades, its recall at two depths, and its reciprocal rank."""
    of_document = dict(grades)
    gains = np.array([of_document.get(place, 0) for place in found], float)
    top = gains[:_TOP]
    ideal = sorted((grade for _, grade in grades), reverse=True)[:_TOP]
    ndcg = top @ _DISCOUNTS[: len(top)] / (ideal @ _DISCOUNTS[: len(ideal)])
    hits = np.flatnonzero(top)
    reciprocal_rank = 1 / (1 + int(hits[0])) if len(hits) else 0
    return float(ndcg), len(hits) / len(grades), np.count_nonzero(gains) / len(grades), reciprocal_rank


def _beir_files(origin: Origin) -> dict[str, InputFile]:
    """BEIR's files in the folder or zip archive at `task.path`, compressed or not, by their keys."""
    path = origin.files.get("path")
    sources = find_sources(path, origin.encoding, "task.encoding") if path else []
    found: dict[str, InputFile] = {}
    for key, name in {**_BEIR, "dev": "qrels/dev.tsv"}.items():
        endings = tuple(f"/{name}{suffix}" for suffix in ("", ".gz", ".bz2", ".xz", ".zst"))
        matches = [source for source in sources if f"/{source.name.as_posix()}".endswith(endings)]
        if len(matches) > 1:
            raise EmbedlabError(f"{path} holds both {matches[0]} and {matches[1]}: give one BEIR folder.")
        if matches:
            found[key] = matches[0]
    return found
