"""Making examples on the device: the twins of kernels/sampling.py, of `Contexts.placed` and of `Text`."""

from typing import NamedTuple

import torch
from torch import Generator, Tensor
from torch.nn.functional import pad

from embedlab.corpus.tokens import END
from embedlab.formats.arrays import Spans


class Text(NamedTuple):
    """The tokens in some spans, each with the 32 random bits by which it is subsampled."""

    spans: Spans
    tokens: Tensor
    bits: Tensor
    random: Generator

    @classmethod
    def of(cls, spans: Spans, tokens: Tensor, random: Generator) -> "Text":
        return cls(spans, tokens, _bits(tokens.shape, tokens, random), random)

    def stays(self, thresholds: Tensor) -> Tensor:
        """Whether subsampling keeps each token, given each word's threshold."""
        return (self.tokens >= 0) & (self.bits < thresholds[self.tokens.clamp(min=0)])


def windows(text: Text, keep: Tensor, window: int) -> Tensor:
    """The context words of each token, in a row with -1 for none. A token that is not kept has none."""
    stays = text.stays(keep) | (text.tokens == END)
    kept = pad(text.tokens[stays], (window, window), value=END)
    around = kept.unfold(0, 2 * window + 1, 1)
    sentences = (kept == END).cumsum(0, dtype=torch.int32).unfold(0, 2 * window + 1, 1)
    radius = torch.randint(1, window + 1, (len(around), 1), generator=text.random, device=kept.device)
    distance = torch.arange(-window, window + 1, device=kept.device).abs()
    inside = (distance <= radius) & (sentences == sentences[:, window, None])
    inside &= (around != END) & (around[:, window, None] != END)
    contexts = kept.new_full((len(stays), 2 * window), -1)
    contexts[stays] = torch.where(inside, around, -1)[:, distance > 0]
    return contexts


def placed(tokens: Tensor, heads: Tensor, labels: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Each word's place and its context's id, for the pairs whose context is among the sorted `keys`."""
    places = torch.arange(len(tokens), device=tokens.device)
    arcs = (heads != 0) & (tokens >= 0) & (tokens[places + heads] >= 0)
    dependents, governors, labels = places[arcs], (places + heads)[arcs], 2 * labels[arcs]
    words = tokens.long() << 32
    wanted = torch.cat([words[dependents] + labels, words[governors] + labels + 1])
    contexts = torch.searchsorted(keys, wanted).clamp(max=len(keys) - 1)
    known = keys[contexts] == wanted
    return torch.cat([governors, dependents])[known], contexts[known]


def with_negatives(positives: Tensor, negatives: int, table: Tensor, random: Generator) -> Tensor:
    """Rows of a positive and its negatives, from an alias table. The positive itself becomes -1."""
    slots = torch.randint(len(table), (len(positives), negatives), generator=random, device=table.device)
    drawn = torch.where(_bits(slots.shape, slots, random) < table[slots, 0], slots, table[slots, 1])
    return torch.cat([positives[:, None], torch.where(drawn == positives[:, None], -1, drawn)], dim=1)


def targets(start: int, positives: Tensor, negatives: int, table: Tensor, random: Generator) -> Tensor:
    """Each row's positives and negatives, plus `start`. A row without a positive gets no negatives."""
    largest = positives.amax(dim=1).long()
    drawn = with_negatives(largest, negatives, table, random)[:, 1:].where(largest[:, None] >= 0, -1)
    ids = torch.cat([positives.int(), drawn.int()], dim=1)
    return torch.where(ids >= 0, ids + start, -1)


def _bits(shape: torch.Size, beside: Tensor, random: Generator) -> Tensor:
    """A tensor of 32 random bits each. A device such as MPS may draw in int32, where 2**32 overflows."""
    if beside.device.type in ("cpu", "cuda"):
        return torch.randint(2**32, shape, generator=random, device=beside.device)
    halves = torch.randint(2**16, (2, *shape), generator=random, device=beside.device)
    return halves[0] * (1 << 16) + halves[1]
