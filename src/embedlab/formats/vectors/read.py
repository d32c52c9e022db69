"""Reading a vector file a block at a time. Its bytes tell the format, whatever its name."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import InputFile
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
    """The dimension is known at once. `batches` can be run once, and then `warnings` is complete."""

    unseen: Unseen | None = None
    export: Contents | None = None  # if the file is one of ours

    def __init__(
        self,
        source: InputFile,
        on_read: Callable[[int], None] = lambda position: None,
        *,
        allow_pickle: bool = False,
    ) -> None:
        self.source = source
        self._promised: int | None = None
        self._guesses: tuple[str, ...] = ()
        blocks, encoding = source.ascii_blocks(on_read)
        head = next(blocks, b"")
        if head.startswith(fasttext.MAGIC):
            model = fasttext.Model(source, chain([head], blocks))
            self.format, self.dim, self.unseen, self._rows = (
                "fasttext",
                model.dim,
                model.subwords,
                model.rows(),
            )
            self._check_dim()
        elif pickled.is_pickle(head):
            self.format, encoding, self._rows = "gensim", "utf-8", self._open_pickle(allow_pickle)
        elif _SAFETENSORS.match(head):
            self.format, encoding, self._rows = "safetensors", "utf-8", self._open_safetensors()
        else:
            self._rows = self._open_rows(head, blocks, encoding)
        self._checker = RowChecker(source, encoding, "line" if self.format in ("text", "csv") else "row")

    def batches(self) -> Iterator[Batch]:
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
        whole = self._whole_lines(blocks, b"\n" if b"\n" in head or b"\r" not in head else b"\r", first)
        if layout.separator:
            rows = spreadsheet.read_rows(self.source, whole, layout.separator, self.dim, first)
        else:
            rows = text.read_rows(self.source, whole, self.dim, first)
        if (column := layout.extras.column) is None:
            return rows
        self.dim -= 1
        return (part._replace(values=np.delete(part.values, column, axis=1)) for part in rows)

    def _whole_lines(self, blocks: Iterable[bytes], line_end: bytes, line: int) -> Iterator[bytes]:
        rest = b""
        for block in chain(blocks, [line_end]):
            whole, found, rest = (rest + block).rpartition(line_end)
            if found:
                whole += found
                line += whole.count(found)
                yield (
                    re.sub(rb"\r+\n" if found == b"\n" else rb"\r", b"\n", whole) if b"\r" in whole else whole
                )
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
        return self._in_batches([word.encode(errors="replace") for word in words], values)

    def _in_batches(self, keys: list[bytes], values: Any) -> Iterator[Rows]:
        step = _VALUES_A_BATCH // self.dim
        for start in range(0, len(keys), step):
            stop = min(start + step, len(keys))
            yield Rows(keys[start:stop], values[start:stop], np.arange(start, stop) + 1)

    def _open_safetensors(self) -> Iterator[Rows]:
        self.export = export = ModelFile(self.source.path, mmap=True).contents()
        self.dim, self.unseen = export.vectors.shape[1], export.unseen
        self._check_dim()

        def rows() -> Iterator[Rows]:
            yield from self._in_batches(
                [word.encode(errors="replace") for word in export.words], export.vectors
            )

        return rows()

    def _check_dim(self) -> None:
        if not 0 < self.dim <= MAX_DIM:
            raise FormatError(self.source, 1, f"a vector has 1 to {MAX_DIM:,} values, not {self.dim:,}")


def guesses(source: InputFile) -> list[str]:
    """What is left out of the file without its saying so. The first rows alone decide that."""
    head = next(source.ascii_blocks()[0], b"")
    is_rows = not (head.startswith(fasttext.MAGIC) or pickled.is_pickle(head) or _SAFETENSORS.match(head))
    return list(find_layout(source, head).extras.guesses) if is_rows else []
