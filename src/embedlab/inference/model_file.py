"""Reading embedlab's own .safetensors file: an export, or a predictor with any vectors that it has."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import tokeniser
from .errors import EmbedlabError, MissingFileError, NewerFormatError
from .pooling import WEIGHTINGS, Pooling
from .steps import Matrix
from .tensors import TensorFile, Tensors, to_strings
from .unseen import Unseen
from .unseen_tensors import from_tensors

FORMAT = 2  # that of float16 and int8. A file in float32 is of format 1
LOOKUP = {"fold_case": True, "tokeniser": tokeniser.VERSION}  # the record of how a text becomes rows

PREDICTORS = {"tagger": "a tagger", "classifier": "a classifier", "index": "a search index"}

_RECORDS = ("provenance", "pooling", "lookup", "scoring", "card", *PREDICTORS)


class Contents(NamedTuple):
    """What a file of vectors holds, in whichever format."""

    words: Sequence[str]
    vectors: Matrix
    unseen: Unseen | None = None
    provenance: Mapping[str, Any] = {}
    pooling: Pooling | None = None


class ModelFile:
    """An open file. Its `records` are the JSON values of its metadata; another program's file has none.

    With `mmap`, float32 arrays stay in the file, and change with it. An error names the `wanted` kind of
    predictor, if there is one.
    """

    def __init__(self, path: str | Path, *, mmap: bool = False, wanted: str | None = None) -> None:
        self._wanted = wanted
        self.path = Path(os.path.expanduser(path))  # noqa: PTH111
        if not self.path.exists():
            raise MissingFileError(self.path)
        if not self.path.is_file():
            raise EmbedlabError(f"{self.path} is not a regular file.")
        try:
            self._file = TensorFile.open(self.path, mmap=mmap)
            self.records = self._read_records()
        except (TypeError, ValueError) as error:
            raise self._not_whole(error) from error

    @property
    def predictor(self) -> str | None:
        """The kind of predictor in the file, if there is one."""
        return next((kind for kind in PREDICTORS if self.records.get(kind)), None)

    @property
    def has_vectors(self) -> bool:
        """Whether the file should hold an embedding. Only a predictor may do without."""
        return not self.predictor or "pooling" in self.records

    def weights(self, model: str) -> Tensors:
        """The tensors called `model.*`, by the rest of their names."""
        return {name.removeprefix(f"{model}."): rows for name, rows in self._file.tensors(model).items()}

    def contents(self) -> Contents:
        """The embedding in the file. Its provenance includes the model card."""
        if self.predictor and not self.has_vectors:
            raise EmbedlabError(f"{self.path} holds {PREDICTORS[self.predictor]} that has no word vectors.")
        try:
            words = to_strings(self._file.tensors("words")["words"])
            vectors = self._file.tensors("vectors")["vectors"]
            if vectors.ndim != 2 or vectors.dtype != np.float32 or len(words) != len(vectors):
                raise ValueError("it needs a float32 row for each word")
            provenance = dict(self.records.get("provenance", {}))
        except (LookupError, ValueError, TypeError) as error:
            raise self._not_whole(error) from error
        if "card" in self.records:
            provenance["card"] = self.records["card"]
        return Contents(words, vectors, self._unseen(), provenance, self._pooling())

    def _read_records(self) -> dict[str, Any]:
        metadata = self._file.metadata
        format = str(metadata.get("format", ""))
        if not format.isdecimal():
            return {}
        if int(format) > FORMAT:
            raise NewerFormatError(self.path)
        return {name: json.loads(metadata[name]) for name in _RECORDS if name in metadata}

    def _unseen(self) -> Unseen | None:
        try:
            tensors = self._file.tensors("unseen")
            return from_tensors(tensors) if tensors else None
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise damaged_unseen(self.path, error) from error

    def _pooling(self) -> Pooling | None:
        if "pooling" not in self.records:
            return None
        try:
            pooling = Pooling(**self.records["pooling"])
            knows_tokeniser = self.records.get("lookup", LOOKUP)["tokeniser"] <= tokeniser.VERSION
        except (TypeError, KeyError):
            raise NewerFormatError(self.path) from None
        if not knows_tokeniser or pooling.weighting not in (None, *WEIGHTINGS):
            raise NewerFormatError(self.path)
        return pooling

    def _not_whole(self, error: Exception) -> EmbedlabError:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        if self._wanted:
            return EmbedlabError(f"{self.path} is not a whole file of {self._wanted}.save ({cause}).")
        fault = (
            f"{self.path} is not a whole, uncompressed safetensors file of `words` and `vectors` ({cause})."
        )
        if self.path.suffix.lower() != ".safetensors":
            fault += " `embedlab export embedding=file embedding.path=FILE export=my.safetensors` makes one."
        return EmbedlabError(fault)


def damaged_unseen(path: object, error: Exception) -> EmbedlabError:
    """The error for a file whose vectors for unseen words cannot be used."""
    return EmbedlabError(
        f"The `unseen` tensors of {path} are damaged, or from a newer embedlab ({error!r}): export it again, "
        "or upgrade."
    )
