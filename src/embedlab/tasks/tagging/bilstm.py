"""Training the strong tagger: a BiLSTM-CRF (Lample et al., 2016) on frozen vectors and features of spelling.

Learnt rows for a word's shape and affixes stand in for the paper's LSTM over characters.
inference/tagging/bilstm.py is the same network in NumPy.
"""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from embedlab.inference.tagging.bilstm import EPSILON, WIDTH, BiLSTMLayout, BiLSTMNetwork
from embedlab.inference.tagging.crf import forbidden_transitions
from embedlab.inference.tagging.features import feature_ids
from embedlab.inference.tagging.lookup import Lookup
from embedlab.inference.tagging.spans import to_iobes
from embedlab.tasks.tagging.crf_loss import negative_log_likelihood
from embedlab.tasks.tagging.features import vocabularies
from embedlab.tasks.tagging.metrics import SpanF1, TagMetric
from embedlab.tasks.tagging.module import Sentences, TaggerModule, weights_of
from embedlab.training.descent import Batch
from embedlab.training.module import Batches, seeded

# Each feature, and the share of words that lose it in training, as an unseen word would.
FEATURES = {"shape": 0.0, "initial": 0.2, "suffix2": 0.2, "suffix3": 0.3}

_DROPOUT = 0.2
_WORD_DROPOUT = 0.2  # the share of words that keep only their shape, so that context must tell their tags
_IN_CAPITALS = 0.04  # the share of sentences that get the features of a headline, in which case says nothing
_WEIGHT_DECAY = 0.15
_WARM_UP = 0.03  # the share of training over which the rate rises
_LENGTH_NOISE = 3  # words, by which sentences of one batch may differ, so that batches change between epochs


class BiLSTM(nn.Module):
    """A relu layer over each word's vector and features, an LSTM each way, and a score for each state."""

    def __init__(self, layout: BiLSTMLayout) -> None:
        super().__init__()
        both, states = 2 * layout.units, len(layout.states)
        self.learnt = nn.ParameterDict()
        for name, values in layout.vocabularies.items():
            self.learnt[name] = torch.randn(1 + len(values), WIDTH)
        self.inputs = nn.Linear(layout.dim + WIDTH * len(self.learnt), both)
        self.rightward = nn.LSTM(both, layout.units)
        self.leftward = nn.LSTM(both, layout.units)
        self.norm = nn.LayerNorm(both, EPSILON)
        self.output = nn.Linear(both, states)
        self.transitions = nn.Parameter(torch.zeros(states + 1, states + 1))

    def forward(
        self, vectors: Tensor, ids: Tensor, lengths: Tensor, random: torch.Generator | None = None
    ) -> Tensor:
        """The scores of (steps, sentences, ...) inputs, padded at the end. `random` turns dropout on.

        The leftward LSTM gets each sentence reversed within its own length, so that neither meets padding
        before a word. Packed sequences would do that too, but far more slowly on a CPU.
        """
        features = [embedding(ids[..., column], rows) for column, rows in enumerate(self.learnt.values())]
        inputs = self.inputs(_dropout(torch.cat([vectors, *features], dim=2), random)).relu()
        steps = torch.arange(len(inputs), device=inputs.device)[:, None]
        mirror = torch.where(steps < lengths, lengths - 1 - steps, steps)
        rightward, _ = self.rightward(inputs)
        leftward, _ = self.leftward(_reordered(inputs, mirror))
        hidden = torch.cat([rightward, _reordered(leftward, mirror)], dim=2)
        scores: Tensor = self.output(self.norm(_dropout(hidden, random)))
        return scores


