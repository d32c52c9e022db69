"""An embedding's entry in the store: words.json, and vectors.npy, which opens without being read.

It may also have ngrams.npy, for subwords, or unseen.safetensors, for any other way of making a vector for an
unseen word. A combination has map.safetensors.
"""

import hashlib
import json
import unicodedata
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.formats.arrays import appending
from embedlab.formats.source import InputFile
from embedlab.formats.vectors.read import VectorFile
from embedlab.formats.vectors.rows import MAX_VALUE
from embedlab.formats.vectors.values import check_range, largest
from embedlab.inference.model_file import Contents, damaged_unseen
from embedlab.inference.pooling import Pooling
from embedlab.inference.subwords import Subwords
from embedlab.inference.tensors import TensorFile
from embedlab.inference.unseen import FittedMap, Unseen
from embedlab.inference.unseen_tensors import from_tensors, to_tensors
from embedlab.matrices import Matrix
from embedlab.store.entries import Entry, fingerprint
from embedlab.system import progress
from embedlab.system.digests import digest
from embedlab.system.files import read_json, write_json, write_text


def open_embedding(entry: Entry) -> Embedding:
    """The embedding in an entry. Its arrays are mapped, and cannot be written."""
    words = read_json(entry.folder / "words.json")
    pooling = Pooling(**entry.metadata["pooling"]) if "pooling" in entry.metadata else None
    contents = Contents(words, open_vectors(entry), open_unseen(entry), entry.metadata, pooling)
    return Embedding.of(contents, "vectors", _open(entry.folder, "map"))


def open_vectors(entry: Entry) -> Matrix:
    vectors: Matrix = np.load(entry.folder / "vectors.npy", mmap_mode="r")
    return vectors


def open_unseen(entry: Entry) -> Unseen | None:
    if ngrams := entry.metadata.get("subwords"):
        return Subwords(np.load(entry.folder / "ngrams.npy", mmap_mode="r"), **ngrams)
    unseen: Unseen | None = _open(entry.folder, "unseen")
    return unseen


def checked(embedding: Embedding) -> Embedding:
    """A user's embedding, held to a vector file's rules: words in NFC, of which the first stays."""
    if not (len(embedding) and all(isinstance(word, str) for word in embedding.words)):
        raise EmbedlabError("An embedding needs at least one word, and each must be a string.")
    rows: dict[str, int] = {}
    for row, word in enumerate(embedding.words):
        rows.setdefault(unicodedata.normalize("NFC", word), row)
    if embedding.unseen:
        _check_unseen(embedding.unseen, embedding.dim, "the embedding")
    vectors = np.ascontiguousarray(embedding.vectors[list(rows.values())])
    return replace(embedding, words=list(rows), vectors=vectors, provenance={}, map=None)


def content_identity(embedding: Embedding) -> dict[str, Any]:
    """What the store hashes of `checked` vectors, which no recipe describes."""
    arrays = {"values": embedding.vectors, **(to_tensors(embedding.unseen) if embedding.unseen else {})}
    hashes = {name: hashlib.sha256(array.data).hexdigest() for name, array in arrays.items()}
    return {"words": fingerprint(list(embedding.words)), **hashes, **_pooling(embedding)}


def _pooling(embedding: Embedding) -> dict[str, Any]:
    return {"pooling": asdict(embedding.pooling)} if embedding.pooling else {}


def check_stored(entry: Entry, scaled_by: str) -> None:
    """Check the range of an entry that does not record its largest value, as those of 0.1.0 do not."""
    if "largest_value" not in entry.metadata:
        check_range(_largest_in(entry.folder, entry.metadata["digest"]), entry.metadata["name"], scaled_by)


@cache
def _largest_in(folder: Path, digest: str) -> float:
    return largest(*(np.load(path, mmap_mode="r") for path in folder.glob("*.npy")))


def save_embedding(
    embedding: Embedding, folder: Path, title: str = "the embedding", scaled_by: str = "their scale"
) -> dict[str, Any]:
    """Fill an entry's folder, if the values are in range. Returns the entry's metadata."""
    value = largest(embedding.vectors)
    if isinstance(embedding.unseen, Subwords):
        value = largest(embedding.vectors, embedding.unseen.table)
    check_range(value, title, scaled_by)
    np.save(folder / "vectors.npy", embedding.vectors)
    write_json(folder / "words.json", list(embedding.words))
    content: list[Any] = [digest(folder / "vectors.npy"), digest(folder / "words.json")]
    metadata = {"words": len(embedding), "dim": embedding.dim, **embedding.provenance, "largest_value": value}
    if embedding.map:  # not in the digest, since no score depends on it
        _save(embedding.map, folder, "map")
    if embedding.unseen:
        path, settings = save_unseen(embedding.unseen, folder)
        metadata |= settings
        content += [digest(path), *settings.values()]
    pooling = _pooling(embedding)
    return {**metadata, **pooling, "digest": fingerprint([*content, *pooling.values()])}


def save_vector_file(source: InputFile, folder: Path, *, allow_pickle: bool = False) -> dict[str, Any]:
    """Fill an entry's folder from a vector file, with only its words in memory. Returns the metadata."""
    words: list[str] = []
    size, most = source.path.stat().st_size, 0.0
    with progress.bar("reading vectors") as update:
        file = VectorFile(source, lambda position: update(position / size, ""), allow_pickle=allow_pickle)
        with appending(folder / "vectors.npy", "<f4", file.dim) as append:
            for more, vectors in file.batches():
                words += more
                append(vectors)
                most = max(most, largest(vectors))
    if 0 < most < 1 / MAX_VALUE:
        check_range(most, str(source), "the file's values")
    write_text(folder / "words.json", json.dumps(words))
    metadata = {"words": len(words), "dim": file.dim, "file_format": file.format, "warnings": file.warnings}
    if export := file.export:
        if export.pooling:
            metadata["pooling"] = asdict(export.pooling)
        if earlier := {key: value for key, value in export.provenance.items() if key != "card"}:
            metadata["exported"] = earlier  # for the card of a further export
    if file.unseen:
        try:
            _check_unseen(file.unseen, file.dim, str(source))
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise damaged_unseen(source, error) from error
        metadata |= save_unseen(file.unseen, folder)[1]
    return metadata


def _check_unseen(unseen: Unseen, dim: int, title: str) -> None:
    check_range(largest(*to_tensors(unseen).values()), f"{title}'s unseen words", "their scale")
    if (width := unseen.vectors(["example"]).shape[1]) != dim:
        raise EmbedlabError(f"The vectors of {title} have {dim} values, but those for unseen words {width}.")


def save_unseen(unseen: Unseen, folder: Path) -> tuple[Path, dict[str, Any]]:
    """Write the file, and return it with metadata for the entry. Subwords have a form of their own."""
    if not isinstance(unseen, Subwords):
        return _save(unseen, folder, "unseen"), {}
    settings = dict(vars(unseen))
    np.save(path := folder / "ngrams.npy", settings.pop("table"))
    return path, {"subwords": settings}


def _save(value: Unseen | FittedMap, folder: Path, name: str) -> Path:
    path = folder / f"{name}.safetensors"
    path.write_bytes(safetensors.numpy.save(to_tensors(value, name)))  # save_file hides a full disk's errno
    return path


def _open(folder: Path, name: str) -> Any:
    path = folder / f"{name}.safetensors"
    return from_tensors(TensorFile.open(path, mmap=True).tensors(name), name) if path.exists() else None
