"""word2vec's formats, and the words that a file can hold."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.export import Contents
from embedlab.formats.vectors.rows import MAX_KEY

_SEPARATOR = re.compile(r"[ \t\r\n]")


def with_fit_words(contents: Contents, path: Path, underscores: bool, *, spaces: bool) -> Contents:
    """With `underscores`, the first of two that become equal is kept. `spaces`: a key may hold them."""
    if underscores:
        rows: dict[str, int] = {}
        for row, word in enumerate(contents.words):
            rows.setdefault(_SEPARATOR.sub("_", word), row)
        contents = contents._replace(words=list(rows), vectors=contents.vectors[list(rows.values())])
    for word in contents.words:
        if not word or (4 * len(word) > MAX_KEY and len(word.encode()) > MAX_KEY):
            raise EmbedlabError(
                f"{path} cannot hold the word {word[:40]!r}: a key has 1 to {MAX_KEY:,} bytes."
            )
        if not spaces and _SEPARATOR.search(word):
            raise EmbedlabError(
                f"{path} cannot hold the word {word!r}, which has white space in it: use .safetensors, or "
                "set underscores=true to write _ for it."
            )
    return contents


def _write_text(export: Contents, file: IO[bytes]) -> None:
    """word2vec's text format. Nine digits give back the same float32."""
    row = b"%s" + b" %.9g" * export.vectors.shape[1] + b"\n"
    file.write(b"%d %d\n" % export.vectors.shape)
    for word, vector in zip(export.words, export.vectors, strict=True):
        file.write(row % (word.encode(), *vector.tolist()))


def _write_binary(export: Contents, file: IO[bytes]) -> None:
    file.write(b"%d %d\n" % export.vectors.shape)
    for word, vector in zip(export.words, export.vectors, strict=True):
        file.write(word.encode() + b" " + vector.astype("<f4").tobytes() + b"\n")


WRITERS: dict[str, Callable[[Contents, IO[bytes]], None]] = {
    ".vec": _write_text,
    ".txt": _write_text,
    ".bin": _write_binary,
}
