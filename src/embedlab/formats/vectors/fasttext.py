"""fastText's .bin: its settings, its words, and a matrix with a row for each word and each bucket of n-grams.

A word's vector is the mean of its own row and those of its n-grams. gensim's reader would hold the matrix
twice, which for the published vectors is 10 GB.
"""

import mmap
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.formats.source import InputFile
from embedlab.formats.vectors.rows import Rows
from embedlab.inference.subwords import Subwords

MAGIC = struct.pack("<i", 793712314)
VERSION = 12

HEADER = struct.Struct("<4s13id3i2q")
AFTER_A_WORD = struct.Struct("<xqb")
MATRIX = struct.Struct("<?2q")
_SUPERVISED = 3  # the kind of a classifier
_END = "</s>"  # which has no n-grams
BATCH = 1 << 13  # words


class Model:
    """A memory-mapped fastText model."""

    def __init__(self, source: InputFile, blocks: Iterable[bytes]) -> None:
        """Open the model whose bytes are `blocks`. If the file is compressed, they go to a temporary file."""
        with source.path.open("rb") as file, tempfile.TemporaryFile() as copy:
            is_plain = file.read(4) == MAGIC
            if not is_plain:
                copy.writelines(blocks)
                copy.flush()
            data = mmap.mmap((file if is_plain else copy).fileno(), 0, access=mmap.ACCESS_READ)
        try:
            self._read(source, data)
        except (struct.error, ValueError, OverflowError) as error:
            raise EmbedlabError(
                f"{source} is a fastText model that is damaged or cut short ({error})."
            ) from error

    def _read(self, source: InputFile, data: mmap.mmap) -> None:
        _, version, self.dim, *settings, _, entries, words, _, _, pruned = HEADER.unpack_from(data)
        kind, buckets, shortest, longest = settings[6:10]
        if version > VERSION:
            raise EmbedlabError(
                f"{source} is of fastText's format {version}, and the last known is {VERSION}."
            )
        self.keys = []
        at = HEADER.size
        for _ in range(entries):
            if (stop := data.find(b"\0", at)) < 0:
                raise ValueError("its words do not end")
            self.keys.append(data[at:stop])
            at = stop + AFTER_A_WORD.size
        del self.keys[words:]  # a classifier's labels
        at += 8 * max(pruned, 0)  # the index of a pruned model
        quantised, rows, dim = MATRIX.unpack_from(data, at)
        if quantised:
            raise EmbedlabError(f"{source} is a quantised fastText model (.ftz): give its .bin or its .vec.")
        if dim != self.dim or rows != words + buckets or min(dim, words) < 1 or buckets < 0:
            raise ValueError("its matrix does not fit its header")
        self.matrix = np.frombuffer(data, "<f4", rows * dim, at + MATRIX.size).reshape(rows, dim)
        has_ngrams = buckets and longest > 0 and not (version == 11 and kind == _SUPERVISED)
        lowercase = all(word == word.lower() for word in (key.decode(errors="replace") for key in self.keys))
        self.subwords = Subwords(self.matrix[words:], shortest, longest, lowercase) if has_ngrams else None

    def rows(self) -> Iterator[Rows]:
        for start in range(0, len(self.keys), BATCH):
            keys = self.keys[start : start + BATCH]
            sums, counts = ngram_sums([key.decode(errors="replace") for key in keys], self.subwords)
            own = self.matrix[start : start + len(keys)]
            yield Rows(keys, (own + sums) / (1 + counts), start + 1 + np.arange(len(keys)))


def ngram_counts(words: Sequence[str], subwords: Subwords) -> Any:
    """A sparse matrix, whose row for a word has a 1 for each n-gram in its bucket.

    gensim's hash is `Subwords.buckets` in C, which matters for the millions of words of a published model.
    """
    from gensim.models.fasttext import ft_ngram_hashes
    from scipy.sparse import csr_array

    buckets = len(subwords.table)
    rows: list[list[int]] = [
        ft_ngram_hashes(word, subwords.shortest, subwords.longest, buckets) if word else [] for word in words
    ]
    columns, ends = np.fromiter(chain.from_iterable(rows), np.int64), np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns), np.float32), columns, ends), (len(rows), buckets))


def ngram_sums(words: Sequence[str], subwords: Subwords | None) -> tuple[Any, Any]:
    """For each word, the sum of its n-grams' rows, and their number."""
    if not subwords:
        return 0, 0
    counted = ngram_counts(["" if word == _END else word for word in words], subwords)
    # Only the rows in use are taken, since SciPy would copy all of an unaligned table.
    used, columns = np.unique(counted.indices, return_inverse=True)
    counted = type(counted)((counted.data, columns, counted.indptr), (len(words), len(used)))
    return counted @ subwords.table[used], np.diff(counted.indptr).astype(np.float32)[:, None]
