"""Train the tagger on an embedding, and score it on the test sentences."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from embedlab.datasets.splits import Splits
from embedlab.embedding import Embedding
from embedlab.runtime import Runtime
from embedlab.tasks import outcomes
from embedlab.tasks.base import Score, Task, side_by_side
from embedlab.tasks.tagging.breakdown import by_label, by_words
from embedlab.tasks.tagging.metrics import SpanF1, TagMetric, WordAccuracy
from embedlab.tasks.tagging.spans import to_iob2
from embedlab.tasks.tagging.tagger import Sentences, Tagger
from embedlab.tasks.tagging.windows import RADIUS, Lookup
from embedlab.training.loop import fit

WEIGHTS = "tagger.safetensors"
_SPACE = re.compile(r"\s")


class WordTagging(Task):
    """A tag for each word, scored by accuracy. A tag that training never showed is simply an error."""

    version = 3
    key_defaults: ClassVar[Mapping[str, Any]] = dict.fromkeys(
        ["fine_tune", "case", "suffix", "viterbi"], False
    )
    section = "tagger"
    metric: ClassVar[type[TagMetric]] = WordAccuracy

    def __init__(self, splits: Splits, **settings: Any) -> None:
        self.splits, self.settings = splits, settings

    def train(self, embedding: Embedding, runtime: Runtime) -> Tagger:
        lookup = Lookup(embedding, [sentence for split in self.splits for sentence in split])
        tagger = Tagger(lookup, self.splits.train, self.splits.dev, self.metric(), **self.settings)
        fit(tagger, "tagger", runtime)
        return tagger

    def dev_score(self, embedding: Embedding, runtime: Runtime) -> float:
        return self.train(embedding, runtime).best_dev

    def evaluate(self, embedding: Embedding, runtime: Runtime) -> Score:
        tagger, test = self.train(embedding, runtime), self.splits.test
        predicted, gold = tagger.tag(test), [sentence.tags for sentence in test]
        metric = self.metric()
        metric.update(predicted, gold)
        known = tagger.lookup.known[tagger.lookup.windows(test)[:, RADIUS].numpy()]
        correct, wanted, found = metric.counts().sum(axis=0).tolist()
        details = {
            **{"dev_score": tagger.best_dev, "best_epoch": tagger.best_epoch, "tagger": self.settings},
            **{
                "sentences": len(test),
                "tokens": len(known),
                "dropped_mentions": sum(s.dropped for s in test),
            },
            **{"correct": correct, "gold": wanted, "predicted": found},
            "labels": by_label(metric, predicted, test),
            "words": by_words(metric, predicted, test, known, self.splits.train),
        }
        coverage, files = int(known.sum()) / len(known), {"predictions.conll": _conll(test, predicted)}
        kept = {WEIGHTS: tagger.network.to_bytes()}
        if not (wanted and coverage):
            no_words = "the embedding knows no word of the test sentences"
            no_words += side_by_side(embedding, [word for sentence in test for word in sentence.words])
            details["reason"] = no_words if wanted else "the test sentences hold no span to find"
            return Score(metric.label, None, None, coverage, details, None, files, kept)
        score, each = 100 * float(metric.compute()), outcomes.Sentences(metric.counts())
        return Score(metric.label, score, metric.interval(), coverage, details, each, files, kept)


class SpanTagging(WordTagging):
    """Spans, scored by F1. Whatever scheme the files use, the tagger learns IOB2."""

    metric = SpanF1

    def __init__(self, splits: Splits, **settings: Any) -> None:
        rewritten = (
            [sentence._replace(tags=to_iob2(sentence.tags)) for sentence in split] for split in splits
        )
        super().__init__(Splits(*rewritten), **settings)


def _conll(sentences: Sentences, predicted: list[list[str]]) -> str:
    """Word, gold and predicted. conlleval splits a line at any space, so one inside a field becomes `_`."""
    lines = []
    for sentence, tags in zip(sentences, predicted, strict=True):
        rows = zip(sentence.words, sentence.tags, tags, strict=True)
        lines += [*(" ".join(_SPACE.sub("_", field) for field in row) for row in rows), ""]
    return "\n".join(lines) + "\n"
