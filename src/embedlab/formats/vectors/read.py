"""Reading a vector file a block at a time. Its bytes tell the format, whatever its name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import InputFile, OnRead, ignore_progress
from embedlab.formats.vectors import binary, fasttext, pickled, spreadsheet, text
from embedlab.formats.vectors.layout import find_layout
from embedlab.formats.vectors.rows import MAX_KEY, Batch, RowChecker, Rows
from embedlab.inference.model_file import Contents, ModelFile
from embedlab.inference.unseen import Unseen

VERSION = 2  # raise it with any change to what the same file gives
MAX_DIM = 65_536
_MAX_LINE = MAX_KEY + 64 * MAX_DIM  # bytes
_VALUES_A_BATCH = 1 << 20

_SAFETENSORS = re.compile(rb'.{4}\0{4}\{"', re.DOTALL)


class VectorFile:
    """An open file of vectors, whose `format` and `dim` are known at once.

    `batches` can be run once, and then `warnings` is complete.
    """

    unseen: Unseen | None = None
    export: Contents | None = None  # if embedlab wrote the file

    def __init__(
        self, source: InputFile, on_read: OnRead = ignore_progress, *, allow_pickle: bool = False
    ) -> None:
        self.source = source
        self._promised: int | None = None
        self._guesses: tuple[str, ...] = ()
        blocks, encoding = source.ascii_blocks(on_read)
        head = next(blocks, b"")
        self.format = _container_format(head)
        if self.format == "fasttext":
            model = fasttext.Model(source, chain([head], blocks))
            self.dim, self.unseen = model.dim, model.subwords
            self._check_dim()
            self._rows = model.rows()
        elif self.format:
            self._rows = self._open_pickle(allow_pickle) if self.format == "gensim" else self._open_export()
            encoding = "utf-8"
        else:
            self._rows = self._open_rows(head, blocks, encoding)
        self._checker = RowChecker(source, encoding, "line" if self.format in ("text", "csv") else "row")

    def batches(self) -> Iterator[Batch]:
        """The words and their vectors, some at a time."""
        yield from self._checker.check(self._rows)
        if self._promised not in (None, self._checker.rows):
            cause = f"the header promises {self._promised:,} rows, but the file has {self._checker.rows:,}"
            raise FormatError(self.source, 1, cause)
        if not self._checker.rows:
            raise EmbedlabError(f"{self.source} holds no vectors.")

    @property
    def warnings(self) -> list[str]:
        return [*self._guesses, *self._checker.warnings]

    def _open_rows(self, head: bytes, blocks: Iterator[bytes], encoding: str) -> Iterator[Rows]:
        layout = find_layout(self.source, head)
        self.format, self.dim, self._promised = layout.format, layout.dim, layout.promised
        self._guesses = layout.extras.guesses
        self._check_dim()
        blocks = chain([head[layout.start :]], blocks)
        if self.format == "binary":
            return binary.read_rows(self.source, blocks, self.dim, encoding)
        first = 1 + len(head[: layout.start].splitlines())
        line_end = b"\r" if b"\r" in head and b"\n" not in head else b"\n"
        whole = self._whole_lines(blocks, line_end, first)
        if layout.separator:
            rows = spreadsheet.read_rows(self.source, whole, layout.separator, self.dim, first)
        else:
            rows = text.read_rows(self.source, whole, self.dim, first)
        if (column := layout.extras.column) is None:
            return rows
        self.dim -= 1
        return (part._replace(values=np.delete(part.values, column, axis=1)) for part in rows)

    def _whole_lines(self, blocks: Iterable[bytes], line_end: bytes, line: int) -> Iterator[bytes]:
        """The bytes in blocks of whole lines that end in \\n. `line` is the number of the first."""
        rest = b""
        for block in chain(blocks, [line_end]):
            whole, found, rest = (rest + block).rpartition(line_end)
            if found:
                whole += found
                line += whole.count(found)
                if b"\r" in whole:
                    whole = re.sub(rb"\r+\n" if line_end == b"\n" else rb"\r", b"\n", whole)
                yield whole
            if len(rest) > _MAX_LINE:
                raise FormatError(self.source, line, f"the line is over {_MAX_LINE:,} bytes long")

    def _open_pickle(self, allowed: bool) -> Iterator[Rows]:
        if not allowed:
            raise EmbedlabError(
                f"{self.source} is a pickle, as gensim's native files are, and opening one can run any code: "
                "if you trust it, set embedding.allow_pickle=true, or in Python allow_pickle=True."
            )
        words, values = pickled.unpickle(self.source)
        self.dim = values.shape[1]
        self._check_dim()
        return self._in_batches(words, values)

    def _open_export(self) -> Iterator[Rows]:
        self.export = export = ModelFile(self.source.path, mmap=True).contents()
        self.dim, self.unseen = export.vectors.shape[1], export.unseen
        self._check_dim()
        return self._in_batches(export.words, export.vectors)

    def _in_batches(self, words: Sequence[str], values: Any) -> Iterator[Rows]:
        step = _VALUES_A_BATCH // self.dim
        for start in range(0, len(words), step):
            keys = [word.encode(errors="replace") for word in words[start : start + step]]
            yield Rows(keys, values[start : start + step], start + 1 + np.arange(len(keys)))

    def _check_dim(self) -> None:
        if not 0 < self.dim <= MAX_DIM:
            raise FormatError(self.source, 1, f"a vector has 1 to {MAX_DIM:,} values, not {self.dim:,}")


def guesses(source: InputFile) -> list[str]:
    """A sentence for each header or column that is left out of the file by a guess from its first rows."""
    head = next(source.ascii_blocks()[0], b"")
    return [] if _container_format(head) else list(find_layout(source, head).extras.guesses)


def _container_format(head: bytes) -> str:
    """The format of a file that begins so, or an empty string if it is plain rows of keys and values."""
    if head.startswith(fasttext.MAGIC):
        return "fasttext"
    if pickled.is_pickle(head):
        return "gensim"
    return "safetensors" if _SAFETENSORS.match(head) else ""
