"""What a second thread gains in the negative-sampling kernel, and what it would if it shared fewer rows.

Rounds are sorted by how long a cache line then took from one thread's core to the other's.
"""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from benchmarks import table
from benchmarks.inputs import NEGATIVES, Setup
from embedlab.corpus.tokens import Corpus
from embedlab.models.kernels import negative_sampling, sampling
from embedlab.models.kernels.tables import new_table
from embedlab.models.shards import Shard

_PRIVATE_ROWS = {
    "all rows shared": 0,
    "private copy of the top 1,024 outputs": 1024,
    "private copy of all outputs": 2**31 - 1,
}
_ROUNDS, _TOKENS, _EXCHANGES = 20, 100_000, 10_000
_NEAR = 120  # ns: within one last-level cache it takes about half of that, and between two, twice


def compare(setup: Setup, name: str) -> None:
    corpus = Corpus.open(setup.text_entry.folder)
    words = len(corpus.words)
    model = setup.model(name, corpus, 1)
    spans, stream = model.spans(), model.streams[0]
    random = np.random.default_rng(0)
    outputs = new_table(2 * words, model.outputs.shape[1])  # the second half is private to the second thread

    rule: tuple[float, bool] = model.lr, stream.average

    def work(thread: int, private_rows: int) -> Any:
        chosen = spans[random.permutation(len(spans))[: 1 + _TOKENS * len(spans) // len(corpus.tokens)]]
        sources, positives = stream.examples(Shard(chosen, int(random.integers(2**62)), 0))
        seed = np.uint64(random.integers(2**62))
        targets = sampling.with_negatives(positives, NEGATIVES, stream.uses, stream.noise, seed)
        targets[(targets >= 0) & (targets < private_rows)] += thread * words
        return sources, targets

    def speed(run: Any, private_rows: int) -> float:
        jobs, inputs = [work(thread, private_rows) for thread in (0, 1)], model.inputs.numpy()
        began = time.perf_counter()
        list(run(lambda job: negative_sampling.update(inputs, outputs, job[0], job[1], *rule), jobs))
        return sum(len(sources) for sources, _ in jobs) / (time.perf_counter() - began)

    gains: dict[tuple[str, bool], list[float]] = defaultdict(list)
    with ThreadPoolExecutor(2) as pool:
        speed(pool.map, 2**31 - 1)  # these two calls compile
        _latency(pool)
        for _ in range(_ROUNDS * setup.repeats):
            alone = speed(map, 0)
            for mode, private_rows in _PRIVATE_ROWS.items():
                gain, latency = speed(pool.map, private_rows) / alone, _latency(pool)
                gains[mode, latency < _NEAR].append(gain)
                gains["", latency < _NEAR].append(latency)

    def cells(key: str, form: str) -> list[str]:
        return [form.format(median(gains[key, near])) if gains[key, near] else "-" for near in (True, False)]

    table.title(f"{name}, two threads over one", "cores near", "cores far")
    table.row("timings", *(str(len(gains["", near])) for near in (True, False)))
    table.row("core to core, ns", *cells("", "{:.0f}"))
    for mode in _PRIVATE_ROWS:
        table.row(mode, *cells(mode, "{:.2f}x"))


def _latency(pool: ThreadPoolExecutor) -> float:
    """The nanoseconds that a cache line takes from one thread's core to the other's."""

    def once() -> float:
        turn = np.zeros(1, np.int64)
        began = time.perf_counter()
        list(pool.map(lambda player: _play(turn, player), (0, 1)))
        return 1e9 * (time.perf_counter() - began) / max(1, int(turn[0]))

    return min(once() for _ in range(3))


@intrinsic  # type: ignore[untyped-decorator]
def _first_afresh(typing: Any, array: Any) -> Any:
    """The array's first item, read from memory every time."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.load_atomic(data, "acquire", 8)

    return numba.int64(array), generate


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def _play(turn: NDArray[np.int64], player: int) -> None:
    """Two players count in turn. One that has waited too long gives up, as it must on a busy machine."""
    for _ in range(5_000 * _EXCHANGES):
        count = _first_afresh(turn)
        if count >= _EXCHANGES:
            return
        if count % 2 == player:
            turn[0] = count + 1
