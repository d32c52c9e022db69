"""What text tasks share: vectors for their texts, and settings that are chosen on dev data."""

import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from embedlab.tasks import shipping
from embedlab.tasks.base import Score, Task, TaskData, side_by_side
from embedlab.tasks.families import TEXTS, TFIDF
from embedlab.tasks.intervals import estimate
from embedlab.tasks.outcomes import Outcomes
from embedlab.tasks.text import lexical
from embedlab.tasks.text.choices import Choices, Grid, climb

# A text that takes every path of the tokeniser and of pooling, so that all their kernels get loaded.
_WARM_UP = " ".join([*(f"Qz{number}" for number in range(600)), "Qz" * 40, "Mr. I"])


class Encoder(Protocol):
    """A model of whole texts, such as a transformer, which may treat queries unlike other texts."""

    def encode(self, texts: Sequence[str]) -> Matrix: ...

    def encode_queries(self, texts: Sequence[str]) -> Matrix: ...


Subject = Embedding | Encoder | str
"""What is scored. A string names a lexical baseline."""


class Features(NamedTuple):
    """What a task's `texts` are scored by: vectors, a lexical baseline, or both."""

    vectors: Matrix | None  # a row of unit length for each text
    baseline: str | None
    share: float  # the baseline's weight, where there are both
    embedding: Embedding | None  # that made the vectors, with its pooling; a transformer's have none

    @property
    def can_be_saved(self) -> bool:
        return self.vectors is None or self.embedding is not None


class Measured(NamedTuple):
    """What a task found under some settings. The last two are as in a `Score`."""

    outcomes: Outcomes
    details: dict[str, Any]
    files: Mapping[str, str] = {}
    kept: Mapping[str, bytes] = {}

    @property
    def score(self) -> float:
        """The score without an interval, or minus infinity if there is none."""
        each_once = np.ones((1, len(self.outcomes.covered)))
        with np.errstate(invalid="ignore", divide="ignore"):
            score = float(self.outcomes.scorer(self.outcomes.covered)(each_once)[0])
        return -np.inf if np.isnan(score) else score


class TextTask(Task):
    """A task that pools word vectors into texts' vectors, and chooses its settings on dev data."""

    family = TEXTS.title
    scores_texts = True
    rules: ClassVar[Mapping[str, Rule]] = {
        "pooling": or_null(one_of(*WEIGHTINGS)),
        "lexical": SWITCH,
        **shipping.RULES,
    }
    baselines: ClassVar[tuple[str, ...]] = (TFIDF,)
    metric: ClassVar[str]
    key_defaults: ClassVar[Mapping[str, Any]] = {shipping.PRECISION: None}
    shares: ClassVar[Choices] = Choices.of(0.1, 0.3, 0.5, 0.7, 0.9)  # the weights tried for a baseline

    def __init__(
        self,
        items: Texts[Any],
        pooling: str | None = None,
        lexical: bool = False,
        file_precision: str | None = None,
    ) -> None:
        self.items = items
        self.pooling = pooling
        self.lexical = lexical
        self.file_precision = file_precision

    @property
    @abstractmethod
    def texts(self) -> list[str]:
        """All the texts that need a vector."""

    @abstractmethod
    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> Measured:
        """The outcomes on dev or on test under the `chosen` settings."""

    def shipped(self, features: Features, dev_score: float | None, **chosen: Any) -> Measured:
        """The outcomes on test of the predictor as it would be saved, if the task has one."""
        return self.outcomes(features, on_dev=False, **chosen)

    def grid(self, *, has_baseline: bool) -> Grid:
        """The task's own settings that dev data chooses."""
        return {}

    def merit(self, measured: Measured) -> float:
        """What settings are chosen by."""
        return measured.score

    @abstractmethod
    def prepare(self, baseline: str) -> Any:
        """Build and keep the baseline's features or index, and return them."""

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
        shared = repeats.among(*cls.repeat_groups(dev, others))
        if shared.any():
            warn(f"{shared.sum():,} of the {len(dev):,} dev items repeat {names} items, and are left out.")
        return list(compress(dev, ~shared))

    @classmethod
    def with_dev(cls, items: Texts[Any]) -> Texts[Any]:
        """The items with a dev part: where they have none, a fixed third of the test items becomes it.

        Items that begin with the same text stay together, and so do near repeats.
        """
        if items.dev:
            return items
        (firsts,) = repeats.groups([item[0] for item in items.test])
        (groups,) = cls.repeat_groups(items.test)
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
        items = cls.with_dev(data.items)
        if not (items.test and items.dev):
            raise EmbedlabError(f"{title} has too few items to hold some out as dev: set hold_out=false.")
        split = f"{len(items.dev):,} dev and {len(items.test):,} test items; hold_out=false scores them all"
        return replace(data, items=items, details={**data.details, "split": split})

    def evaluate(self, embedding: Subject, runtime: Runtime) -> Score:
        """The score on test, under the settings that do best on dev. A dev view is scored on dev."""
        trials = _Trials(self, embedding)
        grid = trials.grid()
        chosen = {name: choices.start for name, choices in grid.items()}
        details: dict[str, Any] = {}
        if self.items.dev:
            chosen = climb(grid, chosen, lambda point: self.merit(trials.on_dev(point)))
            dev_score = trials.on_dev(chosen).score
            details["dev_score"] = dev_score if dev_score > -np.inf else None
        measured = (
            trials.on_test(chosen, details.get("dev_score")) if self.items.test else trials.on_dev(chosen)
        )
        outcomes = measured.outcomes
        speed = round(len(self.texts) / trials.seconds(chosen["pooling"]))
        details |= {**chosen, **measured.details, "texts_per_second": speed}

        found = estimate(outcomes)
        coverage = trials.encoded(chosen["pooling"]).coverage
        if isinstance(embedding, Embedding) and not coverage:
            sides = side_by_side(embedding, " ".join(self.texts[:100]).split())
            details |= {"reason": f"the embedding knows no word of the texts{sides}", "dev_score": None}
        elif np.isnan(found.score):
            details["reason"] = "the pairs all have the same rating, or the same cosine"
        else:
            files, kept = dict(measured.files), dict(measured.kept)
            return Score(
                self.metric, found.score, self.interval(outcomes), coverage, details, outcomes, files, kept
            )
        return Score(self.metric, None, None, coverage, details)

    def encoded_by(self, encoder: Encoder) -> Matrix:
        """The encoder's vector for each of `texts`."""
        return encoder.encode(self.texts)


