"""The tagger and CSLM against the machine's rate in one large float32 matrix product.

Only the products of their layers count as work, but the time is that of whole steps: making the batch, the
loss, the optimiser and Lightning. The machine is timed at each point of the curve, since its speed drifts.
"""

import time
from dataclasses import replace
from statistics import median
from typing import Any

import torch
from torch import nn

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.peers import kept_vectors
from embedlab.cli import hydra_app, translate
from embedlab.corpus.tokens import Corpus
from embedlab.datasets import catalogue
from embedlab.models.cslm import CSLM
from embedlab.runtime import Point
from embedlab.tasks.tagging.task import WordTagging

_SIDE = 2048
_CSLM_SIZES = {  # its overrides, and the n-grams to train on in each repeat
    "data=open": (["data=open"], 150_000),
    "paper's, sampled": (["data=paper", "model.softmax=sampled"], 40_000),
    "paper's, full softmax": (["data=paper"], 10_000),
}


class Meter:
    def __init__(self, setup: Setup) -> None:
        self.runtime = replace(setup.runtime, on_point=self._on_point)
        self._matrices = torch.randn(3, _SIDE, _SIDE)
        self._rates: list[tuple[float, float]] = []  # units of the model, and FLOPs of the machine, a second

    def _on_point(self, curve: str, point: Point) -> None:
        for speed in (value for name, value in point.items() if name.endswith("_per_second")):
            a, b, product = self._matrices
            began = time.perf_counter()
            torch.mm(a, b, out=product)
            self._rates.append((speed, 2 * _SIDE**3 / (time.perf_counter() - began)))

    def report(self, name: str, flops_a_unit: float, quality: str) -> None:
        speed, machine = (median(rates) for rates in zip(*self._rates, strict=True))
        share = median(units * flops_a_unit / flops for units, flops in self._rates)
        rates = (f"{flops / 1e9:.0f}" for flops in (speed * flops_a_unit, machine))
        table.row(name, f"{speed:,.0f}", *rates, f"{share:.0%}", quality)


def _weights(*layers: nn.Module) -> int:
    return sum(layer.weight.numel() for layer in layers if isinstance(layer, nn.Linear))


def _title(name: str, quality: str) -> None:
    table.title(name, "tokens/s", "GFLOP/s", "the machine's", "share", quality)


def tagger(setup: Setup) -> None:
    settings: dict[str, Any] = hydra_app.compose("evaluate", ["data=open", "task=pos"])["task"]
    options = {**translate.part(settings, settings["settings"]).settings, "epochs": setup.epochs or 1}
    task = WordTagging(catalogue.find(setup.tags, "pos").load(setup.data_dir), **options)
    embedding, meter = kept_vectors(setup, "skipgram", 1), Meter(setup)
    for _ in range(setup.repeats):
        model = task.train(embedding, meter.runtime)
    # A weight costs 2 FLOPs forward, 2 for its gradient, and 2 for its input's, which frozen vectors lack.
    flops = 4 * _weights(model.left, model.centre, model.right) + 6 * _weights(model.joint, model.output)
    _title(f"tagger, {options['epochs']} epochs", "dev accuracy")
    meter.report(f"pos on {setup.tags}", flops, f"{model.best_dev:.1f}")


def cslm(setup: Setup) -> None:
    corpus = Corpus.open(setup.text_entry.folder)
    _title("cslm, the start of an epoch", "perplexity")
    for name, (overrides, ngrams) in _CSLM_SIZES.items():
        node = hydra_app.compose("train", ["model=cslm", "model.held_out=2000", *overrides])["model"]
        model = CSLM(corpus, dim=setup.dim, seed=1, **translate.part(node).settings)
        model.spans = model.spans[: setup.repeats * ngrams // model.span]
        drawn = float((1 - (1 - model.noise) ** model.samples).sum())  # distinct words, on average
        flops = 6 * (_weights(*model.hidden) + (drawn or model.shortlist) * model.output.shape[1])
        meter = Meter(setup)
        perplexity = model.learn("cslm", meter.runtime).provenance["perplexity"]
        meter.report(name, flops, f"{perplexity:.0f}")
