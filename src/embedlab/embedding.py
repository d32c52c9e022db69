"""The type that every stage passes on."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from embedlab.errors import EmbedlabError
from embedlab.export.base_names import with_base_names
from embedlab.export.card import History, card
from embedlab.export.exports import Export
from embedlab.export.opening import open_vectors
from embedlab.formats.vectors.export import Contents
from embedlab.inference.folding import FoldedIndex
from embedlab.inference.ngrams import NGrams
from embedlab.inference.pieces import Pieces
from embedlab.inference.pooling import LOOKUP, WEIGHTINGS, Pooled, Pooling, pool
from embedlab.inference.subwords import Subwords
from embedlab.inference.unseen import CombinedUnseen, FittedMap, Unseen
from embedlab.matrices import Matrix, Steps, transformed
from embedlab.settings import check, one_of, or_null
from embedlab.system import progress
from embedlab.system.files import expand, real
from embedlab.system.guard import Input, in_use

if TYPE_CHECKING:
    import torch
    from gensim.models import KeyedVectors

_TOKENISED = ("text", "tagged", "conllu", "tokens", "task tokens")  # readings of a corpus
_saved: set[tuple[Path, int]] = set()  # so that a notebook can save, load and save again


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """Distinct words, most frequent first, a float32 row for each, and a record of how they were made."""

    words: Sequence[str]
    vectors: NDArray[np.float32]
    provenance: Mapping[str, Any] = field(default_factory=dict)
    unseen: Unseen | None = None  # makes vectors for other words
    map: FittedMap | None = None  # from its sources' vectors to these, if it is a combination
    pooling: Pooling | None = None  # of its words' vectors into a text's

    def __post_init__(self) -> None:
        object.__setattr__(self, "vectors", _floats(self.vectors, "The vectors must be a matrix of numbers"))
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.words):
            raise EmbedlabError(
                f"{len(self.words):,} words need a matrix of as many rows, not of shape {self.vectors.shape}."
            )
        if len(set(self.words)) != len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self._row[word] != row)
            raise EmbedlabError(f"An embedding's words must be distinct, but {repeated!r} is repeated.")

    @property
    def dim(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def subwords(self) -> Subwords | None:
        return self.unseen if isinstance(self.unseen, Subwords) else None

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

    def rows(self, words: Iterable[str], *, fold: bool = False) -> NDArray[np.int64]:
        """The row of each word, or -1. With `fold`, that of its most frequent variant in any case."""
        words = [words] if isinstance(words, str) else words
        if fold:
            return np.array(self._folded.rows(list(words)), np.int64)
        return np.fromiter(map(self._row.get, words, repeat(-1)), np.int64)

    def lookup(self, words: Sequence[str], rows: NDArray[np.int64]) -> tuple[Matrix, NDArray[np.bool_]]:
        """The words' vectors, and which have one. One whose row is -1 has what `unseen` makes, or zeros."""
        missing = np.flatnonzero(~(known := rows >= 0))
        unseen = [words[at] for at in missing.tolist()]
        made = self.unseen.vectors(unseen) if self.unseen and unseen else np.zeros((len(unseen), self.dim))
        made = np.asarray(made, np.float32)
        known[missing] = made.any(axis=1)
        if len(missing) == len(rows):
            return made, known
        vectors = self.vectors[rows]
        vectors[missing] = made
        return vectors, known

    def covered(self, rows: NDArray[np.int64], known: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The words of a `lookup` that count for coverage: the vocabulary, and fastText's or model2vec's."""
        return known if isinstance(self.unseen, Subwords | Pieces) else rows >= 0

    def vector(self, word: str) -> NDArray[np.float32]:
        """As scoring finds it: by its spelling, or in any case, or else from its n-grams, or else zeros."""
        if not isinstance(word, str):
            raise EmbedlabError(f"vector takes one word, not {word!r:.60}: encode takes several texts.")
        if not word:
            return np.zeros(self.dim, np.float32)
        words = [unicodedata.normalize("NFC", word)]
        return np.asarray(self.lookup(words, self.find(words))[0][0])

    def find(self, words: Sequence[str]) -> NDArray[np.int64]:
        """The row of each word as it is spelt, or else in any case, or else -1."""
        rows = self.rows(words)
        if len(missing := np.flatnonzero(rows < 0)):
            rows[missing] = self.rows([words[at] for at in missing.tolist()], fold=True)
        return rows

    def encode(self, texts: Iterable[str]) -> Matrix:
        """A row for each text, or for one string a vector: the mean of its words', by `pooling`."""
        if isinstance(texts, str):
            return np.asarray(self.encode([texts])[0])
        return self.pooled(texts, self.pooling_by()).vectors

    def with_pooling(self, weighting: str | None) -> "Embedding":
        """For `encode` and `save`: mean or sif, as a text task's result has it in `details["pooling"]`."""
        check({"pooling": weighting}, {"pooling": or_null(one_of(*WEIGHTINGS))})
        return replace(self, pooling=self.pooling_by(weighting))

    def pooling_by(self, weighting: str | None = None) -> Pooling:
        """Its pooling, on text that is tokenised as its corpus was. A `weighting` wins."""
        reading = (self.provenance.get("corpus") or {}).get("reading")
        pooling = self.pooling or Pooling()
        return Pooling(weighting or pooling.weighting, pooling.tokenised or reading in _TOKENISED)

    def pooled(self, texts: Iterable[str], pooling: Pooling) -> Pooled:
        if isinstance(self.unseen, Pieces):
            return Pooled(self.unseen.encode(list(texts)), 1.0)
        return pool(self, texts, pooling)

    def mapped(self, steps: Steps) -> "Embedding":
        """A model's vectors after affine steps. They apply to n-grams too, since a word is their mean."""
        unseen = self.unseen
        if isinstance(unseen, Subwords | NGrams):
            unseen = replace(unseen, table=transformed(unseen.table, steps))
        elif unseen:
            unseen = CombinedUnseen(FittedMap([steps], [np.zeros((1, self.dim), np.float32)], []), [unseen])
        return replace(self, vectors=transformed(self.vectors, steps), unseen=unseen, map=None)

    def nearest(self, query: str | ArrayLike, count: int = 10) -> list[tuple[str, float]]:
        """The words closest to a word, itself aside, or to a vector, each with its cosine."""
        at = -1
        if isinstance(query, str):
            at = self._row.get(query, -1)
            if at < 0 and (at := int(self.rows([unicodedata.normalize("NFC", query)], fold=True)[0])) < 0:
                raise EmbedlabError(f"{query!r} is not among the embedding's {len(self):,} words.")
        vector = _floats(self.vectors[at] if at >= 0 else query, "A query is one word, or one vector")
        if vector.shape != (self.dim,):
            raise EmbedlabError(f"The query needs {self.dim} values, not the shape {vector.shape}.")
        lengths = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        cosines = self.vectors @ vector / np.maximum(lengths * np.linalg.norm(vector), 1e-30)
        rows = [row for row in np.argsort(-cosines, kind="stable")[: max(count, 0) + 1] if row != at]
        return [(self.words[row], float(cosines[row])) for row in rows[:count]]

    def save(
        self,
        path: str | Path,
        *,
        underscores: bool = False,
        format: str | None = None,
        precision: str = "float32",
        language: str = "en",
    ) -> None:
        """As the settings `export`, `export_format` and so on do. No workbench's input is lost."""

        def stamp() -> tuple[Path, int]:
            return real(file := export.files[0]), file.stat().st_mtime_ns if file.exists() else 0

        export = Export(expand(path), format, precision, language, underscores)
        self.ship(export, [] if stamp() in _saved else list(in_use))
        _saved.add(stamp())

    def export(self, path: Path, *, underscores: bool = False, inputs: Sequence[Input] = ()) -> int:
        """Refuses to write over one of the `inputs`. Returns the number of words written."""
        return self.ship(Export(path, underscores=underscores), inputs)

    def ship(self, export: Export, inputs: Sequence[Input] = (), history: History | None = None) -> int:
        """The same in any format, with a note on what that cannot hold."""
        export.check(inputs)
        losses = export.losses(self.contents())
        words = export.write(self.contents(history, losses), inputs)
        if losses:
            advice = ". A .safetensors export keeps all" * (not export.is_ours)
            progress.note(f"{export.path} may score lower, since it lacks {'; '.join(losses)}{advice}.")
        return words

    def contents(self, history: History | None = None, losses: Sequence[str] = ()) -> Contents:
        """All that a file of ours holds."""
        pooling, history = self.pooling_by(), history or History.of(self.provenance)
        about = {"Pooling": pooling.weighting or "", "Lost in this format": "; ".join(losses)}
        provenance = with_base_names({key: value for key, value in self.provenance.items() if key != "card"})
        provenance |= {"history": history} if any(history) else {}
        records: dict[str, Any] = {"provenance": provenance, "pooling": asdict(pooling), "lookup": LOOKUP}
        records["card"] = card(provenance, self.vectors.shape, history, about)
        return Contents(self.words, self.vectors, self.unseen, records | {"scoring": dict(history.scoring)})

    @classmethod
    def load(cls, path: str | Path, *, encoding: str = "utf-8", mmap: bool = False) -> "Embedding":
        """A vector file or a model2vec folder, read into memory.

        `mmap` maps a .safetensors export instead. Nothing may then write into that file while it is in use.
        """
        return cls.of(open_vectors(expand(path), encoding, mmap=mmap), path)

    @classmethod
    def of(cls, contents: Contents, path: object) -> "Embedding":
        records = contents.records
        provenance = {"name": str(path), **records.get("provenance", {})}
        provenance |= {"card": records["card"]} if "card" in records else {}
        pooling = Pooling.of(records, path) if "pooling" in records else None
        return cls(contents.words, contents.vectors, provenance, contents.unseen, pooling=pooling)

    @classmethod
    def from_gensim(cls, vectors: "KeyedVectors") -> "Embedding":
        """A copy of KeyedVectors, or of a model's."""
        if not hasattr(vectors := getattr(vectors, "wv", vectors), "index_to_key"):
            raise EmbedlabError(f"from_gensim takes KeyedVectors or a model, not a {type(vectors).__name__}.")
        return cls(list(map(str, vectors.index_to_key)), vectors.vectors.copy())

    def to_gensim(self) -> "KeyedVectors":
        from gensim.models import KeyedVectors

        result = KeyedVectors(self.dim)
        result.add_vectors(list(self.words), self.vectors)
        return result

    def to_torch(self, *, freeze: bool = True) -> "torch.nn.Embedding":
        """A copy, whose indices are those that `rows` gives."""
        import torch

        layer: torch.nn.Embedding = torch.nn.Embedding.from_pretrained(torch.tensor(self.vectors), freeze)
        return layer

    @cached_property
    def _row(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _folded(self) -> FoldedIndex:
        return FoldedIndex(self.words)


def _floats(values: Any, rule: str) -> NDArray[np.float32]:
    try:
        return np.asarray(values.detach().cpu().float() if hasattr(values, "detach") else values, np.float32)
    except (TypeError, ValueError) as error:
        raise EmbedlabError(f"{rule} ({error}).") from None
