"""The rows of word2vec's binary format: a key, a space, little-endian float32s, and perhaps a newline."""

from collections.abc import Iterable, Iterator

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.formats.vectors.rows import MAX_KEY, Rows


def read_rows(source: object, blocks: Iterable[bytes], dim: int) -> Iterator[Rows]:
    size, number, rest = 4 * dim, 1, b""
    for block in blocks:
        block = rest + block
        view, keys, parts, at = memoryview(block), [], [], 0
        while 0 <= (space := block.find(b" ", at)) < len(block) - size:
            keys.append(block[at:space].lstrip(b"\n"))
            at = space + 1 + size
            parts.append(view[space + 1 : at])
        values = np.frombuffer(b"".join(parts), "<f4").reshape(-1, dim)
        yield Rows(keys, values, np.arange(number, number + len(keys)))
        number, rest = number + len(keys), block[at:]
        if len(rest) > MAX_KEY + size + 2:
            raise EmbedlabError(f"{source}, row {number}: the key is over {MAX_KEY:,} bytes long.")
    if rest.strip():
        raise EmbedlabError(
            f"{source}, row {number}: the file ends inside this row, so it is cut short, or its rows do not "
            f"have the {dim:,} values that its header says."
        )
