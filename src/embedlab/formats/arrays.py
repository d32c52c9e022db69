""".npy files that are written and read a part at a time.

They are not memory-mapped, since every page that a process has touched would count as its memory.
"""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from embedlab.errors import EmbedlabError

Spans = NDArray[np.int64]
"""[start, stop) rows."""

_CHUNK = 1 << 20  # values


@contextmanager
def appending(path: Path, dtype: str, *row_shape: int) -> Iterator[Callable[[ArrayLike], None]]:
    """Yield a function that adds rows to a new file. The file is complete when the block ends."""
    rows = 0

    def header() -> bytes:  # NumPy pads it, so that its size does not depend on the number of rows
        buffer = io.BytesIO()
        npy.write_array_header_1_0(
            buffer, {"descr": dtype, "fortran_order": False, "shape": (rows, *row_shape)}
        )
        return buffer.getvalue()

    def append(values: ArrayLike) -> None:
        nonlocal rows
        array = np.ascontiguousarray(values, dtype)
        file.write(array.data)
        rows += len(array)

    with path.open("wb") as file:
        file.write(header())
        yield append
        file.seek(0)
        file.write(header())


class ArrayFile:
    """A file of int32 values. Any number of threads may read it at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            npy.read_magic(file)
            (self._length,), _, _ = npy.read_array_header_1_0(file)
            self._offset = file.tell()

    def __len__(self) -> int:
        return self._length

    @contextmanager
    def reader(self) -> Iterator[Callable[[int, int], NDArray[np.int32]]]:
        """Yield a function that reads from a start to a stop, or to the end if that comes first."""

        def read(start: int, stop: int) -> NDArray[np.int32]:
            values = np.empty(max(0, min(stop, len(self)) - start), np.int32)
            file.seek(self._offset + 4 * start)
            self._check(file.readinto(values.data), values.nbytes)
            return values

        with self.path.open("rb") as file:
            yield read

    def chunks(self, size: int = _CHUNK) -> Iterator[NDArray[np.int32]]:
        with self.reader() as read:
            for start in range(0, len(self), size):
                yield read(start, start + size)

    def gather(self, spans: Spans, gap: int) -> NDArray[np.int32]:
        """The values of each span, followed by one `gap`.

        A span may reach past the ends of the file, and is filled with gaps there.
        """
        places = laid_out(spans)
        values = np.full(int(np.diff(places).sum()) + len(spans), gap, np.int32)
        inside = spans.clip(0, len(self))
        targets = 4 * (places + inside - spans)
        offsets = self._offset + 4 * inside[:, 0]
        view = values.data.cast("B")
        filled = 0
        with self.path.open("rb", buffering=0) as file:
            for offset, (start, stop) in zip(offsets.tolist(), targets.tolist(), strict=True):
                filled += _read_at(file, offset, view[start:stop])
        self._check(filled, 4 * int(np.diff(inside).sum()))
        return values

    def map(self, start: int, stop: int, table: NDArray[np.int32]) -> None:
        """Replace each value in that part of the file by the table's entry for it."""
        with self.reader() as read, self.path.open("r+b") as file:
            file.seek(self._offset + 4 * start)
            for first in range(start, stop, _CHUNK):
                file.write(table.take(read(first, min(first + _CHUNK, stop))).data)

    def _check(self, filled: int, wanted: int) -> None:
        if filled != wanted:
            raise EmbedlabError(f"{self.path} was cut short while it was in use: run again to rebuild it.")


def _read_at(file: io.FileIO, offset: int, into: memoryview) -> int:
    if hasattr(os, "preadv"):  # one call, and so one wait for the GIL
        return os.preadv(file.fileno(), [into], offset)
    file.seek(offset)
    return file.readinto(into) or 0


def laid_out(spans: Spans) -> Spans:
    """The [start, stop) of each span in the array that `ArrayFile.gather` returns."""
    sizes = spans[:, 1] - spans[:, 0]
    stops = np.cumsum(sizes + 1) - 1
    return np.column_stack([stops - sizes, stops])
