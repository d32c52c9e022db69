"""Summing weights by key within a memory budget, however many distinct keys there are.

Sums gather in a hash table. When it fills, it is emptied into files by hash, and each file is summed later in
the same way.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.hashing import STEP, below, mix
from embedlab.native.jit import inline, kernel, prefetch

RECORD = np.dtype([("key", "i8"), ("weight", "f8")])
"""Keys are above 0, which marks an empty slot."""

Records = NDArray[np.void]

_FILES = 64
_AHEAD = 16  # records
_SLICE = 1 << 18  # records at a time


def tally(
    batches: Iterable[Records], most: int, budget: int, scratch: Path | None, depth: int = 0
) -> Iterator[Records]:
    """Yield each key once with the sum of its weights, in the order of a hash, which is as good as shuffled.

    The batches hold at most `most` records, and the table takes at most `budget` bytes.
    """
    table = np.zeros(max(16, min(budget // RECORD.itemsize, 2 * most, 2**32)), RECORD)
    room = len(table) * 3 // 4
    used = 0
    files: list[IO[bytes]] = []
    with ExitStack() as stack:
        for batch in batches:
            while len(batch):
                taken, used = _insert(table, batch, used, room, depth)
                batch = batch[taken:]
                if len(batch):
                    files = files or [
                        stack.enter_context(tempfile.TemporaryFile(dir=scratch)) for _ in range(_FILES)
                    ]
                    _spill(table, files, depth)
                    used = 0
        if not files:
            yield from _occupied(table)
            return
        _spill(table, files, depth)
        del table
        for file in files:
            with file:
                if size := file.tell() // RECORD.itemsize:
                    yield from tally(_read(file), size, budget, scratch, depth + 1)


def _occupied(table: Records) -> Iterator[Records]:
    for start in range(0, len(table), _SLICE):
        part = table[start : start + _SLICE]
        yield part.compress(part["key"] != 0)


def _spill(table: Records, files: list[IO[bytes]], depth: int) -> None:
    """Empty the table into the files, each key into the file of its hash."""
    for records in _occupied(table):
        homes = _homes(records, len(files), depth)
        for home in np.flatnonzero(np.bincount(homes)):  # few, since the table is nearly in their order
            files[home].write(records.compress(homes == home).data)
    table.view(np.int64).fill(0)


def _read(file: IO[bytes]) -> Iterator[Records]:
    file.seek(0)
    while data := file.read(_SLICE * RECORD.itemsize):
        yield np.frombuffer(bytearray(data), RECORD)


@inline
def _home(key: int, places: int, depth: int) -> int:
    """The key's place among `places`.

    Each depth has its own hash, since the keys of one file agree on that of the depth before.
    """
    return below(mix(np.uint64(key) + np.uint64(depth) * STEP), places)


@kernel
def _homes(records: Records, places: int, depth: int) -> NDArray[np.int64]:
    homes = np.empty(len(records), np.int64)
    for index in range(len(records)):
        homes[index] = _home(records[index]["key"], places, depth)
    return homes


@kernel
def _insert(table: Records, batch: Records, used: int, room: int, depth: int) -> tuple[int, int]:
    """Add the batch to the table.

    Returns how many records went in before it was full, and how many slots are now used.
    """
    for index in range(len(batch)):
        prefetch(table, _home(batch[min(index + _AHEAD, len(batch) - 1)]["key"], len(table), depth))
        key = batch[index]["key"]
        slot = _home(key, len(table), depth)
        while table[slot]["key"] != key:
            if table[slot]["key"] == 0:
                if used == room:
                    return index, used
                table[slot]["key"] = key
                used += 1
            else:
                slot = slot + 1 if slot + 1 < len(table) else 0
        table[slot]["weight"] += batch[index]["weight"]
    return len(batch), used
