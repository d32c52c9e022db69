"""Train the tagger on an embedding, and score it on the test sentences.

Reading the data does not wait for PyTorch, which is imported when there is something to train.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from embedlab.datasets.splits import Splits, repeat_groups
from embedlab.datasets.user_tags import user_splits
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.export.model_file import as_saved
from embedlab.export.precision import FLOAT32
from embedlab.formats import private
from embedlab.formats.tagged.read import FORMATS
from embedlab.formats.tagged.sentences import TaggedSentence, Wanted
from embedlab.inference.tagging.lookup import Lookup
from embedlab.inference.tagging.spans import to_iob2
from embedlab.inference.tagging.tagger import Tagger
from embedlab.matrices import centred, unit_rows
from embedlab.settings import COLUMN, COUNT, POSITIVE, SEED, SWITCH, WIDTH, Rule, one_of, or_null
from embedlab.system.runtime import Runtime
from embedlab.tasks import shipping
from embedlab.tasks.base import Origin, Proxy, Score, Task, TaskData, side_by_side
from embedlab.tasks.families import BILSTM, CRF, TAGGERS, TAGGING, WINDOW
from embedlab.tasks.intervals import Interval, of_counts
from embedlab.tasks.outcomes import Mask, Outcomes
from embedlab.tasks.tagging import weights
from embedlab.tasks.tagging.overlap import shared_sentences

if TYPE_CHECKING:
    from embedlab.tasks.tagging.module import TaggerModule

_PREDICTIONS = "predictions.conll"
_OPTIONS = ("fine_tune", "case", "suffix", "viterbi")  # of the window tagger
_CRF_VERSION = 1  # raise it with any change to the tags of crf_baseline.py
_PROXY_STEPS = 200  # on little data it takes smaller batches, and more epochs, to have as many


class _Schedule(NamedTuple):
    """How a tagger is trained where that is left to `effort`: for about so many steps, at that rate."""

    steps: int
    fewest_epochs: int
    most_epochs: int
    lr: float


_SCHEDULES = {WINDOW: _Schedule(900, 2, 40, 0.005), BILSTM: _Schedule(8_000, 3, 40, 0.005)}


class WordTagging(Task):
    """A tag for each word, scored by accuracy. A tag that training never showed is simply an error."""

    store_id = "embedlab.tasks.tagging.task.WordTagging"
    version = 3
    key_defaults: ClassVar[Mapping[str, Any]] = {
        "model": WINDOW,
        shipping.PRECISION: None,
        **dict.fromkeys(_OPTIONS, False),
    }
    rules: ClassVar[Mapping[str, Rule]] = {
        "model": one_of(*TAGGERS),
        "epochs": COUNT,
        "lr": POSITIVE,
        "batch_size": COUNT,
        "seed": SEED,
        "units": WIDTH,
        **shipping.RULES,
        **dict.fromkeys(_OPTIONS, SWITCH),
    }
    uses_trainer = True
    baselines = (CRF,)
    predicts = Tagger
    outputs = (_PREDICTIONS,)
    section = TAGGING.section
    family = TAGGING.title
    file_keys = Splits._fields
    kinds: ClassVar[tuple[str, ...]] = ("pos",)
    layout_rules: ClassVar[Mapping[str, Rule]] = {
        "format": one_of("auto", *FORMATS),
        **dict.fromkeys(["word_column", "tag_column"], or_null(COLUMN)),
    }
    spans: ClassVar[bool] = False

    def __init__(self, splits: Splits, file_precision: str | None = None, **settings: Any) -> None:
        self.splits, self.file_precision, self.settings = splits, file_precision, settings

    @classmethod
    def load(cls, origin: Origin) -> TaskData:
        if origin.dataset:
            return super().load(origin)
        wanted = Wanted(origin.task if origin.task in cls.kinds else cls.kinds[0], **origin.layout)
        splits, how = user_splits(wanted, [origin.files.get(key) for key in cls.file_keys], origin.encoding)
        tags = {tag for sentence in splits.train for tag in sentence.tags}
        if not cls.spans and len(tags) == 1:
            raise EmbedlabError(
                f"Every training word of {origin.files['train']} has the tag {min(tags)!r}, so there is "
                "nothing to learn: if the tags are elsewhere, set task.tag_column."
            )
        return TaskData(splits, details={"split": how})

    @classmethod
    def dev_view(cls, items: Splits) -> Splits:
        return Splits(items.train, items.dev, [])

    @classmethod
    def corpus(cls, items: Splits) -> list[list[str]]:
        return [sentence.words for sentence in items.train]

    @classmethod
    def groups(cls, items: Splits) -> list[int]:
        return repeat_groups(*items)[-1]

    @classmethod
    def key_items(cls, items: Splits, settings: Mapping[str, Any], is_baseline: bool) -> dict[str, Any]:
        """The version of the rule for private words, where features of spelling would leave some out.

        None of the tagger's settings shapes the CRF, and so its key has none.
        """
        if is_baseline:
            return {"crf_version": _CRF_VERSION, "settings": {}, "grid": {}, "trainer": {}}
        if not (settings.get("fine_tune") or settings.get("suffix") or settings.get("model") == BILSTM):
            return {}
        words = {word for sentence in items.train for word in sentence.words}
        return {"private": private.VERSION} if any(map(private.looks_private, words)) else {}

    @classmethod
    def interval(cls, outcomes: Outcomes) -> Interval:
        return of_counts(outcomes)

    @classmethod
    def standard_settings(cls, items: Splits, settings: Mapping[str, Any]) -> dict[str, Any]:
        tokens = sum(len(sentence.words) for sentence in items.train)
        schedule = _SCHEDULES[settings.get("model", WINDOW)]
        epochs = round(schedule.steps / math.ceil(tokens / settings["batch_size"]))
        return {"epochs": min(max(epochs, schedule.fewest_epochs), schedule.most_epochs), "lr": schedule.lr}

    @classmethod
    def settings_for_use(cls, settings: Mapping[str, Any], *, is_kept: bool) -> dict[str, Any]:
        """The strong tagger if it is kept, unless the user has named the window tagger or an option of it."""
        if settings.get("model") is not None:
            return {}
        return {"model": BILSTM if is_kept and not any(map(settings.get, _OPTIONS)) else WINDOW}

    @classmethod
    def usual_baseline(cls, settings: Mapping[str, Any]) -> str | None:
        return CRF if settings.get("model") == BILSTM else None

    @classmethod
    def proxy(cls, origin: Origin, items: Splits, settings: Mapping[str, Any]) -> Proxy | None:
        """A tagger a quarter as wide, and briefly trained, for a search to try many candidates with.

        It gets rows of unit length, since long ones hurt it more than the real tagger.
        On mentions it does not rank as the tagger does (see scripts/proxy.py), and the BiLSTM has none.
        """
        if origin.task == "mention" or settings.get("model") == BILSTM:
            return None
        tokens = sum(len(sentence.words) for sentence in items.train)
        size = min(max(tokens // _PROXY_STEPS, 64), 512)
        epochs = min(max(round(_PROXY_STEPS * size / tokens), 1), 4)
        return Proxy(
            {"units": 25, "epochs": epochs, "lr": 0.008, "batch_size": size},
            2.5 * settings["epochs"] / epochs,
            lambda embedding: Embedding(embedding.words, unit_rows(centred(embedding.vectors))),
        )

    @classmethod
    def remarks(cls, items: Splits, outcomes: Outcomes | None) -> dict[str, Any]:
        remarks: dict[str, Any] = {"shared_sentences": shared_sentences(items, outcomes)}
        if left_out := getattr(items, "left_out", 0):
            remarks["left_out_documents"] = left_out
        return remarks

    def train(self, embedding: Embedding, runtime: Runtime) -> "TaggerModule":
        """The LightningModule after training, with the network of the epoch that was best on dev."""
        from embedlab.tasks.tagging.bilstm import BiLSTMTagger
        from embedlab.tasks.tagging.metrics import metric_for
        from embedlab.tasks.tagging.window import WindowTagger
        from embedlab.training.loop import fit

        train, dev, _ = self.splits
        lookup = Lookup(embedding, (sentence.words for sentence in (*train, *dev)))
        metric = metric_for(spans=self.spans)
        settings = dict(self.settings)
        module: TaggerModule
        if settings.pop("model", WINDOW) == BILSTM:  # which has what the options give, whatever they say
            own = {name: value for name, value in settings.items() if name not in _OPTIONS}
            module = BiLSTMTagger(lookup, train, dev, metric, **own)
        else:
            module = WindowTagger(lookup, train, dev, metric, **settings)
        fit(module, "tagger", runtime)
        return module

    def dev_score(self, embedding: Embedding, runtime: Runtime) -> float:
        return self.train(embedding, runtime).best_dev

    def evaluate(self, embedding: Embedding | str, runtime: Runtime) -> Score:
        """Train a tagger, and score the very `Tagger` that would be saved. A string stands for the CRF."""
        if isinstance(embedding, str):
            return self._evaluate_crf()
        module = self.train(embedding, runtime)
        tagger = Tagger(embedding, module.best, self.spans)
        precision = self.file_precision or FLOAT32
        if not self.file_precision and self.settings.get("model") == BILSTM:
            precision = shipping.smallest_precision(tagger, self._score_on_dev, module.best_dev)
        words = [sentence.words for sentence in self._test]
        lookup = Lookup(embedding, words)
        details = {
            "dev_score": module.best_dev,
            "best_epoch": module.best_epoch,
            "tagger": self.settings,
            **module.metadata,
        }
        if precision != FLOAT32 or self.settings.get("model") == BILSTM:
            details |= shipping.described(tagger, precision)
        shipped = tagger if precision == FLOAT32 else as_saved(tagger, precision)
        score = self._scored(shipped.tag(words), lookup.covered[lookup.rows(words)], details)
        score = replace(score, kept={weights.WEIGHTS: weights.to_bytes(tagger.network)})
        if score.coverage or score.score is None:
            return score
        examples = side_by_side(embedding, list(chain.from_iterable(words)))
        score.details["reason"] = f"the embedding knows no word of the test sentences{examples}"
        return replace(score, score=None, ci95=None, outcomes=None)

    def predictor(self, subject: Embedding, details: Mapping[str, Any], kept: Path | None) -> Tagger:
        assert kept
        return Tagger(subject, weights.read_network(kept / weights.WEIGHTS), self.spans)

    def _score_on_dev(self, tagger: Tagger) -> float:
        return self._points(tagger.tag(sentence.words for sentence in self.splits.dev))

    def _points(self, on_dev: Sequence[list[str]]) -> float:
        """The score of these tags for the dev sentences."""
        from embedlab.tasks.tagging.metrics import metric_for

        metric = metric_for(spans=self.spans)
        metric.update(on_dev, [sentence.tags for sentence in self.splits.dev])
        return 100 * float(metric.compute())

    @property
    def _test(self) -> Sequence[TaggedSentence]:
        """The sentences to score, which for a dev view are those of dev."""
        return self.splits.test or self.splits.dev

    def _evaluate_crf(self) -> Score:
        from embedlab.tasks.tagging import crf_baseline

        train, dev, _ = self.splits
        predicted = crf_baseline.tag(train, [sentence.words for sentence in (*dev, *self._test)])
        if self.spans:
            predicted = list(map(to_iob2, predicted))
        on_dev, on_test = predicted[: len(dev)], predicted[len(dev) :]
        covered = np.ones(sum(map(len, on_test)), bool)
        return self._scored(on_test, covered, {"dev_score": self._points(on_dev)})

    def _scored(self, predicted: Sequence[list[str]], covered: Mask, details: Mapping[str, Any]) -> Score:
        from embedlab.tasks.tagging.metrics import metric_for
        from embedlab.tasks.tagging.scoring import scored

        metric = metric_for(spans=self.spans)
        return scored(metric, predicted, self._test, self.splits.train, covered, details, _PREDICTIONS)


class SpanTagging(WordTagging):
    """Spans, scored by F1. Whatever scheme the files use, the tagger learns IOB2."""

    store_id = "embedlab.tasks.tagging.task.SpanTagging"
    kinds, spans = ("ner", "chunk", "mention"), True

    def __init__(self, splits: Splits, **settings: Any) -> None:
        rewritten = (
            [sentence._replace(tags=to_iob2(sentence.tags)) for sentence in split] for split in splits
        )
        super().__init__(Splits(*rewritten), **settings)
