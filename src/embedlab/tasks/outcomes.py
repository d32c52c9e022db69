"""How an embedding did on each test item, from which its score follows on any resample of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Scorer = Callable[[Floats], Floats]
"""Takes, for each resample, how often each unit was drawn. Gives the scores in points, or NaN."""


class Outcomes(ABC):
    """An outcome for each test item. Embeddings on the same data have the same items in the same order."""

    items: ClassVar[str]  # what the items are called, which also names the class in JSON

    @property
    @abstractmethod
    def covered(self) -> Mask:
        """The items that count in the score."""

    @abstractmethod
    def scorer(self, chosen: Mask) -> Scorer:
        """The function that scores resamples of the chosen items, all of which are covered."""

    def units(self, chosen: Mask) -> int:
        """How many things a resample draws from."""
        return int(chosen.sum())

    def independent(self, chosen: Mask) -> int:
        """How many of the items vary independently."""
        return int(chosen.sum())

    def overcounted(self, chosen: Mask) -> Floats:
        """Terms of the score's error whose variance the resampling counts three times."""
        return np.zeros(0)

    @abstractmethod
    def values(self) -> Floats:
        """A row for each item. Where two embeddings' rows are equal, the item cannot tell them apart."""

    def plain(self) -> dict[str, Any]:
        """The outcomes as values for JSON, in which null stands for NaN."""
        null = np.array(None)
        arrays = {name: np.where(np.isnan(array), null, array).tolist() for name, array in vars(self).items()}
        return {"items": self.items, **arrays}

    @staticmethod
    def from_plain(record: Mapping[str, Any]) -> "Outcomes":
        """The outcomes that `plain` gave this record of."""
        kinds: dict[str, Callable[..., Outcomes]] = {
            kind.items: kind for kind in Outcomes.__subclasses__() if kind is not Grouped
        }
        arrays = {key: np.array(record[key], float) for key in record.keys() - {"items", "groups"}}
        return Grouped.of(kinds[record["items"]](**arrays), record.get("groups"))


@dataclass(frozen=True, eq=False)
class Items(Outcomes):
    """The outcomes of any task whose score is a mean over its items, such as texts or queries."""

    items = "items"

    scores: Floats  # 0 to 1, or NaN for one that is left out

    @property
    def covered(self) -> Mask:
        return ~np.isnan(self.scores)

    def scorer(self, chosen: Mask) -> Scorer:
        return lambda times: 100 * (times @ self.scores[chosen]) / times.sum(axis=1)

    def values(self) -> Floats:
        return self.scores[:, None]


@dataclass(frozen=True, eq=False)
class Sentences(Outcomes):
    """The outcomes of a tagger, whose score is the F1 of the counts summed over sentences."""

    items = "sentences"

    counts: NDArray[Any]  # a row for each: correct, gold and predicted words or spans

    @property
    def covered(self) -> Mask:
        return np.ones(len(self.counts), bool)

    def scorer(self, chosen: Mask) -> Scorer:
        counts = self.counts[chosen].astype(float)
        return lambda times: 100 * f1(times @ counts)

    def values(self) -> Floats:
        return self.counts


@dataclass(frozen=True, eq=False)
class Pairs(Outcomes):
    """The outcomes of rated pairs, whose score is Spearman's correlation of cosines with ratings."""

    items = "pairs"

    ratings: Floats
    cosines: Floats  # NaN for a pair with an unknown word

    @property
    def covered(self) -> Mask:
        return ~np.isnan(self.cosines)

    def scorer(self, chosen: Mask) -> Scorer:
        rank_ratings = _ranker(self.ratings[chosen])
        rank_cosines = _ranker(self.cosines[chosen])

        def spearman(times: Floats) -> Floats:
            x, y = rank_ratings(times), rank_cosines(times)
            xy, xx, yy = (np.einsum("ij,ij,ij->i", times, *two) for two in ((x, y), (x, x), (y, y)))
            points: Floats = 100 * xy / np.sqrt(xx * yy)
            return points

        return spearman

    def values(self) -> Floats:
        return self.cosines[:, None]


