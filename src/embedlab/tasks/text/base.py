"""What text tasks share: vectors for their texts, and settings that are chosen on dev data."""

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from embedlab.datasets.texts import Texts, shuffled_place
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.matrices import Matrix, unit_rows
from embedlab.pieces import Pieces
from embedlab.pooling import MEAN, SIF, WEIGHTINGS, Pooled
from embedlab.runtime import Runtime
from embedlab.settings import SWITCH, Rule, one_of, or_null
from embedlab.tasks.base import Score, Task, TaskData, side_by_side
from embedlab.tasks.intervals import estimate
from embedlab.tasks.outcomes import Outcomes
from embedlab.tasks.text.lexical import TFIDF

_WARM_UP = " ".join([*(f"Qz{number}" for number in range(600)), "Qz" * 40, "Mr. I"])  # takes each path


class Encoder(Protocol):
    """Such as a transformer."""

    def encode(self, texts: Sequence[str]) -> Matrix: ...


Subject = Embedding | Encoder | str
"""What is scored. A string names a lexical baseline."""


class Features(NamedTuple):
    """Of the task's `texts`."""

    vectors: Matrix | None  # of unit length
    baseline: str | None
    share: float  # of the baseline, where there are both


class TextTask(Task):
    family = "Texts"
    rules: ClassVar[Mapping[str, Rule]] = {"pooling": or_null(one_of(*WEIGHTINGS)), "lexical": SWITCH}
    baselines: ClassVar[tuple[str, ...]] = (TFIDF,)
    metric: ClassVar[str]
    ladders: ClassVar[
        Mapping[str, Sequence[Any]]
    ] = {}  # what dev data chooses from, by steps from the middle
    shares: ClassVar[Sequence[float]] = (0.1, 0.3, 0.5, 0.7, 0.9)

    def __init__(self, items: Texts[Any], pooling: str | None = None, lexical: bool = False) -> None:
        self.items, self.pooling, self.lexical = items, pooling, lexical

    @property
    @abstractmethod
    def texts(self) -> list[str]:
        """All that need a vector."""

    @abstractmethod
    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> tuple[Outcomes, dict[str, Any]]:
        """With details for the result."""

    @abstractmethod
    def prepare(self, baseline: str) -> Any:
        """The baseline's features or index, which are kept."""

    @classmethod
    def dev_view(cls, items: Texts[Any]) -> Texts[Any] | None:
        items = _with_dev(items) if cls.holds_out else items
        return items._replace(test=[]) if items.dev else None

    @classmethod
    def test_view(cls, data: TaskData, title: str) -> TaskData:
        if data.items.dev:
            return data
        if not ((items := _with_dev(data.items)).test and items.dev):
            raise EmbedlabError(f"{title} has too few items to hold some out as dev: set hold_out=false.")
        split = f"{len(items.dev):,} dev and {len(items.test):,} test items; hold_out=false scores them all"
        return replace(data, items=items, details={**data.details, "split": split})

    def evaluate(self, embedding: Subject, runtime: Runtime) -> Score:
        """A dev view has no test items, and is scored on dev."""
        seconds: dict[str | None, float] = {}
        baseline = embedding if isinstance(embedding, str) else self.baselines[0] if self.lexical else None
        if baseline:
            seconds[baseline] = _timed(lambda: self.prepare(baseline))[1]

        @cache
        def encoded(pooling: str | None) -> Pooled | None:
            if isinstance(embedding, str):
                return None
            _encode(embedding, [_WARM_UP], pooling)  # so that loading is not timed
            found, seconds[pooling] = _timed(lambda: _encode(embedding, self.texts, pooling))
            return Pooled(unit_rows(found.vectors), found.coverage)

        @cache
        def tried(on_dev: bool, pooling: str | None, lexical_share: float, **rest: Any) -> Any:
            pooled = encoded(pooling)
            return self.outcomes(
                Features(pooled and pooled.vectors, baseline, lexical_share), on_dev=on_dev, **rest
            )

        both = baseline and not isinstance(embedding, str)
        ladders = {"pooling": self._poolings(embedding), **self.ladders}
        ladders["lexical_share"] = self.shares if both else [float(bool(baseline))]
        chosen = {name: ladder[len(ladder) // 2] for name, ladder in ladders.items()}
        details: dict[str, Any] = {}
        if self.items.dev:
            chosen, dev = _climb(ladders, chosen, lambda point: _points(tried(True, **point)[0]))
            details["dev_score"] = dev if dev > -np.inf else None
        outcomes, more = tried(not self.items.test, **chosen)
        spent = sum(seconds.get(key, 0) for key in {baseline or "", chosen["pooling"]})
        details |= {**chosen, **more, "texts_per_second": round(len(self.texts) / spent)}

        pooled, found = encoded(chosen["pooling"]), estimate(outcomes)
        coverage = pooled.coverage if pooled else 1.0
        if isinstance(embedding, Embedding) and not coverage:
            sides = side_by_side(embedding, " ".join(self.texts[:100]).split())
            details |= {"reason": f"the embedding knows no word of the texts{sides}", "dev_score": None}
        elif np.isnan(found.score):
            details["reason"] = "the pairs all have the same rating, or the same cosine"
        else:
            return Score(self.metric, found.score, self.interval(outcomes), coverage, details, outcomes)
        return Score(self.metric, None, None, coverage, details)

    def interval(self, outcomes: Outcomes) -> tuple[float, float] | None:
        return estimate(outcomes).interval

    def _poolings(self, embedding: Subject) -> list[str | None]:
        """One that came with the embedding is not chosen again."""
        if not isinstance(embedding, Embedding) or isinstance(embedding.unseen, Pieces):
            return [None]
        given = self.pooling or (embedding.pooling and embedding.pooling.weighting)
        return [given] if given else [MEAN, SIF]


def _encode(subject: Embedding | Encoder, texts: Sequence[str], pooling: str | None) -> Pooled:
    if isinstance(subject, Embedding):
        return subject.pooled(texts, subject.pooling_by(pooling))
    return Pooled(subject.encode(texts), 1.0)


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def _points(outcomes: Outcomes) -> float:
    with np.errstate(invalid="ignore", divide="ignore"):
        score = float(outcomes.scorer(outcomes.covered)(np.ones((1, len(outcomes.covered))))[0])
    return -np.inf if np.isnan(score) else score


def _climb(
    ladders: Mapping[str, Sequence[Any]], best: dict[str, Any], score: Callable[[dict[str, Any]], float]
) -> tuple[dict[str, Any], float]:
    """One setting after another goes up its ladder, or else down, for as long as the score rises."""
    most = score(best)
    for name, ladder in ladders.items():
        start = ladder.index(best[name])
        for values in ladder[start + 1 :], ladder[:start][::-1]:
            for value in values:
                if (found := score(point := best | {name: value})) <= most:
                    break
                best, most = point, found
            if best[name] != ladder[start]:
                break
    return best, most


def _with_dev(items: Texts[Any]) -> Texts[Any]:
    """Without dev items, a fixed third of the test items become those, by their first text alone."""
    if items.dev:
        return items
    held = [shuffled_place(item[0]) % 3 == 0 for item in items.test]
    dev, test = ([item for item, at in zip(items.test, held, strict=True) if at == side] for side in (1, 0))
    return items._replace(dev=dev, test=test)
