"""What the tagger can learn of a word beyond its frozen vector. The paper's learns none of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from embedlab.formats.private import looks_private
from embedlab.inference.folding import shape

Vocabularies = dict[str, list[str]]
"""For each feature in use, its values from the id 1 on. Any other value, and padding, have the id 0."""

TUNING = "word"  # the feature whose rows are added to the word's vector; the others' stand beside it
WIDTH = 16  # of those others


def _suffix(length: int) -> Callable[[str], str]:
    return lambda word: word[-length:].casefold()


_FEATURES = {TUNING: str.casefold, "case": shape, **{f"suffix{n}": _suffix(n) for n in (1, 2, 3, 4)}}


def vocabularies(words: Iterable[str], *, fine_tune: bool, case: bool, suffix: bool) -> Vocabularies:
    """A value that occurs once is left out, so that training also meets words that have none.

    A saved tagger holds these values, so a word that looks private lends only its shape.
    """
    wanted, counts, found = {TUNING: fine_tune, "case": case}, Counter(words), {}
    for name, feature in _FEATURES.items():
        if wanted.get(name, suffix):
            values: Counter[str] = Counter()
            for word, count in counts.items():
                if name == "case" or not looks_private(word):
                    values[feature(word)] += count
            found[name] = [value for value, count in values.items() if count > 1]
    return found


def ids(words: Sequence[str], known: Vocabularies) -> list[list[int]]:
    """A row for padding and then one for each word, with a column for each feature."""
    places = [
        ({value: place for place, value in enumerate(values, 1)}, _FEATURES[name])
        for name, values in known.items()
    ]
    return [[0] * len(known), *([place.get(feature(word), 0) for place, feature in places] for word in words)]