@dataclass(frozen=True, eq=False)
class Questions(Outcomes):
    """The outcomes of analogy questions, whose score is their accuracy.

    Questions are made by crossing word pairs, and those that share a pair tend to fail together.
    So pairs are resampled, and a question counts as often as its two pairs were drawn together.
    """

    items = "questions"

    pairs: NDArray[Any]  # a row for each: a number for its first word pair, and one for its second
    right: Floats  # 1 or 0, or NaN for a question with an unknown word

    @property
    def covered(self) -> Mask:
        return ~np.isnan(self.right)

    def units(self, chosen: Mask) -> int:
        return len(np.unique(self.pairs[chosen]))

    def independent(self, chosen: Mask) -> int:
        """How many questions, taken in turn, share no pair with those already counted."""
        count = 0
        used: set[float] = set()
        for pairs in self.pairs[chosen].tolist():
            if used.isdisjoint(pairs):
                used.update(pairs)
                count += 1
        return count

    def scorer(self, chosen: Mask) -> Scorer:
        right = self._by_pairs(chosen, self.right[chosen])
        asked = self._by_pairs(chosen, 1)

        def accuracy(times: Floats) -> Floats:
            hits, trials = (((times @ counts) * times).sum(axis=1) for counts in (right, asked))
            points: Floats = 100 * hits / trials
            return points

        return accuracy

    def overcounted(self, chosen: Mask) -> Floats:
        """The error of each crossing of two pairs. Its weight, a product of two draws, has variance 3."""
        right = self.right[chosen]
        crossings = np.unique(np.sort(self.pairs[chosen], axis=1) @ [1 << 26, 1], return_inverse=True)[1]
        return np.asarray(100 * np.bincount(crossings, right - right.mean()) / len(right), float)

    def values(self) -> Floats:
        return self.right[:, None]

    def _by_pairs(self, chosen: Mask, values: Floats | int) -> Any:
        """A sparse matrix of first by second word pairs, with the sum of their questions' values."""
        pairs, places = np.unique(self.pairs[chosen], return_inverse=True)
        first, second = places.reshape(-1, 2).T
        return scipy.sparse.csr_array(
            (values * np.ones(len(first)), (first, second)), shape=(len(pairs), len(pairs))
        )


@dataclass(frozen=True, eq=False)
class Grouped(Outcomes):
    """Outcomes in which some items repeat others, and so are no further evidence. A group is drawn whole."""

    each: Outcomes  # of the single items
    groups: NDArray[np.int64]  # a number for each item

    @staticmethod
    def of(outcomes: Outcomes, groups: Sequence[Hashable] | None) -> Outcomes:
        """The outcomes as they are, unless two items have the same group."""
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups or ()))}
        if not groups or len(numbers) == len(groups):
            return outcomes
        return Grouped(outcomes, np.array([numbers[group] for group in groups]))

    @property
    def covered(self) -> Mask:
        return self.each.covered

    def units(self, chosen: Mask) -> int:
        return len(np.unique(self.groups[chosen]))

    def independent(self, chosen: Mask) -> int:
        return self.units(chosen)

    def scorer(self, chosen: Mask) -> Scorer:
        units = np.unique(self.groups[chosen], return_inverse=True)[1]
        of_items = self.each.scorer(chosen)
        return lambda times: of_items(times.take(units, axis=1))

    def values(self) -> Floats:
        return self.each.values()

    def plain(self) -> dict[str, Any]:
        return {**self.each.plain(), "groups": self.groups.tolist()}


def f1(counts: NDArray[Any]) -> Floats:
    """The F1, from 0 to 1, of (correct, gold, predicted) along the last axis. Three zeros give 0."""
    share: Floats = 2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)
    return share


def _ranker(values: Floats) -> Callable[[Floats], Floats]:
    """A function that gives each value's rank within each resample, less the mean rank.

    Ties share their rank, and one sort serves all resamples.
    """
    _, ties, sizes = np.unique(values, return_inverse=True, return_counts=True)
    order = np.argsort(ties)
    starts = sizes.cumsum() - sizes

    def ranks(times: Floats) -> Floats:
        drawn = np.add.reduceat(times.take(order, axis=1), starts, axis=1)
        centred: Floats = drawn.cumsum(axis=1) - (drawn + drawn.sum(axis=1, keepdims=True)) / 2
        return centred.take(ties, axis=1)

    return ranks
