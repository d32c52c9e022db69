"""Making examples on the device: the twins of kernels/sampling.py and of `Contexts.pairs`."""

import torch
from torch import Generator, Tensor
from torch.nn.functional import pad

from embedlab.corpus.tokens import END


def windows(tokens: Tensor, keep: Tensor, window: int, random: Generator) -> tuple[Tensor, Tensor]:
    """Context words, in rows with -1 for none, and the word at the centre of each row."""
    stays = (tokens >= 0) & (_bits(tokens.shape, tokens, random) < keep[tokens.clamp(min=0)])
    kept = pad(tokens[stays | (tokens == END)], (window, window), value=END)
    around = kept.unfold(0, 2 * window + 1, 1)
    sentences = (kept == END).cumsum(0, dtype=torch.int32).unfold(0, 2 * window + 1, 1)
    radius = torch.randint(1, window + 1, (len(around), 1), generator=random, device=tokens.device)
    distance = torch.arange(-window, window + 1, device=tokens.device).abs()
    inside = (distance <= radius) & (sentences == sentences[:, window, None]) & (around != END)
    contexts, centres = torch.where(inside, around, -1)[:, distance > 0], around[:, window]
    usable = (centres != END) & (contexts >= 0).any(dim=1)
    return contexts[usable], centres[usable]


def pairs(tokens: Tensor, heads: Tensor, labels: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """The word ids and the context ids of the pairs whose context is among the sorted `keys`."""
    governors = tokens[torch.arange(len(tokens), device=tokens.device) + heads]
    arcs = (heads != 0) & (tokens >= 0) & (governors >= 0)
    dependents, governors, labels = tokens[arcs], governors[arcs], 2 * labels[arcs]
    wanted = torch.cat([(dependents.long() << 32) + labels, (governors.long() << 32) + labels + 1])
    contexts = torch.searchsorted(keys, wanted).clamp(max=len(keys) - 1)
    known = keys[contexts] == wanted
    return torch.cat([governors, dependents])[known], contexts[known]


def with_negatives(positives: Tensor, negatives: int, table: Tensor, random: Generator) -> Tensor:
    """Rows of a positive and its negatives, from an alias table. The positive itself becomes -1."""
    slots = torch.randint(len(table), (len(positives), negatives), generator=random, device=table.device)
    drawn = torch.where(_bits(slots.shape, slots, random) < table[slots, 0], slots, table[slots, 1])
    return torch.cat([positives[:, None], torch.where(drawn == positives[:, None], -1, drawn)], dim=1)


def _bits(shape: torch.Size, beside: Tensor, random: Generator) -> Tensor:
    """A tensor of 32 random bits each. A device such as MPS may draw in int32, where 2**32 overflows."""
    if beside.device.type in ("cpu", "cuda"):
        return torch.randint(2**32, shape, generator=random, device=beside.device)
    halves = torch.randint(2**16, (2, *shape), generator=random, device=beside.device)
    return halves[0] * (1 << 16) + halves[1]
