"""A linear SVM on the texts' vectors, scored by accuracy."""

import math
import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy

from embedlab.datasets import repeats
from embedlab.datasets.texts import Texts, check_classes, divided, repeat_groups
from embedlab.datasets.user_labels import read_parts
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.export.model_file import as_saved
from embedlab.export.precision import FLOAT32, narrowed
from embedlab.formats import spreadsheet
from embedlab.formats.texts.labelled import Labelled
from embedlab.inference.predictor import Parts
from embedlab.inference.steps import softmax
from embedlab.inference.tensors import TensorFile
from embedlab.inference.texts.classifier import FORMAT, Classifier
from embedlab.inference.texts.tfidf import Tfidf
from embedlab.settings import COLUMN, COLUMNS, Rule, or_null
from embedlab.tasks import shipping
from embedlab.tasks.base import Origin, TaskData
from embedlab.tasks.intervals import Interval, of_accuracy
from embedlab.tasks.outcomes import Items, Outcomes
from embedlab.tasks.text import lexical
from embedlab.tasks.text.base import Features, Measured, Subject, TextTask
from embedlab.tasks.text.calibration import calibration_error, fitted_factor
from embedlab.tasks.text.choices import Choices, Grid
from embedlab.tasks.text.linear import LinearFit

_PREDICTIONS, _HEAD = "predictions.csv", "classifier.safetensors"
_MOST_CONFUSED = 10
_UNBALANCED = 3  # the ratio of the largest class to the smallest
_MOST_WEIGHTS = 1 << 27  # TF-IDF's features times the classes
_MOST_FOR_CHARACTERS = 20_000_000  # characters of training text, beyond which their n-grams add little
_MOST_TO_CALIBRATE = 1 << 23  # dev texts times classes
_LABELS = Rule(
    lambda x: isinstance(x, list | tuple) and all(type(label) in (str, int) for label in x),
    "a list of labels in square brackets, which may be empty",
)


