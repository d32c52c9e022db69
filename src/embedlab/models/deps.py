"""Dependency-based embeddings (Levy and Goldberg, 2014), the paper's w2vf-deps."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from embedlab.corpus.dependencies import Contexts, read_arcs
from embedlab.corpus.tokens import Corpus, Ids
from embedlab.errors import EmbedlabError
from embedlab.models.batched.sampling import pairs
from embedlab.models.negative_sampling import NegativeSampling
from embedlab.models.shards import Shard
from embedlab.runtime import Runtime


class Deps(NegativeSampling):
    """A word predicts its governor and its dependents, each with the label of the arc."""

    shared = ("dim", "seed")
    unit = "pairs"
    uses = 4
    blocks_are_cheap = True
    keys: torch.Tensor

    def __init__(self, corpus: Corpus, *, context_min_count: int, **settings: Any) -> None:
        if corpus.arcs is None:
            raise EmbedlabError(
                "deps needs a corpus that is parsed, and this one is not: "
                "make one with `embedlab parse`, or choose another model."
            )
        super().__init__(corpus, **settings)
        self.arcs, self.context_min_count = corpus.arcs, context_min_count

    def prepare(self, runtime: Runtime) -> None:
        self.contexts = Contexts.count(self.corpus, self.arcs, self.context_min_count, runtime)
        if not len(self.contexts.keys):
            raise EmbedlabError(
                f"No dependency context occurs context_min_count={self.context_min_count} times: "
                "lower that or give more text."
            )
        self.set_targets(self.contexts.counts)
        self.register_buffer("keys", torch.from_numpy(self.contexts.keys), persistent=False)
        self.metadata |= {"pairs": int(self.contexts.counts.sum()), "contexts": len(self.contexts.keys)}

    def row_counts(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """A word is an input about as often as it is in a context."""
        counts = self.contexts.counts
        return np.bincount(self.contexts.keys >> 32, counts, len(self.corpus.words)).astype(np.int64), counts

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        words, contexts = self.contexts.pairs(shard.spans)
        return words.reshape(-1, 1), contexts

    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        tokens, heads, labels = map(self.on_device, read_arcs(self.corpus, self.arcs, shard.spans))
        words, contexts = pairs(tokens, heads, labels, self.keys)
        return words[:, None], contexts

    def units(self, shard: Shard, examples: int) -> int:
        return examples