class BiLSTMTagger(TaggerModule):
    """A batch is the places of its words in the training data, and the lengths of its sentences."""

    has_fixed_shapes = False
    max_gradient_norm = 1.0
    table: Tensor
    ids: Tensor
    ids_in_capitals: Tensor
    rows: Tensor
    targets: Tensor
    forbidden: Tensor
    feature_dropout: Tensor

    def __init__(
        self,
        lookup: Lookup,
        train: Sentences,
        dev: Sentences,
        metric: TagMetric,
        *,
        epochs: int,
        lr: float,
        batch_size: int,
        seed: int,
        units: int = 128,
    ) -> None:
        super().__init__(lookup, dev, metric, epochs, lr, seed)
        self.batch_size, self.seed = batch_size, seed
        spans = isinstance(metric, SpanF1)
        words = [sentence.words for sentence in train]
        gold = [tag for sentence in train for tag in (to_iobes(sentence.tags) if spans else sentence.tags)]
        states = _span_states(gold) if spans else sorted(set(gold))
        labels = [state for state in states if state[0] in "BIO"] if spans else states
        learnt = vocabularies(chain.from_iterable(words), FEATURES)
        self.layout = BiLSTMLayout(lookup.table.shape[1], labels, states, learnt, spans, units)
        with seeded(seed):
            self.network = BiLSTM(self.layout)

        place_of = {state: place for place, state in enumerate(states)}
        self.lengths = np.array(list(map(len, words)))
        self.hold(
            table=torch.from_numpy(lookup.table),
            ids=torch.from_numpy(feature_ids(lookup.words, learnt)),
            ids_in_capitals=torch.from_numpy(feature_ids([word.upper() for word in lookup.words], learnt)),
            rows=torch.from_numpy(lookup.rows(words)),
            targets=torch.tensor([place_of[tag] for tag in gold]),
            forbidden=torch.from_numpy(forbidden_transitions(states, spans=spans)),
            feature_dropout=torch.tensor(list(FEATURES.values())),
        )

    def in_numpy(self) -> BiLSTMNetwork:
        return BiLSTMNetwork(self.layout, weights_of(self.network))

    def chance_loss(self) -> float:
        return math.log(len(self.layout.states))

    def rate(self, done: float) -> float:
        return self.lr * min(0.01 + done / _WARM_UP, 1 - done)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)

    def on_train_start(self) -> None:
        super().on_train_start()
        self._noise = torch.Generator(self.device).manual_seed(self.seed)

    def train_dataloader(self) -> Batches[list[Batch]]:
        """Batches of about `batch_size` words, from sentences of like length, in a new order each epoch."""
        random = np.random.default_rng([self.seed, self.epoch])
        order = np.argsort(self.lengths + _LENGTH_NOISE * random.random(len(self.lengths)))
        groups = np.split(order, 1 + np.flatnonzero(np.diff(self.lengths[order].cumsum() // self.batch_size)))
        starts = self.lengths.cumsum() - self.lengths

        def batches(first: int) -> Iterator[Batch]:
            for group in map(groups.__getitem__, random.permutation(len(groups))[first:]):
                lengths = self.lengths[group]
                places = starts[group] + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)
                yield self.on_device(places), self.on_device(lengths)

        return self.in_steps(len(groups), batches)

    def size_of(self, batch: Batch) -> int:
        return int(batch[1].sum())

    def loss(self, places: Tensor, lengths: Tensor, **unused: Any) -> Tensor:
        rows = self.rows[places]
        is_headline = torch.rand((len(lengths), 1), generator=self._noise, device=self.device) < _IN_CAPITALS
        ids = torch.where(is_headline, self.ids_in_capitals[rows], self.ids[rows])
        is_kept = torch.rand(ids.shape, generator=self._noise, device=self.device) >= self.feature_dropout
        is_shown = torch.rand((*rows.shape, 1), generator=self._noise, device=self.device) >= _WORD_DROPOUT
        is_kept &= is_shown | (self.feature_dropout == 0)
        scores = self.network(self.table[rows] * is_shown, ids * is_kept, lengths, self._noise)
        live = torch.arange(len(places), device=self.device)[:, None] < lengths
        transitions = self.network.transitions + self.forbidden
        is_mixed = scores.dtype != transitions.dtype  # products of probabilities need float32
        with torch.autocast(self.device.type, enabled=False) if is_mixed else nullcontext():
            total = negative_log_likelihood(scores.float(), self.targets[places], live, transitions)
        return total / live.sum()


def _span_states(tags: list[str]) -> list[str]:
    """O, and B, I, E and S for each type of span, so that a span of any type can have any length."""
    types = sorted({tag[1:] for tag in tags if tag != "O"})
    return ["O", *(place + kind for kind in types for place in "BIES")]


def _reordered(values: Tensor, steps: Tensor) -> Tensor:
    """Each sentence's rows of (steps, sentences, ...) values, in the order of its column of `steps`."""
    sentences = steps.shape[1]
    rows = steps * sentences + torch.arange(sentences, device=steps.device)
    return values.flatten(end_dim=1).index_select(0, rows.flatten()).view_as(values)


def _dropout(values: Tensor, random: torch.Generator | None) -> Tensor:
    """Dropout from that generator, since PyTorch's own draws from one that the process shares."""
    if random is None:
        return values
    noise = torch.rand(values.shape, generator=random, device=values.device)
    return values * noise.ge_(_DROPOUT).div_(1 - _DROPOUT)
