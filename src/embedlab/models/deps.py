"""Dependency-based embeddings (Levy and Goldberg, 2014), the paper's w2vf-deps."""

from typing import Any

import numpy as np
import torch

from embedlab.corpus.dependencies import Contexts, read_arcs
from embedlab.corpus.tokens import Arcs, Corpus, Ids
from embedlab.errors import EmbedlabError
from embedlab.models import declared
from embedlab.models.batched import sampling as batched
from embedlab.models.negative_sampling import NegativeSampling
from embedlab.models.shards import Shard
from embedlab.models.streams import Counts, Places, Stream, Text
from embedlab.system.runtime import Runtime


class Dependencies(Stream):
    """A word predicts its governor and its dependents, each with the label of the arc."""

    keys: torch.Tensor
    width = 6

    def __init__(self, corpus: Corpus, arcs: Arcs, contexts: Contexts, negatives: int, uses: int = 4) -> None:
        super().__init__(contexts.counts, negatives, uses=uses)
        self.corpus, self.arcs, self.contexts = corpus, arcs, contexts
        self.register_buffer("keys", torch.from_numpy(contexts.keys), persistent=False)

    def row_counts(self) -> tuple[Counts, Counts]:
        """How often each row is used. A word is an input about as often as it is in a context."""
        counts = self.contexts.counts
        return np.bincount(self.contexts.keys >> 32, counts, len(self.corpus.words)).astype(np.int64), counts

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        words, contexts = self.contexts.pairs(shard.spans)
        return words.reshape(-1, 1), contexts

    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        tokens, heads, labels = map(self.on_device, read_arcs(self.corpus, self.arcs, shard.spans))
        places, contexts = batched.placed(tokens, heads, labels, self.keys)
        return tokens[places, None], contexts

    def around(self, text: Text, places: Places) -> Ids:
        """Each token's contexts, the governor first. Of two dependents in one column, the later stays."""
        words, contexts = self.contexts.placed(*read_arcs(self.corpus, self.arcs, text.shard.spans))
        rows = np.full((len(text.tokens), self.width), -1, np.int32)
        is_governor = self.contexts.keys[contexts] & 1
        rows[words, np.where(is_governor, 0, 1 + contexts % (self.width - 1))] = contexts
        return rows.take(places, axis=0)

    def around_on_device(self, text: batched.Text, places: torch.Tensor) -> torch.Tensor:
        """Each token's contexts, the governor first. Of two dependents in one column, either may stay."""
        tokens, heads, labels = map(self.on_device, read_arcs(self.corpus, self.arcs, text.spans))
        words, contexts = batched.placed(tokens, heads, labels, self.keys)
        rows = contexts.new_full((len(text.tokens), self.width), -1)
        is_governor = self.keys[contexts] & 1 == 1
        rows[words, torch.where(is_governor, 0, 1 + contexts % (self.width - 1))] = contexts
        return rows[places]


class Deps(declared.Deps, NegativeSampling):
    """Skip-gram whose contexts are a word's neighbours in the parse tree."""

    unit = "pairs"
    blocks_are_cheap = True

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
        self.set_streams(Dependencies(self.corpus, self.arcs, self.contexts, self.negatives))
        self.metadata |= {"pairs": int(self.contexts.counts.sum()), "contexts": len(self.contexts.keys)}

    def units(self, shard: Shard, examples: int) -> int:
        return examples
