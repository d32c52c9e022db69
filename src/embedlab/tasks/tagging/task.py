"""Train the tagger on an embedding, and score it on the test sentences.

Reading the data does not wait for PyTorch, which is imported when there is something to train.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from embedlab.datasets.splits import Splits, repeat_groups
from embedlab.datasets.user_tags import user_splits
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats import private
from embedlab.formats.tagged.read import FORMATS
from embedlab.formats.tagged.sentences import TaggedSentence, Wanted
from embedlab.matrices import centred, unit_rows
from embedlab.settings import COLUMN, COUNT, POSITIVE, SEED, SWITCH, WIDTH, Rule, one_of, or_null
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin, Proxy, Score, Task, TaskData, side_by_side
from embedlab.tasks.intervals import Interval, of_counts
from embedlab.tasks.outcomes import Outcomes, Sentences
from embedlab.tasks.tagging.overlap import shared_sentences
from embedlab.tasks.tagging.spans import to_iob2

if TYPE_CHECKING:
    from embedlab.tasks.tagging.tagger import TaggerModule

WEIGHTS, _PREDICTIONS = "tagger.safetensors", "predictions.conll"
_OPTIONS = ("fine_tune", "case", "suffix", "viterbi")
_STEPS, _EPOCHS, _RATE = 900, (2, 40), 0.005  # under effort=standard
_PROXY_STEPS = 200  # on little data it takes smaller batches, and more epochs, to have as many


class WordTagging(Task):
    """A tag for each word, scored by accuracy. A tag that training never showed is simply an error."""

    store_id = "embedlab.tasks.tagging.task.WordTagging"
    version = 3
    key_defaults: ClassVar[Mapping[str, Any]] = dict.fromkeys(_OPTIONS, False)
    rules: ClassVar[Mapping[str, Rule]] = {
        **{"epochs": COUNT, "lr": POSITIVE, "batch_size": COUNT, "seed": SEED, "units": WIDTH},
        **dict.fromkeys(_OPTIONS, SWITCH),
    }
    uses_trainer, outputs = True, (_PREDICTIONS,)
    section, family, file_keys = "tagger", "Tagging", Splits._fields
    kinds: ClassVar[tuple[str, ...]] = ("pos",)
    layout_rules: ClassVar[Mapping[str, Rule]] = {
        "format": one_of("auto", *FORMATS),
        **dict.fromkeys(["word_column", "tag_column"], or_null(COLUMN)),
    }
    spans: ClassVar[bool] = False

    def __init__(self, splits: Splits, **settings: Any) -> None:
        self.splits, self.settings = splits, settings

    @classmethod
    def load(cls, origin: Origin) -> TaskData:
        if origin.dataset:
            return super().load(origin)
        wanted = Wanted(origin.task if origin.task in cls.kinds else cls.kinds[0], **origin.layout)
        splits, how = user_splits(wanted, [origin.files.get(key) for key in cls.file_keys], origin.encoding)
        if not cls.spans and len(tags := {tag for sentence in splits.train for tag in sentence.tags}) == 1:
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
        """Features of a word's spelling leave out private words, which matters only where there are some."""
        if not (settings.get("fine_tune") or settings.get("suffix")):
            return {}
        words = {word for sentence in items.train for word in sentence.words}
        return {"private": private.VERSION} if any(map(private.looks_private, words)) else {}

    @classmethod
    def interval(cls, outcomes: Outcomes) -> Interval:
        return of_counts(outcomes)

    @classmethod
    def standard_settings(cls, items: Splits, settings: Mapping[str, Any]) -> dict[str, Any]:
        tokens = sum(len(sentence.words) for sentence in items.train)
        epochs = round(_STEPS / math.ceil(tokens / settings["batch_size"]))
        return {"epochs": min(max(epochs, _EPOCHS[0]), _EPOCHS[1]), "lr": _RATE}

    @classmethod
    def proxy(cls, origin: Origin, items: Splits, settings: Mapping[str, Any]) -> Proxy | None:
        """A quarter as wide, and briefly trained. It punishes long rows as the tagger does not, so gets none.

        On mentions it does not rank as the tagger does: see scripts/proxy.py.
        """
        if origin.task == "mention":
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
        left_out = {"left_out_documents": count} if (count := getattr(items, "left_out", 0)) else {}
        return {"shared_sentences": shared_sentences(items, outcomes), **left_out}

    def train(self, embedding: Embedding, runtime: Runtime) -> "TaggerModule":
        from embedlab.tasks.tagging import metrics, tagger, windows
        from embedlab.training.loop import fit

        lookup = windows.Lookup(embedding, [sentence for split in self.splits for sentence in split])
        metric = metrics.SpanF1() if self.spans else metrics.WordAccuracy()
        fit(
            module := tagger.TaggerModule(lookup, *self.splits[:2], metric, **self.settings),
            "tagger",
            runtime,
        )
        return module

    def dev_score(self, embedding: Embedding, runtime: Runtime) -> float:
        return self.train(embedding, runtime).best_dev

    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score:
        """A dev view has no test sentences, and is scored on dev."""
        from embedlab.tasks.tagging.breakdown import by_label, by_words
        from embedlab.tasks.tagging.windows import RADIUS

        tagger, test = self.train(embedding, runtime), self.splits.test or self.splits.dev
        predicted, metric = tagger.tag(test), type(tagger.metric)()
        metric.update(predicted, [sentence.tags for sentence in test])
        known = tagger.lookup.covered[tagger.lookup.windows(test)[:, RADIUS].numpy()]
        correct, wanted, found = metric.counts().sum(axis=0).tolist()
        details = {
            **{"dev_score": tagger.best_dev, "best_epoch": tagger.best_epoch, "tagger": self.settings},
            **tagger.metadata,
            **{"sentences": len(test), "tokens": len(known)},
            "dropped_mentions": sum(sentence.dropped for sentence in test),
            **{"correct": correct, "gold": wanted, "predicted": found},
            "labels": by_label(metric, predicted, test),
            "words": by_words(metric, predicted, test, known, self.splits.train),
        }
        coverage, files = int(known.sum()) / len(known), {_PREDICTIONS: _conll(test, predicted)}
        kept = {WEIGHTS: tagger.network.to_bytes()}
        if not (wanted and coverage):
            no_words = "the embedding knows no word of the test sentences"
            no_words += side_by_side(embedding, [word for sentence in test for word in sentence.words])
            details["reason"] = no_words if wanted else "the test sentences hold no span to find"
            return Score(metric.label, None, None, coverage, details, None, files, kept)
        score, each = 100 * float(metric.compute()), Sentences(metric.counts())
        return Score(metric.label, score, metric.interval(), coverage, details, each, files, kept)


class SpanTagging(WordTagging):
    """Spans, scored by F1. Whatever scheme the files use, the tagger learns IOB2."""

    store_id = "embedlab.tasks.tagging.task.SpanTagging"
    kinds, spans = ("ner", "chunk", "mention"), True

    def __init__(self, splits: Splits, **settings: Any) -> None:
        rewritten = (
            [sentence._replace(tags=to_iob2(sentence.tags)) for sentence in split] for split in splits
        )
        super().__init__(Splits(*rewritten), **settings)


def _conll(sentences: Sequence[TaggedSentence], predicted: list[list[str]]) -> str:
    """Word, gold and predicted. conlleval splits a line at any space, so one inside a field becomes `_`."""
    lines = []
    for sentence, tags in zip(sentences, predicted, strict=True):
        rows = zip(sentence.words, sentence.tags, tags, strict=True)
        lines += [*(" ".join(re.sub(r"\s", "_", field) for field in row) for row in rows), ""]
    return "\n".join(lines) + "\n"
