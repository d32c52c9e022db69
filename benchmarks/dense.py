"""The tagger and CSLM against the machine's rate in one large float32 matrix product, in PyTorch.

Only the products of their layers count as work. A whole step also makes its batch, and pays for the loss, the
optimiser and Lightning. The machine is timed at each point of the curve, since its speed drifts.
"""

import copy
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from typing import Any

import torch
from torch import nn

from benchmarks import table
from benchmarks.inputs import Setup, configured
from benchmarks.peers import kept_vectors
from embedlab.corpus.tokens import Corpus
from embedlab.datasets import catalogue
from embedlab.models.cslm import CSLM, HISTORY
from embedlab.system.runtime import Point
from embedlab.tasks.tagging.task import WordTagging
from embedlab.tasks.tagging.window import Window

_SIDE = 2048
_CSLM_SIZES = {  # the overrides, and the n-grams to train on for each repeat
    "data=open": (["data=open"], 100_000),
    "paper, sampled": (["data=paper", "model.softmax=sampled"], 20_000),
    "paper, full": (["data=paper"], 7_000),
}


class Meter:
    """Times the machine at each point of a training curve, and sets training's speed against that.

    `layers` runs the dense layers alone, forward and backward, and returns the tokens that it took.
    """

    def __init__(self, setup: Setup, layers: Callable[[], int] | None = None) -> None:
        self.runtime = replace(setup.runtime, on_point=self._on_point)
        self._layers = layers
        self._matrices = torch.randn(3, _SIDE, _SIDE)
        self._rates: dict[str, list[float]] = defaultdict(list)

    def _on_point(self, curve: str, point: Point) -> None:
        def rate(work: Callable[[], Any], amount: float | None = None) -> float:
            began = time.perf_counter()
            result = work()
            return (amount or float(result)) / (time.perf_counter() - began)

        a, b, product = self._matrices
        for speed in (value for name, value in point.items() if name.endswith("_per_second")):
            self._rates["steps"].append(speed)
            self._rates["torch"].append(rate(lambda: torch.mm(a, b, out=product), 2 * _SIDE**3))
            if self._layers:
                self._rates["layers"].append(rate(self._layers))
            self._rates["numpy"].append(rate(lambda: a.numpy() @ b.numpy(), 2 * _SIDE**3))
            time.sleep(0.15)  # for NumPy's threads to stop spinning

    def figures(self, flops_a_token: float) -> dict[str, str]:
        def share(name: str) -> str:
            pairs = zip(self._rates[name], self._rates["torch"], strict=True)
            return f"{median(tokens * flops_a_token / machine for tokens, machine in pairs):.0%}"

        figures = {
            "the product in PyTorch, GFLOP/s": f"{median(self._rates['torch']) / 1e9:.0f}",
            "the same in NumPy, GFLOP/s": f"{median(self._rates['numpy']) / 1e9:.0f}",
            "tokens/s": f"{median(self._rates['steps']):,.0f}",
            "whole steps, share of PyTorch's rate": share("steps"),
        }
        if self._layers:
            figures["dense layers, share of PyTorch's rate"] = share("layers")
        return figures


def tagger(setup: Setup) -> None:
    settings = dict(configured("tagger", "data=open").settings)
    settings["epochs"] = setup.epochs or settings["epochs"]
    task = WordTagging(catalogue.find(setup.tags, "pos").load(setup.data_dir), **settings)
    meter = Meter(setup)
    model = task.train(kept_vectors(setup, "skipgram", 1), meter.runtime)
    # A weight costs 2 FLOPs forward, 2 for its gradient, and 2 for its input's, which frozen vectors lack.
    network = model.network
    assert isinstance(network, Window)
    flops = 4 * _weights(network.left, network.centre, network.right)
    flops += 6 * _weights(network.joint, network.output)
    figures = {**meter.figures(flops), "dev accuracy": f"{model.best_dev:.1f}"}
    _print(f"tagger, {settings['epochs']} epochs", {f"pos on {setup.tags}": figures})


def cslm(setup: Setup) -> None:
    _print("cslm, the start of an epoch", {name: _cslm(setup, *size) for name, size in _CSLM_SIZES.items()})


def _cslm(setup: Setup, overrides: list[str], ngrams: int) -> dict[str, str]:
    node = configured("model", "model=cslm", "model.held_out=2000", *overrides).settings
    model = CSLM(Corpus.open(setup.text_entry.folder), dim=setup.dim, seed=1, **node)
    model.spans = model.spans[: setup.repeats * ngrams // model.span]
    drawn = round(float((1 - (1 - model.noise) ** model.samples).sum()))  # distinct words, on average
    network = copy.deepcopy(model.hidden).append(nn.Linear(node["hidden"], drawn or model.shortlist))
    inputs = torch.randn(model.batch_size, HISTORY * setup.dim, requires_grad=True)
    gradients = torch.randn_like(network(inputs))

    def layers() -> int:
        steps = max(1, ngrams // 20_000)
        for _ in range(steps):
            torch.autograd.grad(network(inputs), [inputs, *network.parameters()], gradients)
        return steps * len(inputs)

    meter = Meter(setup, layers)
    perplexity = model.learn("cslm", meter.runtime).provenance["perplexity"]
    return {**meter.figures(6 * _weights(*network)), "perplexity so far": f"{perplexity:.0f}"}


def _weights(*layers: nn.Module) -> int:
    return sum(layer.weight.numel() for layer in layers if isinstance(layer, nn.Linear))


def _print(title: str, columns: dict[str, dict[str, str]]) -> None:
    table.title(title, *columns)
    for name in next(iter(columns.values())):
        table.row(name, *(column[name] for column in columns.values()))