class _Encoded(NamedTuple):
    vectors: Matrix | None  # of unit length; a baseline has none
    coverage: float
    seconds: float


class _Trials:
    """One subject on one task, under whichever settings are tried. Nothing is worked out twice."""

    def __init__(self, task: TextTask, subject: Subject) -> None:
        self._task = task
        self._subject = subject
        self._encoded: dict[str | None, _Encoded] = {}
        self._on_dev: dict[tuple[Any, ...], Measured] = {}
        self._baseline = task.baselines[0] if task.lexical else None
        if isinstance(subject, str):
            self._baseline = subject
        self._own = task.grid(has_baseline=bool(self._baseline))
        began = time.perf_counter()
        if self._baseline:
            task.prepare(self._baseline)
        self._baseline_seconds = time.perf_counter() - began

    def grid(self) -> Grid:
        """All that dev data may choose: the pooling, the task's own settings, and the baseline's weight."""
        poolings: Sequence[str | None] = [None]
        if isinstance(self._subject, Embedding):
            poolings = self._subject.weightings(self._task.pooling)
        if isinstance(self._subject, str):
            shares = Choices.of(1.0)
        else:
            shares = self._task.shares if self._baseline else Choices.of(0.0)
        return {"pooling": Choices.of(*poolings), **self._own, "lexical_share": shares}

    def encoded(self, pooling: str | None) -> _Encoded:
        if pooling not in self._encoded:
            self._encoded[pooling] = self._encode(pooling)
        return self._encoded[pooling]

    def on_dev(self, chosen: Mapping[str, Any]) -> Measured:
        key = tuple(chosen.values())
        if key not in self._on_dev:
            own = {name: chosen[name] for name in self._own}
            self._on_dev[key] = self._task.outcomes(self._features(chosen), on_dev=True, **own)
        return self._on_dev[key]

    def on_test(self, chosen: Mapping[str, Any], dev_score: float | None) -> Measured:
        features = self._features(chosen)
        own = {name: chosen[name] for name in self._own}
        if features.can_be_saved:
            return self._task.shipped(features, dev_score, **own)
        return self._task.outcomes(features, on_dev=False, **own)

    def _features(self, chosen: Mapping[str, Any]) -> Features:
        subject, pooling = self._subject, chosen["pooling"]
        embedding = subject.with_pooling(pooling) if isinstance(subject, Embedding) else None
        return Features(self.encoded(pooling).vectors, self._baseline, chosen["lexical_share"], embedding)

    def seconds(self, pooling: str | None) -> float:
        """The time that it took to encode and to index all the texts."""
        return self._baseline_seconds + self.encoded(pooling).seconds

    def _encode(self, weighting: str | None) -> _Encoded:
        """Encode the task's texts. One other text goes first, so that loading is not timed."""
        subject = self._subject
        if isinstance(subject, str):
            return _Encoded(None, 1.0, 0.0)
        if isinstance(subject, Embedding):
            pooling = subject.pooling_by(weighting)
            subject.pooled([_WARM_UP], pooling)
            began = time.perf_counter()
            pooled = subject.pooled(self._task.texts, pooling)
        else:
            subject.encode([_WARM_UP])
            began = time.perf_counter()
            pooled = Pooled(self._task.encoded_by(subject), 1.0)
        seconds = time.perf_counter() - began
        return _Encoded(unit_rows(pooled.vectors), pooled.coverage, seconds)
