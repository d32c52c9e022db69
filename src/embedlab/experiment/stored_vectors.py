"""An embedding's entry in the store: words.json, and vectors.npy, which opens without being read."""

import json
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

from embedlab import progress
from embedlab.digests import digest
from embedlab.embedding import Embedding
from embedlab.errors import EmbedlabError
from embedlab.experiment.store import Entry, fingerprint
from embedlab.files import read_json, write_json, write_text
from embedlab.formats.arrays import appending
from embedlab.formats.source import Source
from embedlab.formats.vectors.read import VectorFile
from embedlab.subwords import Subwords


def open_embedding(entry: Entry) -> Embedding:
    vectors = np.load(entry.folder / "vectors.npy", mmap_mode="r")
    ngrams = entry.facts.get("subwords")
    subwords = Subwords(np.load(entry.folder / "ngrams.npy", mmap_mode="r"), **ngrams) if ngrams else None
    return Embedding(read_json(entry.folder / "words.json"), vectors, entry.facts, subwords)


def checked(embedding: Embedding) -> Embedding:
    """Held to what a vector file is held to: finite values, and words in NFC, of which the first is kept."""
    if not (len(embedding) and all(isinstance(word, str) for word in embedding.words)):
        raise EmbedlabError("An embedding needs at least one word, and each must be a string.")
    if not np.isfinite(embedding.vectors).all():
        raise EmbedlabError("An embedding may hold no NaN or infinity.")
    rows: dict[str, int] = {}
    for row, word in enumerate(embedding.words):
        rows.setdefault(unicodedata.normalize("NFC", word), row)
    return Embedding(list(rows), np.ascontiguousarray(embedding.vectors[list(rows.values())]))


def save_embedding(embedding: Embedding, folder: Path) -> dict[str, Any]:
    np.save(folder / "vectors.npy", embedding.vectors)
    write_json(folder / "words.json", list(embedding.words))
    content: list[Any] = [digest(folder / "vectors.npy"), digest(folder / "words.json")]
    facts = {"words": len(embedding), "dim": embedding.dim, **embedding.provenance}
    if embedding.subwords:
        facts["subwords"] = dict(vars(embedding.subwords))
        np.save(folder / "ngrams.npy", facts["subwords"].pop("table"))
        content += [digest(folder / "ngrams.npy"), facts["subwords"]]
    return {**facts, "digest": fingerprint(content)}


def save_vector_file(source: Source, folder: Path, *, allow_pickle: bool = False) -> dict[str, Any]:
    """The values go from the one file to the other, and only the words are held in memory."""
    words: list[str] = []
    size = source.path.stat().st_size
    with progress.bar("reading vectors") as update:
        file = VectorFile(source, lambda position: update(position / size, ""), allow_pickle=allow_pickle)
        with appending(folder / "vectors.npy", "<f4", file.dim) as append:
            for more, vectors in file.batches():
                words += more
                append(vectors)
    write_text(folder / "words.json", json.dumps(words))
    return {"words": len(words), "dim": file.dim, "file_format": file.format, "warnings": file.warnings}
