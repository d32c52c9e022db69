"""The tagger's input: for each word, the five rows of a small table that are centred on it."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from embedlab.embedding import Embedding
from embedlab.formats.tagged.sentences import TaggedSentence

RADIUS = 2

# How treebanks write what running text has on the right.
_ESCAPES = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"``": '"', "''": '"', "`": "'", "/.": ".", "/?": "?", "/-": "-"},
}
_STRAIGHT = str.maketrans("‘’“”„", '\'\'"""')  # noqa: RUF001
_CURLY = str.maketrans("'\"", "’”")  # noqa: RUF001


Standard = tuple[NDArray[np.float64], float]


def standardising(embedding: Embedding) -> Standard:
    """Its mean, and its root mean square about that."""
    vectors = embedding.vectors
    mean = vectors.mean(axis=0, dtype=np.float64)
    square = np.einsum("ij,ij->", vectors, vectors, dtype=np.float64) / vectors.size - np.mean(mean**2)
    return mean, float(np.sqrt(square)) if square > 0 else 1.0


class Lookup:
    """A row for padding, then one for each of a data set's `words`. Without a vector, it is zero.

    The whole embedding is centred, and divided by its root mean square, so that only its shape counts.
    """

    def __init__(
        self, embedding: Embedding, sentences: Sequence[TaggedSentence], standard: Standard | None = None
    ) -> None:
        self.words = words = list(dict.fromkeys(word for sentence in sentences for word in sentence.words))
        rows = embedding.rows(words)
        plain = [_ESCAPES.get(word, word.replace("\\/", "/")).translate(_STRAIGHT) for word in words]
        for spellings in words, plain, [word.translate(_CURLY) for word in plain]:
            rows = np.where(rows >= 0, rows, embedding.rows(spellings, fold=True))
        found, known = embedding.lookup(plain, rows)
        self.known, self.covered = np.append(False, known), np.append(False, embedding.covered(rows, known))
        self._place = {word: place for place, word in enumerate(words, 1)}

        mean, scale = standard or standardising(embedding)
        self.table = torch.zeros(len(self.known), embedding.dim)
        self.table.numpy()[self.known] = (found[known] - mean) / scale

    def windows(self, sentences: Sequence[TaggedSentence]) -> torch.Tensor:
        """(words, 5) rows of the table."""
        gap = [-1] * RADIUS
        places = gap.copy()
        for sentence in sentences:
            places += [*map(self._place.__getitem__, sentence.words), *gap]
        padded: NDArray[np.int64] = np.array(places)
        centres = np.flatnonzero(padded >= 0)
        return torch.from_numpy(padded[centres[:, None] + np.arange(-RADIUS, RADIUS + 1)].clip(min=0))
