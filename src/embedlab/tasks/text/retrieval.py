"""Search: the documents in order of their cosine with a query, scored by nDCG@10 as trec_eval has it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from embedlab.datasets.texts import Document, Query, Texts, judged
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.export.model_file import as_saved
from embedlab.export.precision import FLOAT32
from embedlab.formats.paths import find_sources
from embedlab.formats.source import InputFile
from embedlab.formats.texts.collections import read_judgements, read_texts
from embedlab.formats.texts.documents import read_documents
from embedlab.formats.texts.records import check_fit, some
from embedlab.inference.embedding import PieceEmbedding
from embedlab.inference.texts.index import Index, ranking
from embedlab.inference.texts.postings import Postings
from embedlab.matrices import Matrix, unit_rows
from embedlab.settings import COLUMNS, Rule, or_null
from embedlab.system.progress import warn
from embedlab.tasks import shipping
from embedlab.tasks.base import Origin
from embedlab.tasks.families import BM25, TFIDF
from embedlab.tasks.text.base import Encoder, Features, Measured, Subject, TextTask
from embedlab.tasks.text.ranking import DEPTH, Ranking, as_trec_run, measured, without_itself

_RUN = "run.trec"
_USUAL_SHARE = 0.5  # of BM25, where no judgements can choose it
_SCORES_AT_A_TIME = 1 << 23
_BEIR = {"documents": "corpus.jsonl", "queries": "queries.jsonl", "judgements": "qrels/test.tsv"}


def _is_stemmer(name: Any) -> bool:
    import Stemmer

    return name is None or name in Stemmer.algorithms()


class Retrieval(TextTask):
    """Finding the documents that are relevant to each query."""

    store_id = "embedlab.tasks.text.Retrieval"
    version = 2
    metric = "ndcg@10"
    predicts = Index
    outputs = (_RUN,)
    kinds = ("retrieval",)
    usual_dataset = "cranfield"
    rules: ClassVar = {"stemmer": Rule(_is_stemmer, "null, or a language of Snowball's, such as english")}
    file_keys = ("path", *_BEIR)
    needed_files = (("path",), ("documents",))
    layout_rules: ClassVar[Mapping[str, Rule]] = {"text_column": or_null(COLUMNS)}
    baselines = (BM25, TFIDF)
    holds_out = True
    chooses_on_dev = True

    def __init__(self, items: Texts[Query], stemmer: str | None = None, **settings: Any) -> None:
        super().__init__(items, **settings)
        self.stemmer = stemmer
        self._postings: dict[str, Postings] = {}

    @classmethod
    def read(cls, origin: Origin) -> Texts[Query]:
        """The documents and the judged queries. Documents alone are enough to build an index."""
        if [key for key, path in origin.files.items() if path] == ["documents"]:
            path = str(origin.files["documents"])
            sources = find_sources(path, origin.encoding, "task.encoding")
            check_fit(sources)
            return Texts([], [], [], _documents(read_documents(sources, path, **origin.layout), path))
        files = _beir_files(origin) | {key: origin.source(key) for key in _BEIR if origin.files.get(key)}
        if missing := [key for key in _BEIR if key not in files]:
            key = missing[0]
            if not origin.files.get("path"):
                raise EmbedlabError(f"Your own task data needs task.{key} too.")
            raise EmbedlabError(
                f"{origin.files['path']} is no BEIR folder, since it has no {_BEIR[key]}: give task.{key}."
            )
        check_fit(list(files.values()))
        documents, queries = read_texts(files["documents"], **origin.layout), read_texts(files["queries"])
        listed = _documents(documents, files["documents"])
        dev, test = (
            judged(documents, queries, read_judgements(files[key]), files[key]) if key in files else []
            for key in ("dev", "judgements")
        )
        if not test:
            raise EmbedlabError(f"{files['judgements']} gives no query with a text a grade above 0.")
        return Texts([], cls.dev_apart_from(dev, test, "test"), test, listed)

    @classmethod
    def check_scorable(cls, items: Texts[Query]) -> None:
        if not items.test:
            raise EmbedlabError(
                "Your own task data needs task.queries and task.judgements too. Without them, `embedlab "
                "search` can still build an index."
            )

    @classmethod
    def corpus(cls, items: Texts[Query]) -> list[str]:
        return [document.text for document in items.documents]

    def encoded_by(self, encoder: Encoder) -> Matrix:
        size = len(self.items.documents)
        return np.vstack([encoder.encode(self.texts[:size]), encoder.encode_queries(self.texts[size:])])

    @cached_property
    def texts(self) -> list[str]:
        return [*self.corpus(self.items), *(query.text for query in (*self.items.dev, *self.items.test))]

    def prepare(self, baseline: str) -> Postings:
        if baseline not in self._postings:
            self._postings[baseline] = Postings.of(self.corpus(self.items), baseline, self.stemmer)
        return self._postings[baseline]

    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> Measured:
        queries = self.items.dev if on_dev else self.items.test
        first = len(self.items.documents) + (0 if on_dev else len(self.items.dev))
        postings = self.prepare(features.baseline) if features.baseline else None
        rankings = []
        for query, cosines in zip(queries, self._cosines(features.vectors, first, len(queries)), strict=True):
            matches = postings.scores(query.text) if postings else None
            rankings.append(without_itself(query, ranking(cosines, matches, features.share, DEPTH + 1)))
        return measured(queries, rankings) if on_dev else self._tested(rankings)

    def shipped(self, features: Features, dev_score: float | None, **chosen: Any) -> Measured:
        """Dev data chooses the index's precision, and whether it needs vectors for unseen words."""
        index = self._index(features)
        precision = self.file_precision or FLOAT32
        has_unseen = True
        if dev_score is not None and index.embedding is not None:
            smaller = _without_unseen(index)
            if smaller is not index and shipping.shows_no_loss(self._score_on_dev(smaller), dev_score):
                index, has_unseen = smaller, False
            precision = self.file_precision or shipping.smallest_precision(
                index, self._score_on_dev, dev_score
            )
        found = self._tested(self._rankings(as_saved(index, precision), self.items.test))
        return found._replace(
            details={**found.details, **shipping.described(index, precision), "has_unseen": has_unseen}
        )

    def predictor(self, subject: Subject, details: Mapping[str, Any], kept: Path | None) -> Index:
        """The index, which is built again. Settings that the `details` lack are those that suit most data."""
        if isinstance(subject, str):
            return self._index(Features(None, subject, 1.0, None))
        assert isinstance(subject, Embedding)
        embedding = subject.with_pooling(details.get("pooling") or subject.weightings(self.pooling)[-1])
        vectors = unit_rows(embedding.encode(self.corpus(self.items)))
        baseline = self.baselines[0] if self.lexical else None
        index = self._index(
            Features(vectors, baseline, details.get("lexical_share", _USUAL_SHARE), embedding)
        )
        return index if details.get("has_unseen", True) else _without_unseen(index)

    def _index(self, features: Features) -> Index:
        ids = [document.id for document in self.items.documents]
        vectors = None if features.vectors is None else features.vectors[: len(ids)]
        postings = self.prepare(features.baseline) if features.baseline else None
        return Index(ids, features.embedding, vectors, postings, features.share)

    def _cosines(self, vectors: Matrix | None, first: int, count: int) -> Iterator[Matrix | None]:
        """For each of so many queries from that place in `texts`, its cosine with every document."""
        size = len(self.items.documents)
        step = max(1, _SCORES_AT_A_TIME // size)
        for start in range(first, first + count, step):
            stop = min(start + step, first + count)
            yield from [None] * (stop - start) if vectors is None else vectors[start:stop] @ vectors[:size].T

    def _rankings(self, index: Index, queries: Sequence[Query]) -> list[Ranking]:
        place_of = {name: place for place, name in enumerate(index.ids)}
        rankings = []
        for query in queries:
            hits = index.search(query.text, DEPTH + 1)
            found = [place_of[hit.id] for hit in hits], [hit.score for hit in hits]
            rankings.append(without_itself(query, found))
        return rankings

    def _score_on_dev(self, index: Index) -> float:
        return measured(self.items.dev, self._rankings(index, self.items.dev)).score

    def _tested(self, rankings: Sequence[Ranking]) -> Measured:
        """The outcomes of these rankings for the test queries, with the file that lists them."""
        found = measured(self.items.test, rankings)
        run = as_trec_run(self.items.test, rankings, self.items.documents)
        return found._replace(
            details={**found.details, "documents": len(self.items.documents)}, files={_RUN: run}
        )


def _without_unseen(index: Index) -> Index:
    """The index without the n-grams for a query's unseen words, or as it is if it has none to spare."""
    embedding = index.embedding
    if embedding is None or isinstance(embedding, PieceEmbedding) or embedding.unseen is None:
        return index
    return replace(index, embedding=replace(embedding, unseen=None))


def _documents(texts: Mapping[str, str], name: object) -> list[Document]:
    """The documents, of which some may have no text, but not all."""
    empty = [key for key, text in texts.items() if not text.strip()]
    if len(empty) == len(texts):
        raise EmbedlabError(f"Every document of {name} has an empty text.")
    if empty:
        warn(f"{name}: the documents {some(empty)} have an empty text, and cannot be found.")
    return list(starmap(Document, texts.items()))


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
