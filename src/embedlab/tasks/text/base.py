"""What text tasks share: vectors for their texts, and settings that are chosen on dev data."""

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from embedlab.datasets import repeats
from embedlab.datasets.texts import Texts
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.inference.pooling import WEIGHTINGS, Pooled
from embedlab.matrices import Matrix, unit_rows
from embedlab.settings import SWITCH, Rule, one_of, or_null
from embedlab.system.progress import warn
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Score, Task, TaskData, side_by_side
from embedlab.tasks.intervals import estimate
from embedlab.tasks.outcomes import Outcomes
from embedlab.tasks.text import lexical
from embedlab.tasks.text.lexical import TFIDF

_WARM_UP = " ".join([*(f"Qz{number}" for number in range(600)), "Qz" * 40, "Mr. I"])  # takes each path


class Encoder(Protocol):
    """Such as a transformer, which may treat queries unlike other texts."""

    def encode(self, texts: Sequence[str]) -> Matrix: ...

    def encode_queries(self, texts: Sequence[str]) -> Matrix: ...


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
    def repeat_groups(cls, *parts: Sequence[Any]) -> list[list[int]]:
        """For each part, a number for each item, which near repeats share."""
        return repeats.groups(*([item.text for item in part] for part in parts))

    @classmethod
    def groups(cls, items: Texts[Any]) -> list[int]:
        return cls.repeat_groups(*items[:3])[-1]

    @classmethod
    def key_items(cls, items: Any, settings: Mapping[str, Any], is_baseline: bool) -> dict[str, Any]:
        return {"lexical_version": lexical.VERSION} if is_baseline or settings.get("lexical") else {}

    @classmethod
    def dev_apart_from(cls, dev: list[Any], others: list[Any], names: str) -> list[Any]:
        """The user's dev items without those that repeat the `others`, on which nothing may be chosen."""
        if not dev:
            return dev
        if (shared := repeats.among(*cls.repeat_groups(dev, others))).any():
            warn(f"{shared.sum():,} of the {len(dev):,} dev items repeat {names} items, and are left out.")
        return list(compress(dev, ~shared))

    @classmethod
    def with_dev(cls, items: Texts[Any]) -> Texts[Any]:
        """Without dev items, a fixed third of the test items become those.

        Items that begin with the same text stay together, and so do near repeats.
        """
        if items.dev:
            return items
        (firsts,), (groups,) = repeats.groups([item[0] for item in items.test]), cls.repeat_groups(items.test)
        places = dict(sorted(zip(groups, firsts, strict=True)))
        held = np.array([places[group] % 3 == 0 for group in groups], bool)
        return items._replace(dev=list(compress(items.test, held)), test=list(compress(items.test, ~held)))

    @classmethod
    def dev_view(cls, items: Texts[Any]) -> Texts[Any] | None:
        items = cls.with_dev(items) if cls.holds_out else items
        return items._replace(test=[]) if items.dev else None

    @classmethod
    def test_view(cls, data: TaskData, title: str) -> TaskData:
        if data.items.dev:
            return data
        if not ((items := cls.with_dev(data.items)).test and items.dev):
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
            _warm_up(embedding, pooling)
            found, seconds[pooling] = _timed(lambda: self._pooled(embedding, pooling))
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

    def encoded_by(self, encoder: Encoder) -> Matrix:
        """A row for each of `texts`."""
        return encoder.encode(self.texts)

    def _pooled(self, subject: Embedding | Encoder, pooling: str | None) -> Pooled:
        if isinstance(subject, Embedding):
            return subject.pooled(self.texts, subject.pooling_by(pooling))
        return Pooled(self.encoded_by(subject), 1.0)

    def _poolings(self, embedding: Subject) -> list[str | None]:
        return embedding.weightings(self.pooling) if isinstance(embedding, Embedding) else [None]


def _warm_up(subject: Embedding | Encoder, pooling: str | None) -> None:
    """Encode a text first, so that loading is not timed."""
    if isinstance(subject, Embedding):
        subject.pooled([_WARM_UP], subject.pooling_by(pooling))
    else:
        subject.encode([_WARM_UP])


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
