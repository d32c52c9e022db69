"""Finding a task's dev and test texts in a corpus.

A run of words is known by the sum of a random number for each. Case, punctuation, numbers and words outside
the vocabulary add nothing. A sentence of a text is found wherever the corpus has its words in a row, so a
speaker's name before it, or another text on its line, does not hide it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import END, Corpus
from embedlab.datasets.repeats import words_of
from embedlab.inference.folding import fold
from embedlab.inference.tokeniser import clean, sentences_of

VERSION = 1  # raise it with any change to what is found

_SPAN = 1 << 20  # positions at a time
_FEWEST_WORDS = 3  # of one sentence among several: a shorter one is in any corpus
_RUNS = range(5, 17)  # a shorter sentence must be a whole one there, and a longer one is known by its start
_BITS = 22  # of a hash, by which most runs are ruled out at once

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


class Finder:
    """Finds texts in a corpus, whether that came as raw prose, as tokens or without its punctuation."""

    def __init__(self, corpus: Corpus, texts: Sequence[str]) -> None:
        self._corpus = corpus
        folded = list(map(fold, corpus.words))
        words = dict.fromkeys(word for word in folded if any(map(str.isalpha, word)))
        numbers = np.random.default_rng(0).integers(1, 2**63, len(words)).tolist()
        self._numbers = dict(zip(words, numbers, strict=True))
        # The ids END and UNKNOWN are negative, and take the two zeros.
        self._by_id = np.array([*(self._numbers.get(word, 0) for word in folded), 0, 0], np.uint64)
        self._readings = [
            list(map(self._hashed, (sentences_of(text), [text.split()], [words_of(text)])))
            for text in map(clean, texts)
        ]
        wanted = {key for readings in self._readings for sentences in readings for key in sentences}
        self._wanted = np.array(sorted(wanted), np.uint64)
        self._may_be_wanted = np.zeros(1 << _BITS, bool)
        self._may_be_wanted[self._wanted % np.uint64(1 << _BITS)] = True

    def found(self) -> Mask:
        """For each text, whether the corpus has the sentences that hold most of its words."""
        present = {key for _, hashes, _ in self._matches() for key in hashes.tolist()}

        def is_there(sentences: dict[int, int]) -> bool:
            return 2 * sum(sentences[key] for key in sentences.keys() & present) > sum(sentences.values())

        return np.array([any(map(is_there, readings)) for readings in self._readings], bool)

    def others(self) -> Iterator[tuple[int, Mask]]:
        """For each span of the corpus, its start, and a mask of the sentences that hold no text."""
        return ((start, ~holds) for start, _, holds in self._matches())

    def _hashed(self, sentences: Sequence[Sequence[str]]) -> dict[int, int]:
        """The hash of each sentence of one text, and how many words it counts."""
        numbers = [list(filter(None, (self._numbers.get(fold(word)) for word in own))) for own in sentences]
        fewest = _FEWEST_WORDS if len(sentences) > 1 else 1
        return {sum(own[: _RUNS[-1]]) % 2**64: len(own) for own in numbers if len(own) >= fewest}

    def _matches(self) -> Iterator[tuple[int, Hashes, Mask]]:
        """For each span, its start, the texts' hashes that it has, and a mask of the sentences with those."""
        with self._corpus.tokens.reader() as read:
            for start, stop in self._corpus.spans(_SPAN).tolist():
                tokens = read(start, stop)
                values = self._by_id[tokens]
                begins = np.append(True, tokens[:-1] == END)
                sentences = np.cumsum(begins) - 1
                whole = np.add.reduceat(values, np.flatnonzero(begins))
                holds = np.zeros(len(whole), bool)
                holds[self._places(whole)] = True
                found = [whole[holds]]

                counted = np.flatnonzero(values)
                sums = np.append(np.uint64(0), np.cumsum(values[counted]))
                for length in _RUNS:
                    runs = sums[length:] - sums[:-length]
                    firsts = self._places(runs)
                    holds[sentences[counted[firsts[:, None] + np.arange(length)]]] = True
                    found.append(runs[firsts])
                yield start, np.unique(np.concatenate(found)), holds[sentences]

    def _places(self, hashes: Hashes) -> NDArray[np.int64]:
        """The places of the hashes that are those of a text's sentence."""
        places = np.flatnonzero(self._may_be_wanted[hashes & np.uint64((1 << _BITS) - 1)])
        return places[np.isin(hashes[places], self._wanted)]
