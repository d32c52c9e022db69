"""The loss of a linear-chain CRF. inference/tagging/crf.py decodes one."""

import torch
from torch import Tensor

from embedlab.inference.tagging.crf import TINY


def negative_log_likelihood(scores: Tensor, gold: Tensor, live: Tensor, transitions: Tensor) -> Tensor:
    """The sum over the sentences of -log p(gold states), by the forward algorithm on scaled probabilities.

    `scores` is (steps, sentences, states). `gold`, and `live`, which is false for padding, are (steps,
    sentences). The last row and column of `transitions` are the edge of the sentence.
    """
    is_last = live & ~torch.cat([live[1:], torch.zeros_like(live[:1])])
    scores = scores.log_softmax(dim=2) + is_last[..., None] * transitions[:-1, -1]
    before = torch.cat([torch.full_like(gold[:1], -1), gold[:-1]])
    of_gold = scores.gather(2, gold[..., None])[..., 0] + transitions[before, gold]

    between = transitions[:-1, :-1].exp()
    reached = transitions[-1, :-1].exp()
    totals = []
    for probabilities in (scores.exp() + TINY).unbind():
        paths = reached * probabilities
        totals.append(paths.sum(dim=1, keepdim=True))
        reached = (paths / totals[-1]) @ between
    of_all = torch.stack(totals)[..., 0].log()
    return torch.where(live, of_all - of_gold, 0).sum()
