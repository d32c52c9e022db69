"""Our own .safetensors files: an export, and a tagger, which is an export with its weights."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from embedlab.errors import EmbedlabError, NewerFormatError
from embedlab.formats.vectors.tensors import FLOAT32, TensorFile, Tensors, narrowed
from embedlab.inference.unseen import Unseen, from_tensors, to_tensors
from embedlab.matrices import Matrix

FORMAT = 2  # that of float16 and int8. A file in float32 is of format 1


class Contents(NamedTuple):
    words: Sequence[str]
    vectors: Matrix
    unseen: Unseen | None = None
    records: Mapping[str, Any] = {}  # each is JSON in the metadata

    def tensors(self) -> Tensors:
        """`words` are the bytes of a JSON list, since the header is too small for a large vocabulary."""
        words = np.frombuffer(json.dumps(list(self.words), ensure_ascii=False).encode(), np.uint8)
        unseen = to_tensors(self.unseen) if self.unseen else {}
        return {"vectors": np.ascontiguousarray(self.vectors), "words": words, **unseen}

    def to_bytes(self, precision: str = FLOAT32, more: Tensors = {}) -> bytes:  # noqa: B006
        return safetensors.numpy.save(narrowed(self.tensors() | more, precision), self._metadata(precision))

    def size(self) -> int:
        """That of `to_bytes`, but for a few digits of the header, without a copy of the arrays."""
        tensors = self.tensors()
        header = safetensors.numpy.save(
            {name: rows[:0] for name, rows in tensors.items()}, self._metadata(FLOAT32)
        )
        return len(header) + sum(rows.nbytes for rows in tensors.values())

    def _metadata(self, precision: str) -> dict[str, str]:
        metadata = {name: json.dumps(record, default=str) for name, record in self.records.items()}
        return metadata | {"format": str(1 if precision == FLOAT32 else FORMAT)}


def open_file(path: Path, *, mmap: bool = False) -> TensorFile:
    try:
        return TensorFile.open(path, mmap=mmap)
    except ValueError as error:
        raise _not_whole(path, error) from error


def read_records(path: Path) -> dict[str, Any]:
    """Of the header alone."""
    return _records(open_file(path, mmap=True), path)


def open_export(path: Path, *, mmap: bool = False) -> Contents:
    """With `mmap`, float32 arrays stay in the file, and change with it."""
    return contents_of(open_file(path, mmap=mmap), path)


def contents_of(file: TensorFile, path: Path) -> Contents:
    records = _records(file, path)
    try:
        words, vectors = (file.tensors(name)[name] for name in ("words", "vectors"))
        words = json.loads(words.tobytes())
        if vectors.ndim != 2 or vectors.dtype != np.float32 or len(words) != len(vectors):
            raise ValueError("it needs a float32 row for each word")
        if not isinstance(words, list) or set(map(type, words)) - {str}:
            raise ValueError("its words are no list of strings")
    except (LookupError, ValueError, TypeError) as error:
        raise _not_whole(path, error) from error
    try:
        tensors = file.tensors("unseen")
        return Contents(words, vectors, from_tensors(tensors) if tensors else None, records)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged_unseen(path, error) from error


def _records(file: TensorFile, path: Path) -> dict[str, Any]:
    if not (format := str(file.metadata.get("format", ""))).isdecimal():  # another program's file
        return {}
    if int(format) > FORMAT:
        raise NewerFormatError(path)
    try:
        known = ("provenance", "pooling", "lookup", "scoring", "card", "tagger")
        return {name: json.loads(file.metadata[name]) for name in known if name in file.metadata}
    except (TypeError, ValueError) as error:
        raise _not_whole(path, error) from error


def damaged_unseen(path: object, error: Exception) -> EmbedlabError:
    return EmbedlabError(
        f"The `unseen` tensors of {path} are damaged, or from a newer embedlab ({error!r}): export it again, "
        "or upgrade."
    )


def _not_whole(path: Path, error: Exception) -> EmbedlabError:
    cause = f"it has no {error}" if isinstance(error, KeyError) else error
    return EmbedlabError(
        f"{path} is not a whole, uncompressed safetensors file of `words` and `vectors` ({cause})."
    )
