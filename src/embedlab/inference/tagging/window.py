"""The paper's tagger, once trained: three relu streams over a five-word window, joined by a tanh layer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..steps import Matrix, softmax
from .features import TUNING, TUNING_GAIN, WIDTH, Vocabularies, feature_ids
from .lookup import RADIUS, Lookup
from .tags import Tagged, by_sentence
from .viterbi import best_valid_in_batches

_BATCH = 1_024  # words
_STREAMS = {"left": slice(RADIUS), "centre": slice(RADIUS, RADIUS + 1), "right": slice(RADIUS + 1, None)}


class WindowLayout(NamedTuple):
    """All of a network but its weights. Files hold these fields."""

    dim: int
    labels: list[str]
    vocabularies: Vocabularies
    viterbi: bool = False
    units: int = 100  # in the centre's stream; the other two, and the joint layer, have three times as many

    def layers(self) -> dict[str, tuple[int, int]]:
        """The number of inputs and of outputs of each linear layer."""
        width = self.dim + WIDTH * len(self.vocabularies.keys() - {TUNING})
        return {
            "left": (RADIUS * width, 3 * self.units),
            "centre": (width, self.units),
            "right": (RADIUS * width, 3 * self.units),
            "joint": (7 * self.units, 3 * self.units),
            "output": (3 * self.units, len(self.labels)),
        }

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each of the network's weights, by the name that PyTorch gives it."""
        shapes: dict[str, tuple[int, ...]] = {}
        for name, (inputs, outputs) in self.layers().items():
            shapes[f"{name}.weight"] = outputs, inputs
            shapes[f"{name}.bias"] = (outputs,)
        for name, values in self.vocabularies.items():
            shapes[f"learnt.{name}"] = 1 + len(values), self.dim if name == TUNING else WIDTH
        return shapes


@dataclass(frozen=True, eq=False)
class WindowNetwork:
    layout: WindowLayout
    weights: Mapping[str, Matrix]

    def tag(self, sentences: Sequence[Sequence[str]], lookup: Lookup) -> list[Tagged]:
        """The tags of each sentence, all of whose words the lookup must have."""
        labels, lengths = self.layout.labels, list(map(len, sentences))
        logits = self.logits(sentences, lookup)
        if self.layout.viterbi:
            batches = best_valid_in_batches(logits, lengths, labels)
        else:
            batches = ((scores, scores.argmax(axis=1)) for scores in logits)
        tags: list[str] = []
        probabilities: list[float] = []
        for scores, chosen in batches:
            tags += map(labels.__getitem__, chosen.tolist())
            probabilities += softmax(scores)[np.arange(len(chosen)), chosen].tolist()
        return by_sentence(tags, probabilities, lengths)

    def logits(self, sentences: Sequence[Sequence[str]], lookup: Lookup) -> Iterator[Matrix]:
        """The score of each label for each word of the sentences, a batch of words at a time."""
        inputs, windows = self._inputs(lookup), lookup.windows(sentences)
        for start in range(0, len(windows), _BATCH):
            yield self._forward(inputs, windows[start : start + _BATCH])

    def _inputs(self, lookup: Lookup) -> Matrix:
        """The lookup's table, with what was learnt of each word: a change to its vector, and its features."""
        ids = feature_ids(lookup.words, self.layout.vocabularies)
        vectors, features = lookup.table, []
        for name, column in zip(self.layout.vocabularies, ids.T, strict=True):
            learnt = self.weights[f"learnt.{name}"][column]
            if name == TUNING:
                vectors = vectors + TUNING_GAIN * learnt * (column > 0)[:, None]
            else:
                features.append(learnt)
        return np.hstack([vectors, *features])

    def _forward(self, inputs: Matrix, windows: NDArray[np.int64]) -> Matrix:
        streams = [
            self._linear(name, inputs[windows[:, words]].reshape(len(windows), -1))
            for name, words in _STREAMS.items()
        ]
        hidden = np.tanh(self._linear("joint", np.hstack(streams).clip(min=0)))
        return self._linear("output", hidden)

    def _linear(self, name: str, inputs: Matrix) -> Matrix:
        outputs: Matrix = inputs @ self.weights[f"{name}.weight"].T
        outputs += self.weights[f"{name}.bias"]
        return outputs
