"""Choosing the values of a word's spelling for which the tagger learns a row. The paper's learns none."""

from collections import Counter
from collections.abc import Iterable

from embedlab.formats.private import looks_private
from embedlab.inference.tagging.features import FEATURES, TUNING, Vocabularies


def vocabularies(words: Iterable[str], *, fine_tune: bool, case: bool, suffix: bool) -> Vocabularies:
    """The values of each feature that is switched on, among the words of the training data.

    A value that occurs once is left out, so that training also meets words that have none.
    A saved tagger holds these values, so a word that looks private lends only its shape.
    """
    wanted = {TUNING: fine_tune, "case": case}
    counts = Counter(words)
    found = {}
    for name, feature in FEATURES.items():
        if wanted.get(name, suffix):
            values: Counter[str] = Counter()
            for word, count in counts.items():
                if name == "case" or not looks_private(word):
                    values[feature(word)] += count
            found[name] = [value for value, count in values.items() if count > 1]
    return found
