"""Opening a file of vectors in any format, without a store."""

from pathlib import Path

import numpy as np

from embedlab.formats.paths import find_one
from embedlab.formats.vectors import model2vec
from embedlab.inference.model_file import Contents, ModelFile
from embedlab.system import progress


def open_vectors(path: Path, encoding: str = "utf-8", *, mmap: bool = False) -> Contents:
    """All that the file or the model2vec folder holds. `mmap` applies to our own format alone."""
    if model2vec.is_folder(path):
        return model2vec.read(path, str(path))
    if path.suffix.lower() == ".safetensors" and path.is_file():
        return ModelFile(path, mmap=mmap).contents()
    from embedlab.formats.vectors.read import VectorFile  # which waits for Numba

    source = find_one(path, encoding, "encoding")
    file = VectorFile(source)
    if file.export:
        return ModelFile(source.path, mmap=mmap).contents()
    words, parts = zip(*file.batches(), strict=True)
    for warning in file.warnings:
        progress.warn(f"{source}, {warning}")
    return Contents([word for some in words for word in some], np.concatenate(parts), file.unseen)
