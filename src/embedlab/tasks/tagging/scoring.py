"""A tagger's score on the test sentences, with its details and its file of predictions."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.tasks.base import Score
from embedlab.tasks.outcomes import Mask, Sentences
from embedlab.tasks.tagging.breakdown import by_label, by_words
from embedlab.tasks.tagging.metrics import TagMetric

Tagged = Sequence[TaggedSentence]


def scored(
    metric: TagMetric,
    predicted: Sequence[list[str]],
    test: Tagged,
    train: Tagged,
    covered: Mask,
    details: Mapping[str, Any],
    file: str,
) -> Score:
    """The score of the tags for the test sentences. `covered` says which of their words have a vector."""
    metric.update(predicted, [sentence.tags for sentence in test])
    correct, wanted, found = metric.counts().sum(axis=0).tolist()
    details = {
        **details,
        "sentences": len(test),
        "tokens": len(covered),
        "dropped_mentions": sum(sentence.dropped for sentence in test),
        "correct": correct,
        "gold": wanted,
        "predicted": found,
        "labels": by_label(metric, predicted, test),
        "words": by_words(metric, predicted, test, covered, train),
    }
    files = {file: _conll(test, predicted)}
    coverage = float(covered.mean())
    if not wanted:
        details["reason"] = "the test sentences hold no span to find"
        return Score(metric.label, None, None, coverage, details, None, files)
    score, outcomes = 100 * float(metric.compute()), Sentences(metric.counts())
    return Score(metric.label, score, metric.interval(), coverage, details, outcomes, files)


def _conll(sentences: Sequence[TaggedSentence], predicted: Sequence[list[str]]) -> str:
    """Lines of word, gold tag and predicted tag. A space in a field becomes `_`, for conlleval."""
    lines = []
    for sentence, tags in zip(sentences, predicted, strict=True):
        rows = zip(sentence.words, sentence.tags, tags, strict=True)
        lines += [*(" ".join(re.sub(r"\s", "_", field) for field in row) for row in rows), ""]
    return "\n".join(lines) + "\n"
