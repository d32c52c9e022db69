"""The pieces of a model2vec model: a tokeniser, and a vector for each piece that it cuts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .errors import EmbedlabError
from .steps import Matrix
from .unseen import Unseen


@dataclass(frozen=True, eq=False)
class Pieces(Unseen):
    """The vector of a word, or of a whole text, is the mean of its pieces' rows."""

    table: Matrix  # a row for each piece, with its weight
    tokeniser: str  # the JSON of Hugging Face's tokenizers
    longest: int | None  # pieces of a text that count
    normalize: bool = False  # whether a text's vector has unit length
    counts_unknown: bool = False  # as sentence-transformers does, where model2vec drops the unknown piece

    is_native = True

    def _vectors(self, words: Sequence[str]) -> Matrix:
        if not len(words):
            return self.table[:0]
        tokeniser, model = self._loaded
        if not self.counts_unknown:
            return np.asarray(model.encode(list(words)), np.float32)
        encodings = tokeniser.encode_batch_fast(list(words), add_special_tokens=False)
        return np.stack([self.table[found.ids].sum(axis=0) / max(len(found), 1) for found in encodings])

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        """The tokeniser, which may be of any kind that Hugging Face has, and model2vec's model."""
        try:
            from model2vec import StaticModel
            from tokenizers import Tokenizer
        except ImportError as error:
            raise EmbedlabError(
                "These vectors come from a model2vec model, and need its tokeniser for texts and unseen "
                "words: install embedlab-inference with its extra `model2vec`."
            ) from error
        model = StaticModel(self.table, Tokenizer.from_str(self.tokeniser), max_length=self.longest)
        return Tokenizer.from_str(self.tokeniser), model
