"""The features of a word's spelling that a tagger may have learnt, beside its frozen vector."""

from collections.abc import Callable, Sequence
from itertools import groupby, islice

import numpy as np
from numpy.typing import NDArray

from ..folding import character_kind, shape

Vocabularies = dict[str, list[str]]
"""For each feature in use, its values from the id 1 on. Any other value, and padding, have the id 0."""

TUNING = "word"  # the feature whose rows are added to the word's vector; the others' stand beside it
TUNING_GAIN = 3  # a word meets few steps, so each counts this many times over; 10 does worse on dev
WIDTH = 16  # of the other features' rows


def _suffix(length: int) -> Callable[[str], str]:
    return lambda word: word[-length:].casefold()


def _long_shape(word: str) -> str:
    """The word's runs of capitals, letters and digits, each cut to two: Paris is Xxx, and IL-6 is XX-d."""
    runs = groupby(map(character_kind, word))
    return "".join(kind * len(list(islice(run, 2))) for kind, run in runs)[:10]


SHAPES = {"case": shape, "shape": _long_shape}
"""The features that hold none of a word's letters or digits."""

FEATURES = {
    TUNING: str.casefold,
    **SHAPES,
    "initial": lambda word: word[:1],
    **{f"suffix{length}": _suffix(length) for length in (1, 2, 3, 4)},
}


def feature_ids(words: Sequence[str], vocabularies: Vocabularies) -> NDArray[np.int64]:
    """A row of ids for padding and then one for each word, with a column for each feature."""
    ids = np.zeros((1 + len(words), len(vocabularies)), np.int64)
    for column, (name, values) in enumerate(vocabularies.items()):
        id_of = {value: place for place, value in enumerate(values, 1)}
        ids[1:, column] = [id_of.get(value, 0) for value in map(FEATURES[name], words)]
    return ids
