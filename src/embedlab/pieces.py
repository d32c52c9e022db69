"""A model2vec model: vectors for the pieces of a tokeniser, whose mean is that of a word or a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from embedlab.matrices import Matrix


@dataclass(frozen=True, eq=False)
class Pieces:
    table: Matrix  # a row for each piece, with its weight
    tokeniser: str  # the JSON of Hugging Face's tokenizers
    longest: int | None  # pieces of a text that count

    def vectors(self, words: Sequence[str]) -> Matrix:
        texts = [words] if isinstance(words, str) else list(words)
        return np.asarray(self._model.encode(texts), np.float32) if texts else self.table[:0]

    @cached_property
    def _model(self) -> Any:
        from model2vec import StaticModel
        from tokenizers import Tokenizer

        return StaticModel(self.table, Tokenizer.from_str(self.tokeniser), max_length=self.longest)
