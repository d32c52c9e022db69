"""Writing vectors for other tools. The suffix picks the format."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from embedlab import progress
from embedlab.errors import EmbedlabError
from embedlab.files import COMPRESSORS, plain_suffix, writing
from embedlab.formats.paths import check_writable
from embedlab.formats.vectors.rows import MAX_KEY, SAFETENSORS_FORMAT
from embedlab.formats.vectors.values import largest
from embedlab.guard import rule

_SEPARATOR = re.compile(r"[ \t\r\n]")


class _Export(NamedTuple):
    words: Sequence[str]
    vectors: NDArray[np.float32]
    records: Mapping[str, Any]  # each goes into the metadata as JSON
    unseen: Mapping[str, NDArray[Any]]  # the tensors from which an unseen word gets a vector


def check_destination(path: Path, inputs: Iterable[rule.Input] = ()) -> None:
    """What can be known before there are vectors to write, so that no training is spent in vain."""
    suffix = plain_suffix(path)
    if suffix not in _WRITERS or (suffix == ".safetensors" and path.suffix.lower() in COMPRESSORS):
        raise EmbedlabError(f"Cannot tell a vector format from {path}: end it in {', '.join(_WRITERS)}.")
    check_writable(path, inputs)


def write_vectors(
    path: Path,
    words: Sequence[str],
    vectors: NDArray[np.float32],
    records: Mapping[str, Any],
    unseen: Callable[[], Mapping[str, NDArray[Any]]] | None,
    *,
    underscores: bool = False,
    inputs: Sequence[rule.Input] = (),
) -> int:
    """Returns the number of words. With `underscores`, the first of two that become equal is kept."""
    check_destination(path, inputs)
    write = _WRITERS[plain_suffix(path)]
    tensors = unseen() if unseen and write is _write_safetensors else {}  # which may take fitting
    if not np.isfinite(largest(vectors, *tensors.values())):
        raise EmbedlabError(f"{path} is not written, since the vectors hold NaN or infinity.")
    if underscores:
        rows: dict[str, int] = {}
        for row, word in enumerate(words):
            rows.setdefault(_SEPARATOR.sub("_", word), row)
        words, vectors = list(rows), vectors[list(rows.values())]
    for word in words:
        if not word or (4 * len(word) > MAX_KEY and len(word.encode()) > MAX_KEY):
            raise EmbedlabError(
                f"{path} cannot hold the word {word[:40]!r}: a key has 1 to {MAX_KEY:,} bytes."
            )
        if write is not _write_safetensors and _SEPARATOR.search(word):
            raise EmbedlabError(
                f"{path} cannot hold the word {word!r}, which has white space in it: use .safetensors, or "
                "set underscores=true to write _ for it."
            )
    with writing(path) as file:
        write(_Export(words, vectors, records, tensors), file)
    rule.note_export(path, inputs)
    if unseen and write is not _write_safetensors:
        progress.note(
            f"{path} has no vectors for unseen words, so it may score lower: .safetensors keeps them."
        )
    return len(words)


def _write_text(export: _Export, file: IO[bytes]) -> None:
    """word2vec's text format. Nine digits give back the same float32."""
    row = b"%s" + b" %.9g" * export.vectors.shape[1] + b"\n"
    file.write(b"%d %d\n" % export.vectors.shape)
    for word, vector in zip(export.words, export.vectors, strict=True):
        file.write(row % (word.encode(), *vector.tolist()))


def _write_binary(export: _Export, file: IO[bytes]) -> None:
    file.write(b"%d %d\n" % export.vectors.shape)
    for word, vector in zip(export.words, export.vectors, strict=True):
        file.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")


def _write_safetensors(export: _Export, file: IO[bytes]) -> None:
    """`vectors`, and `words` as the bytes of a JSON list: the header is too small for a large vocabulary."""
    words = np.frombuffer(json.dumps(list(export.words), ensure_ascii=False).encode(), np.uint8)
    tensors: dict[str, Any] = {
        "vectors": np.ascontiguousarray(export.vectors),
        "words": words,
        **export.unseen,
    }
    metadata = {name: json.dumps(record, default=str) for name, record in export.records.items()}
    file.write(safetensors.numpy.save(tensors, {"format": str(SAFETENSORS_FORMAT), **metadata}))


_WRITERS: dict[str, Callable[[_Export, IO[bytes]], None]] = {
    ".vec": _write_text,
    ".txt": _write_text,
    ".bin": _write_binary,
    ".safetensors": _write_safetensors,
}
