"""Reading on two cores: a kernel takes the next block of a file while Python deals with the last."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import AnyStr, TypeVar

T = TypeVar("T")
U = TypeVar("U")


def joined(blocks: Iterable[AnyStr], count: int) -> Iterator[AnyStr]:
    """Python's work is on a block's distinct words, of which a larger one has a smaller share."""
    blocks = iter(blocks)
    while some := list(islice(blocks, count)):
        yield some[0][:0].join(some)


def ahead(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map`, on another thread and two items ahead. A single item starts no thread."""
    items = iter(items)
    if len(first := list(islice(items, 2))) < 2:
        yield from map(function, first)
        return
    yield function(first.pop(0))  # here, where Ctrl-C can stop a kernel's compiling
    with ThreadPoolExecutor(1) as pool:
        futures = (pool.submit(function, item) for item in chain(first, items))
        waiting = deque(islice(futures, 2))
        while waiting:
            waiting.extend(islice(futures, 1))
            yield waiting.popleft().result()
