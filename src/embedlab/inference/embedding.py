"""Word vectors, and the vectors of texts that are pooled from them."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import EmbedlabError
from .folding import FoldedIndex
from .model_file import Contents, ModelFile
from .pieces import Pieces
from .pooling import WEIGHTINGS, Pooled, Pooling, list_of_texts
from .steps import Matrix, unit_rows
from .tokeniser import clean, tokens_of
from .unseen import Found, Unseen

Rows = NDArray[np.int64]

_TOKENISED = ("text", "tagged", "conllu", "tokens", "task tokens")  # the readings of a corpus that keep words
_TEXTS_AT_A_TIME = 4_096


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """Distinct words, most frequent first, a float32 row for each, and a record of how they were made."""

    words: Sequence[str]
    vectors: Matrix
    provenance: Mapping[str, Any] = field(default_factory=dict)
    unseen: Unseen | None = None  # makes vectors for other words
    pooling: Pooling | None = field(default=None, kw_only=True)  # of its words' vectors into a text's

    def __post_init__(self) -> None:
        object.__setattr__(self, "vectors", _floats(self.vectors, "The vectors must be a matrix of numbers"))
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.words):
            raise EmbedlabError(
                f"{len(self.words):,} words need a matrix of as many rows, not of shape {self.vectors.shape}."
            )
        if len(set(self.words)) != len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self._row[word] != row)
            raise EmbedlabError(f"An embedding's words must be distinct, but {repeated!r} is repeated.")

    @staticmethod
    def load(path: str | Path, *, mmap: bool = False) -> "Embedding":
        """Read a .safetensors export, or the vectors of a saved tagger, into memory.

        `mmap` maps the file instead. Nothing may then write into that file while it is in use.
        """
        return Embedding.of(ModelFile(path, mmap=mmap).contents(), str(path))

    @staticmethod
    def of(contents: Contents, name: str) -> "Embedding":
        """The embedding that a file holds. It gets that name unless its provenance has one."""
        words, vectors, unseen, provenance, pooling = contents
        provenance = {"name": name, **provenance}
        if isinstance(unseen, Pieces):
            return PieceEmbedding(words, vectors, provenance, unseen, pooling=pooling, pieces=unseen)
        return Embedding(words, vectors, provenance, unseen, pooling=pooling)

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._row

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self.vectors[self._row[word]]
        return vector

    def __repr__(self) -> str:
        return f"Embedding({len(self):,} words, {self.dim} dimensions)"

    def rows(self, words: Iterable[str], *, fold: bool = False) -> Rows:
        """The row of each word, or -1. With `fold`, the row of its most frequent variant in any case."""
        words = [words] if isinstance(words, str) else words
        if fold:
            return np.array(self._folded.rows(list(words)), np.int64)
        return np.fromiter(map(self._row.get, words, repeat(-1)), np.int64)

    def find(self, words: Sequence[str]) -> Rows:
        """The row of each word as it is spelt, or else in any case, or else -1."""
        rows = self.rows(words)
        missing = np.flatnonzero(rows < 0)
        if len(missing):
            rows[missing] = self.rows([words[at] for at in missing.tolist()], fold=True)
        return rows

    def lookup(self, words: Sequence[str], rows: Rows) -> Found:
        """The words' vectors, and which words have one. Where a row is -1, `unseen` makes the vector."""
        known = rows >= 0
        missing = np.flatnonzero(~known)
        vectors = np.zeros((len(rows), self.dim), np.float32)
        vectors[known] = self.vectors[rows[known]]
        if self.unseen and len(missing):
            made = self.unseen.vectors([words[at] for at in missing.tolist()])
            vectors[missing] = made
            known[missing] = made.any(axis=1)
        return vectors, known

    def covered(self, rows: Rows, known: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which words of a `lookup` count for coverage: those in the vocabulary, or with a native vector."""
        return known if self.unseen and self.unseen.is_native else rows >= 0

    def vector(self, word: str) -> NDArray[np.float32]:
        """The word's vector: by its spelling, or in any case, or from its n-grams, or else zeros."""
        if not isinstance(word, str):
            raise EmbedlabError(f"vector takes one word, not {word!r:.60}: encode takes several texts.")
        if not word:
            return np.zeros(self.dim, np.float32)
        words = [unicodedata.normalize("NFC", word)]
        vectors, _ = self.lookup(words, self.find(words))
        return np.asarray(vectors[0])

    def nearest(self, query: str | ArrayLike, count: int = 10) -> list[tuple[str, float]]:
        """The words closest to a vector, or to a word other than itself, each with its cosine."""
        own_row = -1
        if isinstance(query, str):
            own_row = self._row.get(query, -1)
            if own_row < 0:
                own_row = self._folded.row(unicodedata.normalize("NFC", query))
            if own_row < 0:
                raise EmbedlabError(f"{query!r} is not among the embedding's {len(self):,} words.")
            query = self.vectors[own_row]
        vector = _floats(query, "A query is one word, or one vector")
        if vector.shape != (self.dim,):
            raise EmbedlabError(f"The query needs {self.dim} values, not the shape {vector.shape}.")
        lengths = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        cosines = self.vectors @ vector / np.maximum(lengths * np.linalg.norm(vector), 1e-30)
        best = np.argsort(-cosines, kind="stable")[: max(count, 0) + 1]
        return [(self.words[row], float(cosines[row])) for row in best[best != own_row][:count]]

    def encode(self, texts: Iterable[str]) -> Matrix:
        """A row for each text, or for one string a vector: the weighted mean of its words' vectors."""
        if isinstance(texts, str):
            return np.asarray(self.encode([texts])[0])
        return self.pooled(texts, self.pooling_by()).vectors

    def with_pooling(self, weighting: str | None) -> Self:
        """The same vectors with `mean` or `sif` pooling, as a text task's `details["pooling"]` names it."""
        if weighting not in (None, *WEIGHTINGS):
            raise EmbedlabError(f"pooling must be {' or '.join(WEIGHTINGS)}, not {weighting!r}.")
        return replace(self, pooling=self.pooling_by(weighting))

    def pooling_by(self, weighting: str | None = None) -> Pooling:
        """The pooling with that weighting, or else with its own, for text that is cut as its corpus was."""
        reading = (self.provenance.get("corpus") or {}).get("reading")
        pooling = self.pooling or Pooling()
        return Pooling(weighting or pooling.weighting, pooling.tokenised or reading in _TOKENISED)

    def weightings(self, asked: str | None = None) -> list[str | None]:
        """The weightings that a text task may choose from. One that came with the vectors is kept."""
        given = asked or (self.pooling.weighting if self.pooling else None)
        return [given] if given else list(WEIGHTINGS)

    def pooled(self, texts: Iterable[str], pooling: Pooling) -> Pooled:
        """The vector of each text: its words' weighted sum, over the number of them that have a vector."""
        texts = list_of_texts(texts)
        result = np.zeros((len(texts), self.dim), np.float32)
        covered_tokens = all_tokens = 0
        for start in range(0, len(texts), _TEXTS_AT_A_TIME):
            bags = self._bags_of_words(texts[start : start + _TEXTS_AT_A_TIME], pooling)
            words = list(dict.fromkeys(chain.from_iterable(bags)))
            place_of = {word: place for place, word in enumerate(words)}
            rows = self.find(words)
            vectors, known = self.lookup(words, rows)
            vectors *= pooling.weights(rows)[:, None]
            covered = self.covered(rows, known)
            for number, bag in enumerate(bags, start):
                places = np.fromiter(map(place_of.__getitem__, bag), np.int64)
                counts = np.fromiter(bag.values(), np.float32)
                result[number] = counts @ vectors[places] / max(int(counts @ known[places]), 1)
                covered_tokens += int(counts @ covered[places])
                all_tokens += bag.total()
        return Pooled(result, covered_tokens / max(all_tokens, 1))

    def tokens_of_chunks(self, chunks: Sequence[str], pooling: Pooling) -> list[Sequence[str]]:
        """The tokens of each run of text between spaces. A tokenised corpus's own words are left whole."""
        chunks = list(map(clean, chunks))
        if not pooling.tokenised:
            return list(map(tokens_of, chunks))
        rows = self.find(chunks).tolist()
        return [[chunk] if row >= 0 else tokens_of(chunk) for chunk, row in zip(chunks, rows, strict=True)]

    def _bags_of_words(self, texts: Sequence[str], pooling: Pooling) -> list[Counter[str]]:
        """The count of each token in each text. Each distinct chunk is tokenised once."""
        chunked = [text.split() for text in texts]
        distinct = list(set(chain.from_iterable(chunked)))
        tokens = dict(zip(distinct, self.tokens_of_chunks(distinct, pooling), strict=True))
        return [Counter(chain.from_iterable(map(tokens.__getitem__, chunks))) for chunks in chunked]

    @cached_property
    def _row(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _folded(self) -> FoldedIndex:
        return FoldedIndex(self.words)


@dataclass(frozen=True, eq=False, repr=False)
class PieceEmbedding(Embedding):
    """A model2vec model, which cuts and pools a text in its own way. Its words are those of one piece."""

    pieces: Pieces = field(kw_only=True)

    def covered(self, rows: Rows, known: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return known

    def weightings(self, asked: str | None = None) -> list[str | None]:
        return [None]

    def pooled(self, texts: Iterable[str], pooling: Pooling) -> Pooled:
        """The vectors that the model's own library gives."""
        vectors = self.pieces.vectors(list_of_texts(texts))
        return Pooled(unit_rows(vectors) if self.pieces.normalize else vectors, 1.0)


def _floats(values: Any, rule: str) -> NDArray[np.float32]:
    """The values as float32, even from a tensor of PyTorch's. Others are refused with the `rule`."""
    try:
        return np.asarray(values.detach().cpu().float() if hasattr(values, "detach") else values, np.float32)
    except (TypeError, ValueError) as error:
        raise EmbedlabError(f"{rule} ({error}).") from None
