"""The rows of word2vec's binary format: a key, a space, little-endian float32s, and perhaps a line end.

A space inside a key shifts all that follows it. That shows in the next key, which then begins with the end of
this row: before the line end if rows have one, and else as bytes that are seldom text.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.rows import MAX_KEY, Rows, starts_as_text


def read_rows(source: object, blocks: Iterable[bytes], dim: int, encoding: str) -> Iterator[Rows]:
    """The rows of the blocks, which follow the file's first line and may be cut anywhere."""
    size = 4 * dim
    number = 1  # of the next row
    rest = b""
    line_end: bytes | None = None  # what follows each row, as the second key shows

    def checked(row: int, key: bytes) -> bytes:
        nonlocal line_end
        if row == 1:
            return key
        if line_end is None:
            line_end = next(end for end in (b"\r\n", b"\n", b"") if key.startswith(end))
        word = key.removeprefix(line_end)
        begins_here = key.startswith(line_end) if line_end else starts_as_text(word, encoding)
        if b"\n" in word or not begins_here:
            raise EmbedlabError(
                f"{source}, row {row}: no {encoding} key begins here. The key before it may hold a space, "
                f"which the binary format cannot, or the header's {dim:,} values a row may be wrong."
            )
        return word

    for block in blocks:
        block = rest + block
        view = memoryview(block)
        keys, parts = [], []
        at = 0
        while 0 <= (space := block.find(b" ", at)) < len(block) - size:
            keys.append(block[at:space])
            at = space + 1 + size
            parts.append(view[space + 1 : at])
        values = np.frombuffer(b"".join(parts), "<f4").reshape(-1, dim)
        keys = [checked(row, key) for row, key in enumerate(keys, number)]
        yield Rows(keys, values, np.arange(number, number + len(keys)))
        number += len(keys)
        rest = block[at:]
        if len(rest) > MAX_KEY + size + 3:
            raise EmbedlabError(f"{source}, row {number}: the key is over {MAX_KEY:,} bytes long.")
    if rest.strip():
        raise EmbedlabError(
            f"{source}, row {number}: the file ends inside this row, so it is cut short, or its rows do not "
            f"have the {dim:,} values that its header says."
        )
