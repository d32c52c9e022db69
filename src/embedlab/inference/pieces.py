"""A model2vec model: vectors for the pieces of a tokeniser, whose mean is that of a word or a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from embedlab.matrices import Matrix, unit_rows


@dataclass(frozen=True, eq=False)
class Pieces:
    table: Matrix  # a row for each piece, with its weight
    tokeniser: str  # the JSON of Hugging Face's tokenizers
    longest: int | None  # pieces of a text that count
    normalize: bool = False  # whether a text's vector has unit length
    counts_unknown: bool = False  # as sentence-transformers does, where model2vec drops the unknown piece

    def vectors(self, words: Sequence[str]) -> Matrix:
        """The mean of each word's pieces, which is on the scale of the table's rows."""
        texts = [words] if isinstance(words, str) else list(words)
        if not texts:
            return self.table[:0]
        if not self.counts_unknown:
            return np.asarray(self._model.encode(texts), np.float32)
        encodings = self._tokeniser.encode_batch_fast(texts, add_special_tokens=False)
        return np.stack([self.table[found.ids].sum(axis=0) / max(len(found), 1) for found in encodings])

    def encode(self, texts: Sequence[str]) -> Matrix:
        """What the model's own library gives."""
        return unit_rows(self.vectors(texts)) if self.normalize else self.vectors(texts)

    @cached_property
    def _tokeniser(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_str(self.tokeniser)

    @cached_property
    def _model(self) -> Any:
        from model2vec import StaticModel

        return StaticModel(self.table, self._tokeniser, max_length=self.longest)
