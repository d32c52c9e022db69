"""The work of a step, and a way for threads to share it that gives the same result every time."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np

from embedlab.corpus.tokens import Ids
from embedlab.formats.arrays import Spans
from embedlab.models.kernels import blocks

T = TypeVar("T")

_LEAD = 2  # shards by which a thread may get ahead, before it helps another


class Shard(NamedTuple):
    """What one thread trains on at a time."""

    spans: Spans
    seed: int
    done: float  # the share of all training that lies before it
    part: tuple[int, int] = (0, 1)  # of the targets, that it draws negatives from: which, and of how many

    @property
    def size(self) -> int:
        return int((self.spans[:, 1] - self.spans[:, 0]).sum())


def by_part(
    train: Callable[[Shard], T], shards: Sequence[Shard], each: Callable[..., Iterable[Any]]
) -> list[T]:
    """Train on the shards on lock-free threads, and return the results. `each` is a thread pool's `map`.

    A thread keeps to one part's shards, so that the rows of its negatives stay in its cache. If it gets
    ahead, it helps the part that is furthest behind, or the vectors would adapt to a lopsided noise. Private
    copies of the rows would not do: their summed changes overshoot as threads are added.
    """
    queues = [deque(shard for shard in shards if shard.part[0] == part) for part in range(shards[0].part[1])]
    lock = threading.Lock()

    def take(part: int) -> Shard | None:
        with lock:
            own, longest = queues[part], max(queues, key=len)
            queue = own if own and len(longest) - len(own) < _LEAD else longest
            return queue.popleft() if queue else None

    def work(part: int) -> list[T]:
        results = []
        while shard := take(part):
            results.append(train(shard))
        return results

    try:
        return list(chain.from_iterable(each(work, range(len(queues)))))
    finally:
        with lock:  # after Ctrl-C, the threads end with their present shards
            for queue in queues:
                queue.clear()


@dataclass(frozen=True)
class BlockSchedule:
    """A way for threads to train on shards that gives the same result every time.

    Each of a model's two tables is divided into as many blocks of rows as there are threads. An example is an
    even number of ints, and starts with its row in either table. In round r, thread t takes the examples of
    block t of the first table and block t + r of the second, so no two threads touch one row.
    """

    threads: int
    block_of: tuple[Ids, Ids]  # the block of each row, for either table
    examples: Callable[[Shard], tuple[Ids, int]]  # gives them, and the units of work that they stand for
    update: Callable[[Ids, int, int, float], tuple[float, int]]  # takes examples, t, a seed and `done`

    def train(self, shards: Sequence[Shard], each: Callable[..., Iterable[Any]]) -> tuple[float, int, int]:
        """Return the summed loss, the number of predictions and the units of work. `each` is a `map`."""
        parts, units, places, counts = zip(*each(self._classified, shards), strict=True)
        sizes = np.array(counts).T  # (pairs of blocks, shards)
        starts = (sizes.cumsum() - sizes.ravel()).reshape(sizes.shape)
        rows = np.empty((sizes.sum(), parts[0].shape[1]), np.int32)
        halves = [part.view(np.int64) for part in parts]  # half as many values to move
        list(each(partial(blocks.distribute, rows.view(np.int64)), halves, places, starts.T.copy()))
        buckets = np.split(rows, starts[1:, 0])
        seeds = np.random.default_rng(shards[0].seed).integers(2**62, size=len(buckets)).tolist()
        done = fmean(shard.done for shard in shards)

        def work(turn: int, thread: int) -> tuple[float, int]:
            bucket = thread * self.threads + (thread + turn) % self.threads
            if not len(buckets[bucket]):
                return 0, 0
            return self.update(buckets[bucket], thread, seeds[bucket], done)

        threads = range(self.threads)
        outcomes = [outcome for turn in threads for outcome in each(partial(work, turn), threads)]
        return sum(loss for loss, _ in outcomes), sum(count for _, count in outcomes), sum(units)

    def _classified(self, shard: Shard) -> tuple[Ids, int, Ids, Ids]:
        rows, units = self.examples(shard)
        return rows, units, *blocks.classify(rows, *self.block_of, self.threads)
