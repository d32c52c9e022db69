"""Dependency-based embeddings (Levy and Goldberg, 2014), the paper's w2vf-deps."""

from typing import Any

from embedlab.corpus.dependencies import Contexts
from embedlab.corpus.tokens import Corpus, Ids
from embedlab.errors import EmbedlabError
from embedlab.models.base import Piece
from embedlab.models.negative_sampling import NegativeSampling


class Deps(NegativeSampling):
    """A word predicts its governor and its dependents, each with the label of the arc."""

    shared = ("dim", "seed")
    unit = "pairs"
    uses = 4

    def __init__(self, corpus: Corpus, *, context_min_count: int, **settings: Any) -> None:
        if corpus.arcs is None:
            raise EmbedlabError(
                "deps needs a corpus in which every sentence is parsed, and this one is not: "
                "set corpus.path to CoNLL-U with heads and relations, or choose another model."
            )
        contexts = Contexts.count(corpus, corpus.arcs, context_min_count)
        if not len(contexts.keys):
            raise EmbedlabError(
                f"No dependency context occurs context_min_count={context_min_count} times: "
                "lower that or give more text."
            )
        super().__init__(corpus, contexts.counts, **settings)
        self.contexts = contexts
        self.facts = {"pairs": int(contexts.counts.sum()), "contexts": len(contexts.keys)}

    def examples(self, piece: Piece) -> tuple[Ids, Ids]:
        words, contexts = self.contexts.pairs(piece.spans)
        return words.reshape(-1, 1), contexts

    def units(self, piece: Piece, examples: int) -> int:
        return examples
