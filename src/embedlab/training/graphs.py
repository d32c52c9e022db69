"""Replaying a step as one CUDA graph. Launched one by one, its kernels would wait on Python."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

_PLAIN_CALLS = 2  # for each shape: they make the optimiser's state and compile kernels, which a graph cannot
_MOST_GRAPHS = 64


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Replay:
    """Calls `step` by replaying a graph of it, which is captured once for each shape of the batch.

    `step` must neither wait for the device nor depend on a Python value that changes. `generators` are the
    random generators that it draws from.
    """

    def __init__(self, step: Callable[..., Tensor], generators: Sequence[torch.Generator] = ()) -> None:
        self._step, self._generators = step, generators
        self._calls: Counter[tuple[torch.Size, ...]] = Counter()
        self._graphs: dict[tuple[torch.Size, ...], _Graph] = {}
        self._pool = torch.cuda.graph_pool_handle()  # shared, since a step leaves nothing in it for the next

    def __call__(self, *batch: Tensor) -> Tensor:
        shapes = tuple(part.shape for part in batch)
        if shapes not in self._graphs:
            self._calls[shapes] += 1
            if self._calls[shapes] <= _PLAIN_CALLS or len(self._graphs) == _MOST_GRAPHS:
                return self._step(*batch)
            self._graphs[shapes] = self._capture(batch)
        graph, inputs, output = self._graphs[shapes]
        for place, part in zip(inputs, batch, strict=True):
            place.copy_(part)
        graph.replay()
        return output.clone()

    def close(self) -> None:
        """Free the graphs' memory now, since a traceback may hold on to them for long."""
        while self._graphs:
            self._graphs.popitem()[1].graph.reset()

    def _capture(self, batch: Sequence[Tensor]) -> _Graph:
        """Record the step. `torch.cuda.graph` would first collect garbage and empty the allocator's cache."""
        graph = torch.cuda.CUDAGraph()
        inputs = [part.clone() for part in batch]
        for generator in self._generators:
            graph.register_generator_state(generator)
        torch.cuda.synchronize()
        with torch.cuda.stream(_stream()):
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                output = self._step(*inputs)
                graph.capture_end()
            except BaseException:
                with suppress(RuntimeError):  # a broken capture raises one, which would hide the cause
                    graph.capture_end()
                graph.reset()
                raise
        torch.cuda.synchronize()
        return _Graph(graph, inputs, output)


@cache
def _stream() -> torch.cuda.Stream:
    """The one stream of all captures, since cuBLAS keeps a workspace for each stream."""
    return torch.cuda.Stream()
