"""What every stage passes on: inference's `Embedding`, with other formats, saving, gensim and torch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.export.exports import Export
from embedlab.formats.vectors.opening import open_vectors
from embedlab.inference import embedding as plain
from embedlab.inference.model_file import Contents
from embedlab.inference.ngrams import NGrams
from embedlab.inference.pieces import Pieces
from embedlab.inference.pooling import Pooled, Pooling
from embedlab.inference.steps import Steps, transformed
from embedlab.inference.subwords import Subwords
from embedlab.inference.unseen import CombinedUnseen, FittedMap
from embedlab.system import guard
from embedlab.system.files import expand, real

if TYPE_CHECKING:
    import torch
    from gensim.models import KeyedVectors

_saved: set[tuple[Path, int]] = set()  # files as `save` left them, so that a notebook can load and save again


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(plain.Embedding):
    """Distinct words, most frequent first, a float32 row for each, and a record of how they were made."""

    map: FittedMap | None = None  # from its sources' vectors to these, if it is a combination

    @staticmethod
    def load(path: str | Path, *, encoding: str = "utf-8", mmap: bool = False) -> "Embedding":
        """Read a vector file of any format, or a model2vec folder, into memory.

        `mmap` maps a .safetensors export instead. Nothing may then write into that file while it is in use.
        """
        return Embedding.of(open_vectors(expand(path), encoding, mmap=mmap), str(path))

    @staticmethod
    def of(contents: Contents, name: str, map: FittedMap | None = None) -> "Embedding":
        """The embedding in a file or a store entry. It gets that name unless its provenance has one."""
        words, vectors, unseen, provenance, pooling = contents
        provenance = {"name": name, **provenance}
        if isinstance(unseen, Pieces):
            return PieceEmbedding(words, vectors, provenance, unseen, pooling=pooling, pieces=unseen)
        return Embedding(words, vectors, provenance, unseen, map, pooling=pooling)

    def pooled(self, texts: Iterable[str], pooling: Pooling) -> Pooled:
        """The vector of each text. This is the one place where Numba's kernels replace inference's code."""
        from embedlab.native import pooler  # which waits for Numba

        return pooler.pooled(self, texts, pooling)

    def without_unseen(self) -> "Embedding":
        """The vocabulary alone, with no vector for any other word."""
        return Embedding(self.words, self.vectors, self.provenance, None, self.map, pooling=self.pooling)

    def mapped(self, steps: Steps) -> "Embedding":
        """The vectors after affine steps. These apply to n-grams too, since a word's vector is their mean."""
        unseen = self.unseen
        if isinstance(unseen, Subwords | NGrams):
            unseen = replace(unseen, table=transformed(unseen.table, steps))
        elif unseen:
            unseen = CombinedUnseen(FittedMap([steps], [np.zeros((1, self.dim), np.float32)], []), [unseen])
        vectors = transformed(self.vectors, steps)
        return Embedding(self.words, vectors, self.provenance, unseen, pooling=self.pooling)

    def save(
        self,
        path: str | Path,
        *,
        underscores: bool = False,
        format: str | None = None,
        precision: str = "float32",
        language: str = "en",
    ) -> None:
        """Write it as the settings `export`, `export_format` and so on do, but over no workbench's input."""
        export = Export(expand(path), format, precision, language, underscores)
        was_saved_here = _stamp(export.files[0]) in _saved
        export.write(self, [] if was_saved_here else list(guard.in_use))
        _saved.add(_stamp(export.files[0]))

    @staticmethod
    def from_gensim(vectors: "KeyedVectors") -> "Embedding":
        """A copy of gensim's KeyedVectors, or of those of one of its models."""
        vectors = getattr(vectors, "wv", vectors)
        if not hasattr(vectors, "index_to_key"):
            raise EmbedlabError(f"from_gensim takes KeyedVectors or a model, not a {type(vectors).__name__}.")
        return Embedding([str(key) for key in vectors.index_to_key], vectors.vectors.copy())

    def to_gensim(self) -> "KeyedVectors":
        """A copy as gensim's KeyedVectors."""
        from gensim.models import KeyedVectors

        result = KeyedVectors(self.dim)
        result.add_vectors(list(self.words), self.vectors)
        return result

    def to_torch(self, *, freeze: bool = True) -> "torch.nn.Embedding":
        """A copy as a layer of PyTorch's, whose indices are those that `rows` gives."""
        import torch

        layer: torch.nn.Embedding = torch.nn.Embedding.from_pretrained(torch.tensor(self.vectors), freeze)
        return layer


@dataclass(frozen=True, eq=False, repr=False)
class PieceEmbedding(plain.PieceEmbedding, Embedding):
    """A model2vec model, with all that the full package adds to an embedding."""


def _stamp(file: Path) -> tuple[Path, int]:
    """What tells this version of a file from any other."""
    return real(file), file.stat().st_mtime_ns if file.exists() else 0
