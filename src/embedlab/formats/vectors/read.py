"""Reading a vector file a block at a time. Its bytes tell the format, whatever its name."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
import safetensors

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import Source
from embedlab.formats.vectors import binary, text
from embedlab.formats.vectors.rows import MAX_KEY, Batch, RowChecker, Rows

VERSION = 1  # raise it with any change to what the same file gives
MAX_DIM, MAX_ROWS = 65_536, 1_000_000_000
_MAX_LINE = MAX_KEY + 64 * MAX_DIM  # bytes
_LINES_TO_JUDGE = 50
_VALUES_A_BATCH = 1 << 20

_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(\r*\n|\r|\Z)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_SAFETENSORS = re.compile(rb'.{4}\0{4}\{"', re.DOTALL)
_OTHER_FILES = {
    rb"\x80[\x02-\x05]": "is a pickle, which could run code: write it with gensim's save_word2vec_format",
    rb"\xba\x16\x4f\x2f": "is a fastText model, not a vector file: give the .vec file that goes with it",
}


class VectorFile:
    """The dimension is known at once. `batches` can be run once, and then `warnings` is complete."""

    def __init__(self, source: Source, on_read: Callable[[int], None] = lambda position: None) -> None:
        self.source = source
        self._promised: int | None = None
        blocks, encoding = source.ascii_blocks(on_read)
        head = next(blocks, b"")
        for magic, cause in _OTHER_FILES.items():
            if re.match(magic, head):
                raise EmbedlabError(f"{source} {cause}.")
        if _SAFETENSORS.match(head):
            self.format, encoding, self._rows = "safetensors", "utf-8", self._open_safetensors()
        else:
            self._rows = self._open_rows(head, blocks, encoding)
        self._checker = RowChecker(source, encoding, "line" if self.format == "text" else "row")

    def batches(self) -> Iterator[Batch]:
        yield from self._checker.check(self._rows)
        if self._promised not in (None, self._checker.rows):
            cause = f"the header promises {self._promised:,} rows, but the file has {self._checker.rows:,}"
            raise FormatError(self.source, 1, cause)
        if not self._checker.rows:
            raise EmbedlabError(f"{self.source} holds no vectors.")

    @property
    def warnings(self) -> list[str]:
        return self._checker.warnings

    def _open_rows(self, head: bytes, blocks: Iterator[bytes], encoding: str) -> Iterator[Rows]:
        header = _HEADER.match(head)
        body = head[header.end() :] if header else head
        lines = [line for line in body.splitlines() if line.strip()][:_LINES_TO_JUDGE]
        self.format, self.dim = "text", text.usual_dimension(lines)
        if header:
            if not self.dim and _is_binary(body, int(header[2])):
                self.format = "binary"
            self._promised, self.dim = int(header[1]), int(header[2])
            if self._promised > MAX_ROWS:
                cause = f"the header promises {self._promised:,} rows, and the limit is {MAX_ROWS:,}"
                raise FormatError(self.source, 1, cause)
        elif not self.dim:
            cause = "not a vector file, whose lines are a word and its numbers, parted by spaces or tabs"
            raise FormatError(self.source, 1, cause if lines else "the file is empty")
        elif text.lack_keys(lines):
            raise FormatError(self.source, 1, "the rows are numbers alone: each must begin with its word")
        self._check_dim()
        if self.format == "binary":
            return binary.read_rows(self.source, chain([body], blocks), self.dim, encoding)
        first = 1 + (len(header[0].splitlines()) if header else 0)
        line_end = b"\n" if b"\n" in head or b"\r" not in head else b"\r"
        whole = self._whole_lines(chain([body], blocks), line_end, first)
        return text.read_rows(self.source, whole, self.dim, first)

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

    def _open_safetensors(self) -> Iterator[Rows]:
        try:
            with safetensors.safe_open(self.source.path, "numpy") as file:
                keys = [word.encode() for word in json.loads(file.get_tensor("words").tobytes())]
                self._promised, self.dim = file.get_slice("vectors").get_shape()
                if len(keys) != self._promised or file.get_slice("vectors").get_dtype() != "F32":
                    raise ValueError("it needs a float32 row for each word")
        except (safetensors.SafetensorError, ValueError, TypeError, AttributeError) as error:
            raise EmbedlabError(
                f"{self.source} is not a whole, uncompressed safetensors file of `words` and `vectors` "
                f"({error})."
            ) from error
        self._check_dim()

        def rows() -> Iterator[Rows]:
            step = _VALUES_A_BATCH // self.dim
            with safetensors.safe_open(self.source.path, "numpy") as file:
                for start in range(0, len(keys), step):
                    stop = min(start + step, len(keys))
                    values = file.get_slice("vectors")[start:stop]
                    yield Rows(keys[start:stop], values, np.arange(start, stop) + 1)

        return rows()

    def _check_dim(self) -> None:
        if not 0 < self.dim <= MAX_DIM:
            raise FormatError(self.source, 1, f"a vector has 1 to {MAX_DIM:,} values, not {self.dim:,}")


def _is_binary(body: bytes, dim: int) -> bool:
    """Of rows that do not end in numbers. Keys are no evidence, since they may be in any encoding."""
    first_values = body.partition(b" ")[2][: 4 * dim]
    return not first_values.isascii() or bool(_CONTROL.search(body))
