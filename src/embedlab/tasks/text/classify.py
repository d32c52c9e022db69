"""A linear SVM on the texts' vectors, scored by accuracy."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from embedlab.datasets import repeats
from embedlab.datasets.texts import Texts, check_classes, divided, repeat_groups
from embedlab.datasets.user_labels import read_parts
from embedlab.errors import EmbedlabError
from embedlab.formats.texts.labelled import Labelled
from embedlab.settings import COLUMN, Rule, list_of, or_null
from embedlab.tasks.base import Origin, TaskData
from embedlab.tasks.intervals import Interval, of_accuracy
from embedlab.tasks.outcomes import Items, Outcomes
from embedlab.tasks.text import lexical, svm
from embedlab.tasks.text.base import Features, TextTask

_MOST_CONFUSED = 5
_COLUMNS = Rule(lambda x: COLUMN.holds(x) or list_of(COLUMN).holds(x), f"{COLUMN.wanted}, or a list of those")
_LABELS = Rule(
    lambda x: isinstance(x, list | tuple) and all(type(label) in (str, int) for label in x),
    "a list of labels in square brackets, which may be empty",
)


class Classify(TextTask):
    """Giving each text one of several labels. Dev data chooses the SVM's C."""

    store_id = "embedlab.tasks.text.Classify"
    version = 2
    metric = "accuracy"
    kinds = ("classify",)
    usual_dataset = "banking77"
    file_keys = ("train", "dev", "test")
    scores_unseen_texts = True
    layout_rules: ClassVar[Mapping[str, Rule]] = {
        "text_column": or_null(_COLUMNS),
        "label_column": or_null(COLUMN),
        "missing_labels": or_null(_LABELS),
    }
    grid: ClassVar = {"C": (0.03, 0.1, 0.3, 1, 3, 10, 30)}

    @classmethod
    def load(cls, origin: Origin) -> TaskData:
        if origin.dataset:
            return super().load(origin)
        paths = [origin.files.get(key) for key in cls.file_keys]
        (train, dev, test), is_divided = read_parts(paths, origin.encoding, **origin.layout)
        check_classes(train, dev + test, paths[0])
        dev = cls.dev_apart_from(dev, train + test, "train or test")
        items = divided(train, dev or None, test or None)
        if not (items.dev and items.test):
            raise EmbedlabError(
                f"{paths[0]} has too few distinct texts to split off dev and test: give more, or task.dev "
                "and task.test. Texts that differ only in numbers or punctuation count as one."
            )
        sizes = "{:,} train, {:,} dev and {:,} test texts".format(*map(len, items[:3]))
        if is_divided:
            sizes += ", following its own division"
        is_as_given = all(paths) and dev
        return TaskData(items, details={} if is_as_given else {"split": sizes})

    @classmethod
    def repeat_groups(cls, *parts: Sequence[Labelled]) -> list[list[int]]:
        return repeat_groups(*parts)

    @classmethod
    def corpus(cls, items: Texts[Labelled]) -> list[str]:
        return [row.text for row in items.train]

    @classmethod
    def held_out_texts(cls, items: Texts[Labelled]) -> tuple[list[str], list[str]]:
        return [row.text for row in items.dev], [row.text for row in items.test]

    @classmethod
    def interval(cls, outcomes: Outcomes) -> Interval:
        return of_accuracy(outcomes)

    @classmethod
    def remarks(cls, items: Texts[Labelled], outcomes: Outcomes | None) -> dict[str, Any]:
        """How many test texts repeat one of train or dev, and the accuracy on the others."""
        train, dev, test = cls.repeat_groups(*items[:3])
        is_repeat = repeats.among(test, train + dev)
        remarks: dict[str, Any] = {"repeated_texts": int(is_repeat.sum())}
        if outcomes and is_repeat.any() and not is_repeat.all():
            remarks["score_without_repeats"] = 100 * float(outcomes.values()[~is_repeat].mean())
        return remarks

    @cached_property
    def texts(self) -> list[str]:
        return [row.text for part in self.items[:3] for row in part]

    def prepare(self, baseline: str) -> Any:
        return self._tfidf

    @cached_property
    def _tfidf(self) -> Any:
        return self._fitted_tfidf(len(self.items.train))

    def _fitted_tfidf(self, trained: int) -> Any:
        """The TF-IDF rows of all `texts`, with the weights of the first `trained` of them."""
        return lexical.tfidf(self.texts[:trained], self.texts, longest=2)

    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> tuple[Outcomes, dict[str, Any]]:
        """Train the SVM and label dev or test. For test, dev texts that were split off train go back."""
        train, dev, test = self.items[:3]
        scored = dev if on_dev else test
        first = len(train) if on_dev else len(train) + len(dev)
        if self.items.dev_is_of_train and not on_dev:
            train = train + dev
        rows = self._rows(features, len(train))
        labels, classes = np.unique(np.array([row.label for row in train], object), return_inverse=True)
        found = svm.predict(rows[: len(train)], classes, rows[first : first + len(scored)], chosen["C"])
        gold = [row.label for row in scored]
        predicted = labels[found]
        is_right = predicted == np.array(gold, object)
        return Items(is_right.astype(float)), _by_class(gold, predicted.tolist())

    def _rows(self, features: Features, trained: int) -> Any:
        """The SVM's input for all `texts`: their vectors, their TF-IDF, or both side by side."""
        from scipy import sparse

        if not features.baseline:
            return features.vectors
        words = self._tfidf if trained == len(self.items.train) else self._fitted_tfidf(trained)
        if features.vectors is None:
            return words
        vectors = sparse.csr_matrix(features.vectors * (1 - features.share) ** 0.5)
        return sparse.hstack([vectors, words * features.share**0.5], "csr")


def _by_class(gold: Sequence[str], predicted: Sequence[str]) -> dict[str, Any]:
    """Each class's F1, their mean over the classes that occur on either side, and the commonest errors."""
    pairs = Counter(zip(gold, predicted, strict=True))
    wanted, found = Counter(gold), Counter(predicted)
    labels = {
        label: {"gold": wanted[label], "f1": 200 * pairs[label, label] / either}
        for label, either in (wanted + found).items()
    }
    wrong = [(pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]]
    return {
        "texts": len(gold),
        "macro_f1": float(np.mean([label["f1"] for label in labels.values()])),
        "confused": [{"gold": a, "predicted": b, "texts": count} for (a, b), count in wrong[:_MOST_CONFUSED]],
        "labels": labels,
    }
