"""Word accuracy and conlleval's span F1, as torchmetrics that keep their counts sentence by sentence.

Both are 2 * correct / (gold + predicted): for words, gold and predicted are the same number.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from embedlab.inference.tagging.spans import decode
from embedlab.tasks.intervals import Interval, of_counts
from embedlab.tasks.outcomes import Sentences, f1

Tags = Sequence[str]


class TagMetric(Metric):
    """A score from 0 to 1. `update` takes the predicted and the gold tags of some sentences."""

    higher_is_better = True
    full_state_update = False
    label: str
    sentences: list[torch.Tensor]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.add_state("sentences", default=[], dist_reduce_fx="cat")

    @abstractmethod
    def units(self, tags: Tags) -> set[tuple[int, int, str]]:
        """What is counted in a sentence, as (start, stop, label)."""

    def update(self, predicted: Sequence[Tags], gold: Sequence[Tags]) -> None:
        pairs = ((self.units(p), self.units(g)) for p, g in zip(predicted, gold, strict=True))
        counts = [(len(found & wanted), len(wanted), len(found)) for found, wanted in pairs]
        self.sentences.append(torch.tensor(counts, dtype=torch.int64, device=self.device).reshape(-1, 3))

    def counts(self) -> NDArray[np.int64]:
        """A row for each sentence: correct, gold, predicted."""
        return dim_zero_cat(self.sentences).cpu().numpy()

    def compute(self) -> torch.Tensor:
        return torch.as_tensor(f1(self.counts().sum(axis=0)))

    def interval(self) -> Interval:
        """The 95% interval of the score in points, by resampling sentences."""
        return of_counts(Sentences(self.counts()))


class WordAccuracy(TagMetric):
    label = "accuracy"

    def units(self, tags: Tags) -> set[tuple[int, int, str]]:
        return {(index, index + 1, tag) for index, tag in enumerate(tags)}


class SpanF1(TagMetric):
    label = "f1"

    def units(self, tags: Tags) -> set[tuple[int, int, str]]:
        return set(decode(tags))


def metric_for(*, spans: bool) -> TagMetric:
    """A new metric for tags that mark spans, or for a tag on each word."""
    return SpanF1() if spans else WordAccuracy()
