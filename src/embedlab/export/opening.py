"""Any file of vectors, without a store."""

from pathlib import Path

import numpy as np

from embedlab.export import model2vec
from embedlab.formats.paths import find_one
from embedlab.formats.vectors.export import Contents, open_export
from embedlab.system import progress


def open_vectors(path: Path, encoding: str = "utf-8", *, mmap: bool = False) -> Contents:
    if model2vec.is_folder(path):
        return model2vec.read(path, str(path))
    if path.suffix.lower() == ".safetensors" and path.is_file():
        return open_export(path, mmap=mmap)
    from embedlab.formats.vectors.read import VectorFile  # which waits for Numba

    file = VectorFile(source := find_one(path, encoding, "encoding"))
    if file.export:
        return open_export(source.path, mmap=mmap)
    words, parts = zip(*file.batches(), strict=True)
    for warning in file.warnings:
        progress.warn(f"{source}, {warning}")
    return Contents([word for some in words for word in some], np.concatenate(parts), file.unseen)
