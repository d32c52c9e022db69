"""A linear SVM on the texts' vectors, scored by accuracy."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from embedlab.datasets.texts import Texts, check_classes, divided, shuffled_place
from embedlab.errors import EmbedlabError
from embedlab.formats.paths import find_sources
from embedlab.formats.texts.labelled import Labelled, read_labelled
from embedlab.formats.texts.records import check_fit
from embedlab.settings import COLUMN, Rule, or_null
from embedlab.tasks.base import Origin, TaskData
from embedlab.tasks.intervals import at_least_wilson, estimate
from embedlab.tasks.outcomes import Items, Outcomes
from embedlab.tasks.text import lexical
from embedlab.tasks.text.base import Features, TextTask

_MOST_CONFUSED = 5


class Classify(TextTask):
    store_id = "embedlab.tasks.text.Classify"
    metric, kinds, usual_dataset = "accuracy", ("classify",), "banking77"
    file_keys = ("train", "dev", "test")
    layout_rules: ClassVar[Mapping[str, Rule]] = dict.fromkeys(
        ["text_column", "label_column"], or_null(COLUMN)
    )
    ladders: ClassVar = {"C": (0.03, 0.1, 0.3, 1, 3, 10, 30)}

    @classmethod
    def load(cls, origin: Origin) -> TaskData:
        if origin.dataset:
            return super().load(origin)
        given = {key: path for key, path in origin.files.items() if path}
        sources = {key: find_sources(path, origin.encoding, "task.encoding") for key, path in given.items()}
        check_fit([source for group in sources.values() for source in group])
        parts = {
            key: [row for source in group for row in read_labelled(source, **origin.layout)]
            for key, group in sources.items()
        }
        check_classes(parts["train"], [*parts.get("dev", ()), *parts.get("test", ())], given["train"])
        items = divided(**parts)
        if not (items.dev and items.test):
            raise EmbedlabError(
                f"{given['train']} has too few distinct texts to split off dev and test: give more, or "
                "task.dev and task.test."
            )
        sizes = "{:,} train, {:,} dev and {:,} test texts".format(*map(len, items[:3]))
        return TaskData(items, details={"split": sizes} if len(parts) < 3 else {})

    @classmethod
    def corpus(cls, items: Texts[Labelled]) -> list[str]:
        return [row.text for row in items.train]

    @classmethod
    def remarks(cls, items: Texts[Labelled], outcomes: Outcomes | None) -> dict[str, Any]:
        seen = {shuffled_place(row.text) for row in (*items.train, *items.dev)}
        return {"repeated_texts": sum(shuffled_place(row.text) in seen for row in items.test)}

    @cached_property
    def texts(self) -> list[str]:
        return [row.text for part in self.items[:3] for row in part]

    def prepare(self, baseline: str) -> Any:
        return self._tfidf

    @cached_property
    def _tfidf(self) -> Any:
        return self._fitted_tfidf(len(self.items.train))

    def _fitted_tfidf(self, trained: int) -> Any:
        return lexical.tfidf(self.texts[:trained], self.texts, longest=2)

    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> tuple[Outcomes, dict[str, Any]]:
        """Dev texts that were split off train go back to it for the test."""
        from scipy import sparse
        from sklearn.svm import LinearSVC

        train, dev, test = self.items[:3]
        scored, first = (dev, len(train)) if on_dev else (test, len(train) + len(dev))
        rows: Any = features.vectors
        if refits := self.items.dev_is_of_train and not on_dev:
            train = train + dev
        if features.baseline:
            words = self._fitted_tfidf(len(train)) if refits else self._tfidf
            if rows is not None:
                weighted = sparse.csr_matrix(rows * (1 - features.share) ** 0.5), words * features.share**0.5
                words = sparse.hstack(weighted, "csr")
            rows = words
        with warnings.catch_warnings(action="ignore"):  # a C that does not converge loses on dev
            classifier = LinearSVC(C=chosen["C"], dual=True, tol=0.1, max_iter=200, random_state=0)
            classifier.fit(rows[: len(train)], [row.label for row in train])
        gold, predicted = (
            [row.label for row in scored],
            classifier.predict(rows[first:][: len(scored)]).tolist(),
        )
        return Items(1.0 * (np.array(gold, object) == predicted)), _by_class(gold, predicted)

    def interval(self, outcomes: Outcomes) -> tuple[float, float]:
        right = outcomes.values()
        return at_least_wilson(estimate(outcomes).interval, int(right.sum()), len(right))


def _by_class(gold: Sequence[str], predicted: Sequence[str]) -> dict[str, Any]:
    """Macro-F1 is over the classes that occur on either side."""
    pairs, wanted, found = Counter(zip(gold, predicted, strict=True)), Counter(gold), Counter(predicted)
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
