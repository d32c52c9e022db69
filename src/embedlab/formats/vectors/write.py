"""Writing vectors for other tools. The suffix picks the format."""

import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.files import expand, replacing
from embedlab.formats.source import find_files

_SEPARATOR = re.compile(r"[ \t\r\n]")


def check_destination(path: Path, inputs: Iterable[str] = ()) -> None:
    """What can be known before there are vectors to write, so that no training is spent in vain."""
    if path.suffix.lower() not in _WRITERS:
        raise EmbedlabError(f"Cannot tell a vector format from {path}: end it in {', '.join(_WRITERS)}.")
    if path.is_dir():
        raise EmbedlabError(f"{path} is a folder: name a file for the vectors.")
    for pattern in inputs:  # in an input folder, the vectors would be read as text the next time
        if any(
            path.resolve().is_relative_to(own.resolve()) for own in (expand(pattern), *find_files(pattern))
        ):
            raise EmbedlabError(
                f"export={path} would write over or into the input {pattern}: choose another."
            )
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EmbedlabError(f"Cannot write {path}: {folder} is not a folder that can be written to.")


def write_vectors(embedding: Embedding, path: Path) -> None:
    check_destination(path)
    write = _WRITERS[path.suffix.lower()]
    if write is not _write_safetensors and (word := next(filter(_SEPARATOR.search, embedding.words), None)):
        raise EmbedlabError(
            f"{path} cannot hold the word {word!r}, which has white space in it: use .safetensors."
        )
    with replacing(path) as partial:
        write(embedding, partial)


def _write_text(embedding: Embedding, path: Path) -> None:
    """word2vec's text format. Nine digits give back the same float32."""
    row = "%s" + " %.9g" * embedding.dim + "\n"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"{len(embedding)} {embedding.dim}\n")
        for word, vector in zip(embedding.words, embedding.vectors, strict=True):
            file.write(row % (word, *vector.tolist()))


def _write_binary(embedding: Embedding, path: Path) -> None:
    with path.open("wb") as file:
        file.write(f"{len(embedding)} {embedding.dim}\n".encode())
        for word, vector in zip(embedding.words, embedding.vectors, strict=True):
            file.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")


def _write_safetensors(embedding: Embedding, path: Path) -> None:
    """`vectors`, and `words` as the bytes of a JSON list: the header is too small for a large vocabulary."""
    words = np.frombuffer(json.dumps(list(embedding.words), ensure_ascii=False).encode(), np.uint8)
    tensors: dict[str, Any] = {"vectors": np.ascontiguousarray(embedding.vectors), "words": words}
    metadata = {"format": "1", "provenance": json.dumps(dict(embedding.provenance))}
    path.write_bytes(safetensors.numpy.save(tensors, metadata))


_WRITERS: dict[str, Callable[[Embedding, Path], None]] = {
    ".vec": _write_text,
    ".txt": _write_text,
    ".bin": _write_binary,
    ".safetensors": _write_safetensors,
}
