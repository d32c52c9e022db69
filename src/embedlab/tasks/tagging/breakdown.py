"""A tagger's score on parts of the test data: by label, and by known and unknown words."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.tasks.outcomes import Mask, f1
from embedlab.tasks.tagging.metrics import TagMetric, Tags

Sentences = Sequence[TaggedSentence]


def by_label(metric: TagMetric, predicted: Sequence[Tags], test: Sentences) -> dict[str, Any]:
    """The F1 and the gold count of each label."""
    return dict(sorted(_grouped(metric, predicted, test, lambda words, label: [label]).items()))


def by_words(
    metric: TagMetric, predicted: Sequence[Tags], test: Sentences, known: Mask, train: Sentences
) -> dict[str, Any]:
    """The F1 and the gold count of known and unknown words, and of seen and unseen ones.

    `known` says which test words have a vector. An unseen word is in no training sentence, in any case.
    A span is unknown, or unseen, if any of its words is.
    """
    trained = {word.casefold() for sentence in train for word in sentence.words}
    seen = [word.casefold() in trained for sentence in test for word in sentence.words]
    has_vector = known.tolist()

    def groups(words: slice, label: str) -> tuple[str, str]:
        return "known" if all(has_vector[words]) else "unknown", "seen" if all(seen[words]) else "unseen"

    return _grouped(metric, predicted, test, groups)


def _grouped(
    metric: TagMetric,
    predicted: Sequence[Tags],
    test: Sentences,
    groups: Callable[[slice, str], Iterable[str]],
) -> dict[str, Any]:
    """The F1 and the gold count of each group. `groups` names those of a word or span, by place and label."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    offsets = accumulate((len(sentence.words) for sentence in test), initial=0)
    for tags, sentence, offset in zip(predicted, test, offsets, strict=False):
        found, wanted = metric.units(tags), metric.units(sentence.tags)
        for column, units in enumerate((found & wanted, wanted, found)):
            for start, stop, label in sorted(units):
                for group in groups(slice(offset + start, offset + stop), label):
                    counts[group][column] += 1
    return {group: {"f1": 100 * float(f1(np.array(row))), "gold": row[1]} for group, row in counts.items()}
