"""fastText's .bin: its settings, its words, and a matrix with a row for each word and each bucket of n-grams.

A word's vector is the mean of its own row and those of its n-grams. gensim's reader would hold the matrix
twice, which for the published vectors is 10 GB.
"""

import mmap
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np

from embedlab.errors import EmbedlabError
from embedlab.formats.source import InputFile
from embedlab.formats.vectors.rows import Rows
from embedlab.inference.subwords import Subwords
from embedlab.matrices import Matrix

MAGIC, _VERSION = struct.pack("<i", 793712314), 12

_HEADER = struct.Struct("<4s13id3i2q")
_AFTER_A_WORD, _MATRIX = struct.Struct("<xqb"), struct.Struct("<?2q")
_SUPERVISED, _END = 3, "</s>"  # the latter has no n-grams
_BATCH = 1 << 13  # words


class Model:
    def __init__(self, source: InputFile, blocks: Iterable[bytes]) -> None:
        """`blocks` are the file's bytes. If it is compressed, they go to a temporary file."""
        with source.path.open("rb") as file, tempfile.TemporaryFile() as copy:
            if not (is_plain := file.read(4) == MAGIC):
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
        _, version, self.dim, *settings, _, entries, words, _, _, pruned = _HEADER.unpack_from(data)
        kind, buckets, shortest, longest = settings[6:10]
        if version > _VERSION:
            raise EmbedlabError(
                f"{source} is of fastText's format {version}, and the last known is {_VERSION}."
            )
        self.keys, at = [], _HEADER.size
        for _ in range(entries):
            if (stop := data.find(b"\0", at)) < 0:
                raise ValueError("its words do not end")
            self.keys.append(data[at:stop])
            at = stop + _AFTER_A_WORD.size
        del self.keys[words:]  # a classifier's labels
        quantised, rows, dim = _MATRIX.unpack_from(data, at := at + 8 * max(pruned, 0))
        if quantised:
            raise EmbedlabError(f"{source} is a quantised fastText model (.ftz): give its .bin or its .vec.")
        if dim != self.dim or rows != words + buckets or min(dim, words) < 1 or buckets < 0:
            raise ValueError("its matrix does not fit its header")
        self.matrix = np.frombuffer(data, "<f4", rows * dim, at + _MATRIX.size).reshape(rows, dim)
        has_ngrams = buckets and longest > 0 and not (version == 11 and kind == _SUPERVISED)
        lowercase = all(word == word.lower() for word in (key.decode(errors="replace") for key in self.keys))
        self.subwords = Subwords(self.matrix[words:], shortest, longest, lowercase) if has_ngrams else None

    def rows(self) -> Iterator[Rows]:
        for start in range(0, len(self.keys), _BATCH):
            keys = self.keys[start : start + _BATCH]
            sums, counts = _ngram_sums([key.decode(errors="replace") for key in keys], self.subwords)
            own = self.matrix[start : start + len(keys)]
            yield Rows(keys, (own + sums) / (1 + counts), start + 1 + np.arange(len(keys)))


def write_model(file: IO[bytes], words: Sequence[str], vectors: Matrix, subwords: Subwords | None) -> None:
    """A word's row is whatever gives it its vector. Counts are made up, and the output matrix is zeros."""
    dim, counts = vectors.shape[1], range(len(words), 0, -1)
    ngrams = (len(subwords.table), subwords.shortest, subwords.longest) if subwords else (0, 0, 0)
    # Window, epochs, minimum count, negatives, word n-grams, negative sampling, skip-gram.
    settings = 5, 1, 1, 5, 1, 2, 2, *ngrams, 100, 1e-4
    file.write(_HEADER.pack(MAGIC, _VERSION, dim, *settings, len(words), len(words), 0, sum(counts), -1))
    file.writelines(word.encode() + _AFTER_A_WORD.pack(n, 0) for word, n in zip(words, counts, strict=True))
    file.write(_MATRIX.pack(False, len(words) + ngrams[0], dim))
    for start in range(0, len(words), _BATCH):
        sums, sizes = _ngram_sums(words[start : start + _BATCH], subwords)
        file.write((vectors[start : start + _BATCH] * (1 + sizes) - sums).astype("<f4").tobytes())
    if subwords:
        file.write(np.ascontiguousarray(subwords.table, "<f4").data)
    file.write(_MATRIX.pack(False, len(words), dim) + bytes(4 * vectors.size))


def _ngram_sums(words: Sequence[str], subwords: Subwords | None) -> tuple[Any, Any]:
    """For each word, the sum of its n-grams' rows, and their number."""
    if not subwords:
        return 0, 0
    counted = subwords.counted(["" if word == _END else word for word in words])
    used, columns = np.unique(
        counted.indices, return_inverse=True
    )  # SciPy would copy all of an unaligned table
    counted = type(counted)((counted.data, columns, counted.indptr), (len(words), len(used)))
    return counted @ subwords.table[used], np.diff(counted.indptr).astype(np.float32)[:, None]
