"""Streams of blocks: joining them, reading them as a file, and working on one while the next is read."""

import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, AnyStr, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class BlockFile(io.RawIOBase):
    """Blocks of bytes as a file that can be read once. `size` counts the bytes that have been taken."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._rest = memoryview(b"")
        self.size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count] = self._rest[:count]
        self._rest = self._rest[count:]
        self.size += count
        return count


def joined(blocks: Iterable[AnyStr], count: int) -> Iterator[AnyStr]:
    """The blocks, joined `count` at a time.

    Python's work is on a block's distinct words, of which a larger block has a smaller share.
    """
    blocks = iter(blocks)
    while some := list(islice(blocks, count)):
        yield some[0][:0].join(some)


def ahead(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """The function's result for each item, computed on another thread and two items ahead.

    A single item starts no thread.
    """
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    yield function(first.pop(0))  # here, where Ctrl-C can stop a kernel's compiling
    with ThreadPoolExecutor(1) as pool:
        futures = (pool.submit(function, item) for item in chain(first, items))
        waiting = deque(islice(futures, 2))
        while waiting:
            waiting.extend(islice(futures, 1))
            yield waiting.popleft().result()
