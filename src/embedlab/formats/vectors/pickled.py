"""gensim's own files. They are pickles, which can run code, so they are opened only when the user says so."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from embedlab.errors import EmbedlabError
from embedlab.formats.source import InputFile


def is_pickle(head: bytes) -> bool:
    """Whether a file that begins so is a pickle.

    A safetensors file begins with its header's length, which may be the same two bytes.
    """
    return bool(re.match(rb"\x80[\x02-\x05](?!\0{6})", head))


def side_files(path: Path) -> list[Path]:
    """The files beside a pickle in which gensim keeps its large arrays."""
    beside = (other for other in path.parent.iterdir() if other.name.startswith(f"{path.name}."))
    return sorted(other for other in beside if other.suffix in (".npy", ".npz"))


def unpickle(source: InputFile) -> tuple[list[str], NDArray[np.float32]]:
    """The keys and rows of KeyedVectors, or of a model that has them."""
    from gensim.utils import SaveLoad

    try:
        loaded = SaveLoad.load(str(source.path.resolve()))
        vectors = getattr(loaded, "wv", loaded)
        keys, values = list(map(str, vectors.index_to_key)), np.asarray(vectors.vectors, np.float32)
        if values.ndim != 2 or len(values) != len(keys):
            raise ValueError("it needs a row for each word")
    except Exception as error:  # unpickling can raise anything
        cause = str(error).partition("\n")[0]
        raise EmbedlabError(
            f"{source} does not give gensim's KeyedVectors, or a model with them ({cause})."
        ) from error
    return keys, values
