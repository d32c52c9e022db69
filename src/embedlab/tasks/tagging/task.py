"""Train the tagger on an embedding, and score it on the test sentences.

Reading the data does not wait for PyTorch, which is imported when there is something to train.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar

from embedlab.datasets.splits import Splits, repeat_groups
from embedlab.datasets.user_tags import user_splits
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats import private
from embedlab.formats.tagged.read import FORMATS
from embedlab.formats.tagged.sentences import TaggedSentence, Wanted
from embedlab.inference.tagging.lookup import RADIUS, Lookup
from embedlab.inference.tagging.spans import to_iob2
from embedlab.inference.tagging.tagger import Tagger
from embedlab.matrices import centred, unit_rows
from embedlab.settings import COLUMN, COUNT, POSITIVE, SEED, SWITCH, WIDTH, Rule, one_of, or_null
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin, Proxy, Score, Task, TaskData, side_by_side
from embedlab.tasks.families import TAGGING
from embedlab.tasks.intervals import Interval, of_counts
from embedlab.tasks.outcomes import Outcomes, Sentences
from embedlab.tasks.tagging import weights
from embedlab.tasks.tagging.overlap import shared_sentences

if TYPE_CHECKING:
    from embedlab.tasks.tagging.tagger import TaggerModule

_PREDICTIONS = "predictions.conll"
_OPTIONS = ("fine_tune", "case", "suffix", "viterbi")
_STEPS, _EPOCHS, _RATE = 900, (2, 40), 0.005  # under effort=standard
_PROXY_STEPS = 200  # on little data it takes smaller batches, and more epochs, to have as many


class WordTagging(Task):
    """A tag for each word, scored by accuracy. A tag that training never showed is simply an error."""

    store_id = "embedlab.tasks.tagging.task.WordTagging"
    version = 3
    key_defaults: ClassVar[Mapping[str, Any]] = dict.fromkeys(_OPTIONS, False)
    rules: ClassVar[Mapping[str, Rule]] = {
        "epochs": COUNT,
        "lr": POSITIVE,
        "batch_size": COUNT,
        "seed": SEED,
        "units": WIDTH,
        **dict.fromkeys(_OPTIONS, SWITCH),
    }
    uses_trainer = True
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

    def __init__(self, splits: Splits, **settings: Any) -> None:
        self.splits, self.settings = splits, settings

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
        """The version of the rule for private words, where features of spelling would leave some out."""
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
        """A tagger a quarter as wide, and briefly trained, for a search to try many candidates with.

        It gets rows of unit length, since long ones hurt it more than the real tagger.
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
        remarks: dict[str, Any] = {"shared_sentences": shared_sentences(items, outcomes)}
        if left_out := getattr(items, "left_out", 0):
            remarks["left_out_documents"] = left_out
        return remarks

    def train(self, embedding: Embedding, runtime: Runtime) -> "TaggerModule":
        """The LightningModule after training, with the weights of the epoch that was best on dev."""
        from embedlab.tasks.tagging.metrics import metric_for
        from embedlab.tasks.tagging.tagger import TaggerModule
        from embedlab.training.loop import fit

        train, dev, _ = self.splits
        lookup = Lookup(embedding, (sentence.words for sentence in (*train, *dev)))
        module = TaggerModule(lookup, train, dev, metric_for(spans=self.spans), **self.settings)
        fit(module, "tagger", runtime)
        return module

    def dev_score(self, embedding: Embedding, runtime: Runtime) -> float:
        return self.train(embedding, runtime).best_dev

    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score:
        """Train a tagger, and score the very `Tagger` that would be saved. A dev view is scored on dev."""
        from embedlab.tasks.tagging.breakdown import by_label, by_words
        from embedlab.tasks.tagging.metrics import metric_for

        module = self.train(embedding, runtime)
        tagger = Tagger(embedding, module.network.in_numpy(), self.spans)
        test = self.splits.test or self.splits.dev
        words = [sentence.words for sentence in test]
        predicted = tagger.tag(words)
        metric = metric_for(spans=self.spans)
        metric.update(predicted, [sentence.tags for sentence in test])

        lookup = Lookup(embedding, words)
        covered = lookup.covered[lookup.windows(words)[:, RADIUS]]
        coverage = float(covered.mean())
        correct, wanted, found = metric.counts().sum(axis=0).tolist()
        details = {
            "dev_score": module.best_dev,
            "best_epoch": module.best_epoch,
            "tagger": self.settings,
            **module.metadata,
            "sentences": len(test),
            "tokens": len(covered),
            "dropped_mentions": sum(sentence.dropped for sentence in test),
            "correct": correct,
            "gold": wanted,
            "predicted": found,
            "labels": by_label(metric, predicted, test),
            "words": by_words(metric, predicted, test, covered, self.splits.train),
        }
        files = {_PREDICTIONS: _conll(test, predicted)}
        kept = {weights.WEIGHTS: weights.to_bytes(tagger.network)}
        if not wanted:
            details["reason"] = "the test sentences hold no span to find"
        elif not coverage:
            examples = side_by_side(embedding, list(chain.from_iterable(words)))
            details["reason"] = f"the embedding knows no word of the test sentences{examples}"
        else:
            score, outcomes = 100 * float(metric.compute()), Sentences(metric.counts())
            return Score(metric.label, score, metric.interval(), coverage, details, outcomes, files, kept)
        return Score(metric.label, None, None, coverage, details, None, files, kept)


class SpanTagging(WordTagging):
    """Spans, scored by F1. Whatever scheme the files use, the tagger learns IOB2."""

    store_id = "embedlab.tasks.tagging.task.SpanTagging"
    kinds, spans = ("ner", "chunk", "mention"), True

    def __init__(self, splits: Splits, **settings: Any) -> None:
        rewritten = (
            [sentence._replace(tags=to_iob2(sentence.tags)) for sentence in split] for split in splits
        )
        super().__init__(Splits(*rewritten), **settings)


def _conll(sentences: Sequence[TaggedSentence], predicted: Sequence[list[str]]) -> str:
    """Lines of word, gold tag and predicted tag. A space in a field becomes `_`, for conlleval."""
    lines = []
    for sentence, tags in zip(sentences, predicted, strict=True):
        rows = zip(sentence.words, sentence.tags, tags, strict=True)
        lines += [*(" ".join(re.sub(r"\s", "_", field) for field in row) for row in rows), ""]
    return "\n".join(lines) + "\n"
