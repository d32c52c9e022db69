"""Finding a task's dev and test texts in a corpus.

A sentence is known by the sum of a random number for each of its words. Case, punctuation, numbers and words
outside the vocabulary add nothing, so near repeats are found too.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import END, Corpus, Ids
from embedlab.folding import fold
from embedlab.formats.prose import clean
from embedlab.formats.tokeniser import sentences_of

VERSION = 1  # raise it with any change to what is found

_SPAN = 1 << 20  # positions at a time
_FEWEST_WORDS = 3  # of a part of a text: a shorter sentence is in any corpus

Hashes = NDArray[np.uint64]


class Finder:
    """Of some texts in a corpus, whether that was read as raw prose or as tokenised lines."""

    def __init__(self, corpus: Corpus, texts: Sequence[str]) -> None:
        self._corpus = corpus
        folded = list(map(fold, corpus.words))
        words = dict.fromkeys(word for word in folded if any(map(str.isalpha, word)))
        numbers = np.random.default_rng(0).integers(1, 2**63, len(words)).tolist()
        self._numbers = dict(zip(words, numbers, strict=True))
        # The ids END and UNKNOWN are negative, and take the two zeros.
        self._by_id = np.array([*(self._numbers.get(word, 0) for word in folded), 0, 0], np.uint64)
        self._readings = [
            [self._hashed(sentences_of(text)), self._hashed([text.split()])] for text in map(clean, texts)
        ]

    def found(self) -> NDArray[np.bool_]:
        """For each text, whether the corpus has most of its words in the same sentences."""
        present = set[int]()
        for _, hashes, _ in self._sentences():
            present.update(hashes[np.isin(hashes, self._wanted)].tolist())

        def is_there(sentences: dict[int, int]) -> bool:
            return 2 * sum(sentences[key] for key in sentences.keys() & present) > sum(sentences.values())

        return np.array([any(map(is_there, readings)) for readings in self._readings], bool)

    def others(self) -> Iterator[tuple[int, NDArray[np.bool_]]]:
        """Span by span, its first position, and which positions are in no sentence of the texts."""
        for start, hashes, lengths in self._sentences():
            yield start, np.repeat(~np.isin(hashes, self._wanted), lengths)

    @cached_property
    def _wanted(self) -> Hashes:
        hashes = {key for readings in self._readings for sentences in readings for key in sentences}
        return np.array(sorted(hashes), np.uint64)

    def _hashed(self, sentences: Sequence[Sequence[str]]) -> dict[int, int]:
        """The hash of each sentence of one text, and how many words it counts."""
        numbers = [list(filter(None, (self._numbers.get(fold(word)) for word in own))) for own in sentences]
        fewest = _FEWEST_WORDS if len(sentences) > 1 else 1
        return {sum(own) % 2**64: len(own) for own in numbers if len(own) >= fewest}

    def _sentences(self) -> Iterator[tuple[int, Hashes, NDArray[np.int64]]]:
        """Span by span, its first position, and the hash and the length of each sentence."""
        with self._corpus.tokens.reader() as read:
            for start, stop in self._corpus.spans(_SPAN).tolist():
                tokens: Ids = read(start, stop)
                firsts = np.append(0, np.flatnonzero(tokens[:-1] == END) + 1)
                yield start, np.add.reduceat(self._by_id[tokens], firsts), np.diff(firsts, append=len(tokens))
