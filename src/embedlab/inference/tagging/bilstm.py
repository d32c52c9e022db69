"""The strong tagger, once trained: a BiLSTM over each word's vector and spelling, under a CRF layer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..steps import Matrix
from .crf import Packing, best_states, forbidden_transitions, marginals
from .features import Vocabularies, feature_ids
from .lookup import Lookup
from .spans import to_iob2
from .tags import Tagged, by_sentence

WIDTH = 32  # of each feature's learnt rows
EPSILON = 1e-5  # added to the variance in layer normalisation

_MOST_WORDS = 4_096  # of a batch
_MOST_TRANSITIONS = 1 << 23  # that Viterbi weighs at one step, over all the sentences of a batch


class BiLSTMLayout(NamedTuple):
    """All of a network but its weights. Files hold these fields."""

    dim: int
    labels: list[str]  # the tags that it gives
    states: list[str]  # of its CRF: the labels, or for spans their IOBES tags
    vocabularies: Vocabularies
    iobes: bool
    units: int  # in each direction

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each of the network's weights, by the name that PyTorch gives it."""
        both, gates, states = 2 * self.units, 4 * self.units, len(self.states)
        shapes: dict[str, tuple[int, ...]] = {
            "inputs.weight": (both, self.dim + WIDTH * len(self.vocabularies)),
            "inputs.bias": (both,),
            "norm.weight": (both,),
            "norm.bias": (both,),
            "output.weight": (states, both),
            "output.bias": (states,),
            "transitions": (states + 1, states + 1),
        }
        for lstm in "rightward", "leftward":
            shapes[f"{lstm}.weight_ih_l0"] = gates, both
            shapes[f"{lstm}.weight_hh_l0"] = gates, self.units
            shapes[f"{lstm}.bias_ih_l0"] = shapes[f"{lstm}.bias_hh_l0"] = (gates,)
        for name, values in self.vocabularies.items():
            shapes[f"learnt.{name}"] = 1 + len(values), WIDTH
        return shapes


@dataclass(frozen=True, eq=False)
class BiLSTMNetwork:
    layout: BiLSTMLayout
    weights: Mapping[str, Matrix]

    def tag(self, sentences: Sequence[Sequence[str]], lookup: Lookup) -> list[Tagged]:
        """The tags of each sentence, all of whose words the lookup must have."""
        inputs = self.inputs(lookup)
        tagged = [Tagged([], []) for _ in sentences]
        for batch in self._batches(sentences):
            lengths = [len(sentences[place]) for place in batch]
            packing = Packing(lengths)
            scores = self.scores(inputs[lookup.rows(sentences[place] for place in batch)], packing)
            chosen = best_states(scores, packing, self._transitions)
            probabilities = marginals(scores, packing, self._transitions)[np.arange(len(chosen)), chosen]
            states = [self.layout.states[state] for state in chosen.tolist()]
            for place, found in zip(batch, by_sentence(states, probabilities.tolist(), lengths), strict=True):
                tagged[place] = found._replace(tags=to_iob2(found.tags)) if self.layout.iobes else found
        return tagged

    def inputs(self, lookup: Lookup) -> Matrix:
        """What the LSTMs get for each row of the lookup's table, which no context changes."""
        ids = feature_ids(lookup.words, self.layout.vocabularies)
        columns = zip(self.layout.vocabularies, ids.T, strict=True)
        features = [self.weights[f"learnt.{name}"][column] for name, column in columns]
        return self._linear("inputs", np.hstack([lookup.table, *features])).clip(min=0)

    def scores(self, inputs: Matrix, packing: Packing) -> Matrix:
        """The score of each state for each word, from the `inputs` of some sentences, one after another."""
        units = self.layout.units
        hidden = np.empty((len(inputs), 2 * units), np.float32)
        hidden[packing.words, :units] = self._lstm("rightward", inputs[packing.words], packing)
        hidden[packing.mirrored, units:] = self._lstm("leftward", inputs[packing.mirrored], packing)
        hidden -= hidden.mean(axis=1, keepdims=True)
        hidden /= np.sqrt(hidden.var(axis=1, keepdims=True) + EPSILON)
        return self._linear("output", hidden * self.weights["norm.weight"] + self.weights["norm.bias"])

    def _lstm(self, name: str, inputs: Matrix, packing: Packing) -> Matrix:
        """The outputs of one direction, for packed inputs. Its gates are in PyTorch's order."""
        gates = inputs @ self.weights[f"{name}.weight_ih_l0"].T
        gates += self.weights[f"{name}.bias_ih_l0"] + self.weights[f"{name}.bias_hh_l0"]
        recurrent = self.weights[f"{name}.weight_hh_l0"].T
        outputs = np.empty((len(inputs), self.layout.units), np.float32)
        hidden = cell = np.zeros_like(outputs[packing.steps[0]])
        for step in packing.steps:
            going = step.stop - step.start
            admit, keep, new, show = np.hsplit(gates[step] + hidden[:going] @ recurrent, 4)
            cell = _sigmoid(keep) * cell[:going] + _sigmoid(admit) * np.tanh(new)
            hidden = outputs[step] = _sigmoid(show) * np.tanh(cell)
        return outputs

    def _linear(self, name: str, inputs: Matrix) -> Matrix:
        return inputs @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _batches(self, sentences: Sequence[Sequence[str]]) -> Iterator[list[int]]:
        """The places of the sentences that have words, in batches of like length."""
        most_sentences = max(1, _MOST_TRANSITIONS // self._transitions.size)
        places = (place for place, words in enumerate(sentences) if len(words))
        batch: list[int] = []
        size = 0
        for place in sorted(places, key=lambda place: len(sentences[place])):
            batch.append(place)
            size += len(sentences[place])
            if size >= _MOST_WORDS or len(batch) == most_sentences:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    @cached_property
    def _transitions(self) -> Matrix:
        return self.weights["transitions"] + forbidden_transitions(
            self.layout.states, spans=self.layout.iobes
        )


def _sigmoid(values: Matrix) -> Matrix:
    """The logistic function, in a form that cannot overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))
