"""fastText's hashed n-grams, fitted to any other way of making vectors for unseen words."""

from collections.abc import Sequence

import numpy as np

from embedlab.inference.folding import keeps_case
from embedlab.inference.ngrams import NGrams, ridge
from embedlab.inference.subwords import Subwords
from embedlab.inference.unseen import CombinedUnseen, Unseen

_WORDS = 50_000
_FEWEST_SPLICES = 20_000
_BUCKETS = 20_011, 500_009  # the fewest and the most


def is_exact(unseen: Unseen) -> bool:
    return isinstance(unseen, Subwords)


def subwords_for(words: Sequence[str], unseen: Unseen) -> Subwords:
    """They learn from the words, and from made-up ones, whose rare n-grams fall in the buckets of others."""
    if isinstance(unseen, Subwords):
        return unseen
    words = [word[:40] for word in words[:_WORDS]]
    pairs = np.random.default_rng(0).integers(len(words), size=(max(len(words), _FEWEST_SPLICES), 2)).tolist()
    splices = (
        words[a][: len(words[a]) // 2 + a % 3] + words[b][len(words[b]) // 2 - b % 2 :] for a, b in pairs
    )
    examples = list(dict.fromkeys([*words, *splices]))
    count = min(max(4 * len(words) + 1, _BUCKETS[0]), _BUCKETS[1])
    empty = Subwords(np.zeros((count, 0), np.float32), *_lengths(unseen), not keeps_case(words))
    counted = empty.counted(examples)
    counted.data /= np.repeat(sizes := np.diff(counted.indptr), sizes)
    return Subwords(ridge(counted, unseen.vectors(examples)), empty.shortest, empty.longest, empty.lowercase)


def _lengths(unseen: Unseen | None) -> tuple[int, int]:
    if isinstance(unseen, CombinedUnseen):
        shortest, longest = zip(*(_lengths(source) for source in unseen.sources if source), strict=True)
        return min(shortest), max(longest)
    return (unseen.shortest, unseen.longest) if isinstance(unseen, NGrams | Subwords) else (2, 5)