class Classify(TextTask):
    """Giving each text one of several labels. Dev data chooses the SVM's C, and its features and weights."""

    store_id = "embedlab.tasks.text.Classify"
    version = 3
    metric = "accuracy"
    kinds = ("classify",)
    usual_dataset = "banking77"
    file_keys = ("train", "dev", "test")
    scores_unseen_texts = True
    layout_rules: ClassVar[Mapping[str, Rule]] = {
        "text_column": or_null(COLUMNS),
        "label_column": or_null(COLUMN),
        "missing_labels": or_null(_LABELS),
    }
    shares = Choices((0.1, 0.3, 0.5, 0.7, 0.9), 0.7)
    predicts = Classifier
    outputs = (_PREDICTIONS,)

    @classmethod
    def load(cls, origin: Origin) -> TaskData:
        if origin.dataset:
            return super().load(origin)
        paths = [origin.files.get(key) for key in cls.file_keys]
        (train, dev, test), is_divided, columns = read_parts(paths, origin.encoding, **origin.layout)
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
        details = {} if is_as_given else {"split": sizes}
        return TaskData(items, details={**details, "text_columns": columns})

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

    def grid(self, *, has_baseline: bool) -> Grid:
        grid = {}
        if has_baseline and sum(len(row.text) for row in self.items.train) <= _MOST_FOR_CHARACTERS:
            grid["characters"] = Choices((False, True), True)
        grid["C"] = Choices.of(0.03, 0.1, 0.3, 1, 3, 10, 30)
        if self._is_unbalanced:
            grid["class_weights"] = Choices((0, 0.5, 1), 0)
        return grid

    def merit(self, measured: Measured) -> float:
        """Accuracy, or among unbalanced classes its mean with macro-F1, in which the small ones count too."""
        return (measured.score + measured.details["macro_f1"]) / 2 if self._is_unbalanced else measured.score

    def prepare(self, baseline: str) -> Any:
        return self._lexical(len(self.items.train), characters="characters" in self.grid(has_baseline=True))

    def outcomes(self, features: Features, *, on_dev: bool, **chosen: Any) -> Measured:
        train, dev, test = self.items[:3]
        trained = len(train) if on_dev else self._final_size
        fit = self._fit(features, trained, **chosen)
        scored, first = (dev, len(train)) if on_dev else (test, len(train) + len(dev))
        found = np.concatenate([scores.argmax(axis=1) for scores in fit.scores(first, first + len(scored))])
        predicted = [fit.labels[at] for at in found.tolist()]
        return _measured(scored, predicted) if on_dev else self._tested(predicted)

    def shipped(self, features: Features, dev_score: float | None, **chosen: Any) -> Measured:
        """Dev data calibrates the classifier and chooses its precision, before any of it is trained on."""
        train, _, test = self.items[:3]
        fit = self._fit(features, len(train), **chosen)
        factor = self._factor(fit)
        classifier = fit.classifier(features, factor)
        precision = self.file_precision or FLOAT32
        if not self.file_precision and dev_score is not None:
            precision = shipping.smallest_precision(classifier, self._accuracy_on_dev, dev_score)
        if self._final_size > len(train):
            classifier = self._fit(features, self._final_size, **chosen).classifier(features, factor)

        best, confidences = [], []
        for logits in as_saved(classifier, precision).logits(row.text for row in test):
            best += logits.argmax(axis=1).tolist()
            confidences += softmax(logits).max(axis=1).tolist()
        predicted = [classifier.labels[at] for at in best]
        is_right = np.array([row.label == label for row, label in zip(test, predicted, strict=True)])
        error = calibration_error(np.array(confidences), is_right)
        measured = self._tested(predicted)
        details = {
            **measured.details,
            **shipping.described(classifier, precision),
            "calibration_error": error,
        }
        if dev_score is not None:
            details["dev_error"] = math.sqrt(dev_score * (100 - dev_score) / len(self.items.dev))
        kept = {_HEAD: safetensors.numpy.save(narrowed(classifier.parts().tensors, precision))}
        return measured._replace(details=details, kept=kept)

    def predictor(self, subject: Subject, details: Mapping[str, Any], kept: Path | None) -> Classifier:
        assert kept
        embedding = subject.with_pooling(details["pooling"]) if isinstance(subject, Embedding) else None
        return Classifier.of(
            embedding,
            Parts(
                {"format": FORMAT, "columns": details.get("text_columns", [])},
                TensorFile.open(kept / _HEAD, mmap=False).tensors(),
            ),
        )

    @cached_property
    def _is_unbalanced(self) -> bool:
        sizes = Counter(row.label for row in self.items.train).values()
        return max(sizes) >= _UNBALANCED * min(sizes)

    @property
    def _final_size(self) -> int:
        """How many of `texts` the final classifier gets: dev texts that were split off train go back."""
        return len(self.items.train) + (len(self.items.dev) if self.items.dev_is_of_train else 0)

    def _lexical(self, trained: int, *, characters: bool) -> tuple[Tfidf, Any]:
        """TF-IDF as it is fitted to the first `trained` of `texts`, and its rows for all of them."""
        if (trained, characters) not in self._fitted:
            classes = len({row.label for row in self.items.train})
            tfidf = lexical.for_a_classifier(
                self.texts[:trained], characters=characters, most=_MOST_WEIGHTS // classes
            )
            self._fitted[trained, characters] = tfidf, lexical.matrix(tfidf, self.texts)
        return self._fitted[trained, characters]

    @cached_property
    def _fitted(self) -> dict[tuple[int, bool], tuple[Tfidf, Any]]:
        return {}

    def _fit(
        self,
        features: Features,
        trained: int,
        *,
        characters: bool = False,
        class_weights: float = 0,
        **cost: float,
    ) -> LinearFit:
        """The SVM on the first `trained` of `texts`. A text's C falls by that power of its class's size."""
        tfidf, rows = self._lexical(trained, characters=characters) if features.baseline else (None, None)
        labels = [row.label for row in (*self.items.train, *self.items.dev)[:trained]]
        return LinearFit.of(features, tfidf, rows, labels, cost["C"], class_weights)

    def _factor(self, fit: LinearFit) -> float:
        """The factor of the scores that calibrates them, on an even sample of dev where that is large."""
        dev, first = self.items.dev, len(self.items.train)
        place_of = {label: place for place, label in enumerate(fit.labels)}
        known = np.array([at for at, row in enumerate(dev) if row.label in place_of], int)
        if not len(known):
            return 1.0
        known = known[:: math.ceil(len(known) * len(place_of) / _MOST_TO_CALIBRATE)]
        scores = fit.rows[first + known] @ fit.weights + fit.intercepts
        return fitted_factor(scores, np.array([place_of[dev[at].label] for at in known]))

    def _tested(self, predicted: Sequence[str]) -> Measured:
        """The outcomes of these labels for the test texts, with the file that lists them."""
        measured = _measured(self.items.test, predicted)
        rows = ((row.text, row.label, label) for row, label in zip(self.items.test, predicted, strict=True))
        listed = spreadsheet.as_csv([("text", "gold", "predicted"), *rows])
        details = {**measured.details, "is_unbalanced": self._is_unbalanced}
        return measured._replace(details=details, files={_PREDICTIONS: listed})

    def _accuracy_on_dev(self, classifier: Classifier) -> float:
        return _measured(self.items.dev, classifier.predict(row.text for row in self.items.dev)).score


def _measured(rows: Sequence[Labelled], predicted: Sequence[str]) -> Measured:
    gold = [row.label for row in rows]
    is_right = np.array(list(map(operator.eq, gold, predicted)), float)
    return Measured(Items(is_right), _by_class(gold, predicted))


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
