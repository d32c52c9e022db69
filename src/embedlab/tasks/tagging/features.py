"""Choosing the values of a word's spelling for which a tagger learns a row."""

from collections import Counter
from collections.abc import Iterable

from embedlab.formats.private import looks_private
from embedlab.inference.tagging.features import FEATURES, SHAPES, Vocabularies


def vocabularies(words: Iterable[str], names: Iterable[str]) -> Vocabularies:
    """The values of each of those features, among the words of the training data.

    A value that occurs once is left out, so that training also meets words that have none. A saved tagger
    holds these values, so a word that looks private lends only its shape.
    """
    counts = Counter(words)
    public = {word: count for word, count in counts.items() if not looks_private(word)}
    found = {}
    for name in names:
        values: Counter[str] = Counter()
        for word, count in (counts if name in SHAPES else public).items():
            values[FEATURES[name](word)] += count
        found[name] = [value for value, count in values.items() if count > 1]
    return found
