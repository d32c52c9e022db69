"""Semantic textual similarity: Spearman's correlation of two texts' cosine with their rating."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from embedlab.datasets.texts import Texts
from embedlab.errors import EmbedlabError
from embedlab.formats.texts.labelled import Rated, read_rated
from embedlab.formats.texts.records import check_fit
from embedlab.progress import warn
from embedlab.settings import COLUMN, Rule, list_of, or_null
from embedlab.tasks.base import Origin
from embedlab.tasks.outcomes import Outcomes, Pairs
from embedlab.tasks.text import lexical
from embedlab.tasks.text.base import Features, TextTask

_TWO = Rule(lambda x: list_of(COLUMN).holds(x) and len(x) == 2, "two names or numbers, in square brackets")


class STS(TextTask):
    store_id = "embedlab.tasks.text.STS"
    metric, kinds, usual_dataset = "spearman", ("sts",), "stsb"
    file_keys, needed_files = ("train", "dev", "path"), (("path",),)
    layout_rules: ClassVar[Mapping[str, Rule]] = {
        "text_columns": or_null(_TWO),
        "rating_column": or_null(COLUMN),
    }
    holds_out = chooses_on_dev = True

    @classmethod
    def read(cls, origin: Origin) -> Texts[Rated]:
        sources = {key: origin.source(key) for key in cls.file_keys if origin.files.get(key)}
        check_fit(list(sources.values()))
        train, dev, test = (
            read_rated(sources[key], **origin.layout) if key in sources else [] for key in cls.file_keys
        )
        if len(test) < 3 or len({pair.rating for pair in test}) < 2:
            raise EmbedlabError(f"{sources['path']} needs three pairs or more, and not all of one rating.")
        scored = {frozenset(pair[:2]) for pair in test}
        if len(apart := [pair for pair in dev if frozenset(pair[:2]) not in scored]) < len(dev):
            warn(
                f"{len(dev) - len(apart):,} pairs of task.dev are in task.path too, and are left out of dev."
            )
        return Texts(train, apart, test)

    @classmethod
    def corpus(cls, items: Texts[Rated]) -> list[str]:
        """Without training pairs, the dev pairs."""
        view = cls.dev_view(items) or items
        return [text for pair in view.train or view.dev for text in pair[:2]]

    @cached_property
    def texts(self) -> list[str]:
        return [text for pair in (*self.items.dev, *self.items.test) for text in pair[:2]]

    def prepare(self, baseline: str) -> Any:
        return self._tfidf

    @cached_property
    def _tfidf(self) -> list[Any]:
        """Of dev and of test, each weighted by its own texts' document frequencies."""
        parts = self.texts[: 2 * len(self.items.dev)], self.texts[2 * len(self.items.dev) :]
        return [lexical.tfidf(part, part) if part else None for part in parts]

    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> tuple[Outcomes, dict[str, Any]]:
        """A text without a vector has the cosine 0, so that all embeddings are scored on all pairs."""
        pairs, first = (self.items.dev, 0) if on_dev else (self.items.test, 2 * len(self.items.dev))
        cosines = np.zeros(len(pairs))
        if features.vectors is not None:
            rows = features.vectors[first:][: 2 * len(pairs)]
            cosines += (1 - features.share) * (rows[::2] * rows[1::2]).sum(axis=1, dtype=np.float64)
        if features.baseline:
            words = self._tfidf[not on_dev]
            cosines += features.share * np.ravel(words[::2].multiply(words[1::2]).sum(axis=1))
        # Rounded, so that equal texts tie whatever the order of the sums.
        return Pairs(np.array([pair.rating for pair in pairs], float), cosines.round(6)), {
            "pairs": len(pairs)
        }
