"""An embedding's entry in the store: words.json, and vectors.npy, which opens without being read."""

import json
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from embedlab import progress
from embedlab.digests import digest
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.files import read_json, write_json, write_text
from embedlab.formats.arrays import appending
from embedlab.formats.source import Source
from embedlab.formats.vectors.read import VectorFile
from embedlab.formats.vectors.rows import MAX_VALUE
from embedlab.formats.vectors.values import check_range, largest
from embedlab.store.entries import Entry, fingerprint
from embedlab.subwords import Subwords


def open_embedding(entry: Entry) -> Embedding:
    vectors = np.load(entry.folder / "vectors.npy", mmap_mode="r")
    ngrams = entry.metadata.get("subwords")
    subwords = Subwords(np.load(entry.folder / "ngrams.npy", mmap_mode="r"), **ngrams) if ngrams else None
    return Embedding(read_json(entry.folder / "words.json"), vectors, entry.metadata, subwords)


def checked(embedding: Embedding) -> Embedding:
    """Held to what a vector file is held to: words in NFC, of which the first is kept."""
    if not (len(embedding) and all(isinstance(word, str) for word in embedding.words)):
        raise EmbedlabError("An embedding needs at least one word, and each must be a string.")
    rows: dict[str, int] = {}
    for row, word in enumerate(embedding.words):
        rows.setdefault(unicodedata.normalize("NFC", word), row)
    return Embedding(list(rows), np.ascontiguousarray(embedding.vectors[list(rows.values())]))


def check_stored(entry: Entry, scaled_by: str) -> None:
    """An earlier release stored vectors unchecked, and its entries do not record their largest value."""
    if "largest_value" not in entry.metadata:
        check_range(_largest_in(entry.folder, entry.metadata["digest"]), entry.metadata["name"], scaled_by)


@cache
def _largest_in(folder: Path, digest: str) -> float:
    return largest(*(np.load(path, mmap_mode="r") for path in folder.glob("*.npy")))


def save_embedding(
    embedding: Embedding, folder: Path, title: str = "the embedding", scaled_by: str = "their scale"
) -> dict[str, Any]:
    """Whatever was not read from a file comes into the store through here, if its values are in range."""
    value = largest(embedding.vectors, *([embedding.subwords.table] if embedding.subwords else []))
    check_range(value, title, scaled_by)
    np.save(folder / "vectors.npy", embedding.vectors)
    write_json(folder / "words.json", list(embedding.words))
    content: list[Any] = [digest(folder / "vectors.npy"), digest(folder / "words.json")]
    metadata = {"words": len(embedding), "dim": embedding.dim, **embedding.provenance, "largest_value": value}
    if embedding.subwords:
        metadata["subwords"] = dict(vars(embedding.subwords))
        np.save(folder / "ngrams.npy", metadata["subwords"].pop("table"))
        content += [digest(folder / "ngrams.npy"), metadata["subwords"]]
    return {**metadata, "digest": fingerprint(content)}


def save_vector_file(source: Source, folder: Path, *, allow_pickle: bool = False) -> dict[str, Any]:
    """The values go from the one file to the other, and only the words are held in memory."""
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
    return {"words": len(words), "dim": file.dim, "file_format": file.format, "warnings": file.warnings}
