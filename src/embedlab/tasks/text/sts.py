"""Semantic textual similarity: Spearman's correlation of two texts' cosine with their rating."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from embedlab.datasets import repeats
from embedlab.datasets.texts import Texts
from embedlab.errors import EmbedlabError
from embedlab.formats.texts.labelled import Rated, read_rated
from embedlab.formats.texts.records import check_fit
from embedlab.settings import COLUMN, Rule, list_of, or_null
from embedlab.tasks.base import Origin, TaskData
from embedlab.tasks.outcomes import Pairs
from embedlab.tasks.text import lexical
from embedlab.tasks.text.base import Features, Measured, TextTask

_FEWEST_PAIRS = 3
_TWO_COLUMNS = Rule(
    lambda x: list_of(COLUMN).holds(x) and len(x) == 2, "two names or numbers, in square brackets"
)


class STS(TextTask):
    """How well the cosines of pairs of texts follow their ratings."""

    store_id = "embedlab.tasks.text.STS"
    metric = "spearman"
    kinds = ("sts",)
    usual_dataset = "stsb"
    file_keys = ("train", "dev", "path")
    needed_files = (("path",),)
    layout_rules: ClassVar[Mapping[str, Rule]] = {
        "text_columns": or_null(_TWO_COLUMNS),
        "rating_column": or_null(COLUMN),
    }
    holds_out = True
    chooses_on_dev = True
    scores_unseen_texts = True

    @classmethod
    def load(cls, origin: Origin) -> TaskData:
        """The data, with half of dev as training pairs if it has none and its texts are to be the corpus."""
        data = super().load(origin)
        if data.items.train or not origin.spares_corpus:
            return data
        items = cls.with_dev(data.items)
        (firsts,) = repeats.groups([pair.first for pair in items.dev])
        train = [pair for pair, group in zip(items.dev, firsts, strict=True) if group % 2 == 0]
        dev = [pair for pair, group in zip(items.dev, firsts, strict=True) if group % 2 == 1]
        if min(len(dev), len(items.test)) < _FEWEST_PAIRS:  # too few to spare any
            return data
        split = f"{len(train):,} pairs for the corpus, {len(dev):,} dev and {len(items.test):,} test pairs"
        return replace(data, items=Texts(train, dev, items.test), details={"split": split})

    @classmethod
    def read(cls, origin: Origin) -> Texts[Rated]:
        sources = {key: origin.source(key) for key in cls.file_keys if origin.files.get(key)}
        check_fit(list(sources.values()))
        train, dev, test = (
            read_rated(sources[key], **origin.layout) if key in sources else [] for key in cls.file_keys
        )
        if len(test) < _FEWEST_PAIRS or len({pair.rating for pair in test}) < 2:
            raise EmbedlabError(f"{sources['path']} needs three pairs or more, and not all of one rating.")
        return Texts(train, cls.dev_apart_from(dev, test, "test"), test)

    @classmethod
    def repeat_groups(cls, *parts: Sequence[Rated]) -> list[list[int]]:
        """For each part, a number for each pair, which pairs share if their texts repeat, in either order."""
        of_texts = repeats.groups(*map(_texts, parts))
        return [list(map(operator.add, part[::2], part[1::2])) for part in of_texts]

    @classmethod
    def corpus(cls, items: Texts[Rated]) -> list[str]:
        """The training pairs' texts, but for those that are in a dev or a test pair too."""
        train, dev, test = map(_texts, items[:3])
        texts = list(compress(train, ~repeats.among(*repeats.groups(train, dev + test))))
        if not texts:
            raise EmbedlabError(
                "task=sts has no texts to train on besides those that it scores: give corpus.path or "
                "task.train."
            )
        return texts

    @classmethod
    def held_out_texts(cls, items: Texts[Rated]) -> tuple[list[str], list[str]]:
        return _texts(items.dev), _texts(items.test)

    @cached_property
    def texts(self) -> list[str]:
        return _texts(self.items.dev + self.items.test)

    def prepare(self, baseline: str) -> Any:
        return self._tfidf

    @cached_property
    def _tfidf(self) -> list[Any]:
        """The TF-IDF rows of dev and those of test, each weighted by its own document frequencies."""
        parts = _texts(self.items.dev), _texts(self.items.test)
        return [lexical.matrix(lexical.of_words(part), part) if part else None for part in parts]

    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> Measured:
        """Each pair's cosine. A text without a vector gives 0, so that every embedding scores all pairs."""
        pairs = self.items.dev if on_dev else self.items.test
        first = 0 if on_dev else 2 * len(self.items.dev)
        cosines = np.zeros(len(pairs))
        if features.vectors is not None:
            rows = features.vectors[first:][: 2 * len(pairs)]
            cosines += (1 - features.share) * (rows[::2] * rows[1::2]).sum(axis=1, dtype=np.float64)
        if features.baseline:
            words = self._tfidf[0 if on_dev else 1]
            cosines += features.share * np.ravel(words[::2].multiply(words[1::2]).sum(axis=1))
        ratings = np.array([pair.rating for pair in pairs], float)
        # Rounded, so that equal texts tie whatever the order of the sums.
        return Measured(Pairs(ratings, cosines.round(6)), {"pairs": len(pairs)})


def _texts(pairs: Sequence[Rated]) -> list[str]:
    return [text for pair in pairs for text in pair[:2]]
