"""A GPU's fast paths beside its plain PyTorch steps and the same machine's CPU: speed, with the quality."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import Any

import torch

from benchmarks import table
from benchmarks.inputs import Setup, configured
from embedlab import Embedding, EmbedlabError
from embedlab.corpus.tokens import Corpus
from embedlab.datasets import catalogue
from embedlab.models.cslm import CSLM
from embedlab.system.runtime import Point, Runtime
from embedlab.tasks.tagging.task import WordTagging

_CSLM_SIZES = {
    "the paper's size": ["data=paper"],
    "the paper's size, batches of 4096": ["data=paper", "model.batch_size=4096"],
    "data=open": ["data=open"],
}


def compare(setup: Setup, models: Sequence[str]) -> None:
    if not torch.cuda.is_available():
        raise EmbedlabError("The gpu job needs a CUDA device, and PyTorch finds none.")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, {setup.threads} CPU threads")
    corpus = Corpus.open(setup.corpus_entry.folder)
    fast = replace(setup.runtime, accelerator="gpu")
    sides = {"CPU": setup.runtime, "GPU, plain": replace(fast, kernels=False), "GPU": fast}
    embeddings = [_model(setup, corpus, model, sides) for model in models]
    _tagger(setup, embeddings[0], sides)
    del sides["CPU"]  # it would take hours
    for name, overrides in _CSLM_SIZES.items():
        _cslm(setup, corpus, name, overrides, sides)


def _runs(
    setup: Setup, title: str, sides: dict[str, Runtime], work: Callable[[int, Runtime], Any]
) -> list[list[Any]]:
    """Print each side's speed, and return what `work` gives for each of its seeds.

    Speed is the median of the curves' points, and so leaves out compiling. The slow plain steps get one seed.
    """
    speeds: dict[str, list[float]] = {side: [] for side in sides}

    def run(side: str, seed: int) -> Any:
        def on_point(curve: str, point: Point) -> None:
            speeds[side] += [value for name, value in point.items() if name.endswith("_per_second")]

        return work(seed, replace(sides[side], on_point=on_point))

    seeds = {side: range(1, 1 + (setup.seeds if runtime.kernels else 1)) for side, runtime in sides.items()}
    results = [[run(side, seed) for seed in seeds[side]] for side in sides]
    rates = [median(values) for values in speeds.values()]
    table.title(title, *sides)
    table.row("millions a second", *(f"{rate / 1e6:.3g}" for rate in rates))
    table.row("against the first", *(f"{rate / rates[0]:.1f}x" for rate in rates))
    return results


def _metadata(name: str, sides: list[list[Embedding]]) -> None:
    table.row(name, *(f"{fmean(run.provenance[name] for run in side):.4g}" for side in sides))


def _model(setup: Setup, corpus: Corpus, model: str, sides: dict[str, Runtime]) -> Embedding:
    results: list[list[Embedding]] = _runs(
        setup,
        f"{model}, {setup.epochs_of(model)} epochs",
        sides,
        lambda seed, runtime: setup.model(model, corpus, seed).learn(model, runtime),
    )
    _metadata("training_seconds", results)
    _metadata("loss", results)
    table.scores(setup.tasks, *results)
    return results[-1][0]


def _tagger(setup: Setup, embedding: Embedding, sides: dict[str, Runtime]) -> None:
    settings = configured("tagger", "data=open").settings
    splits = catalogue.find(setup.tags, "pos").load(setup.data_dir)

    def work(seed: int, runtime: Runtime) -> float:
        return WordTagging(splits, **{**settings, "seed": seed}).dev_score(embedding, runtime)

    results = _runs(replace(setup, seeds=1), f"tagger, pos on {setup.tags}", sides, work)
    table.row("dev accuracy", *(f"{fmean(side):.1f}" for side in results))


def _cslm(setup: Setup, corpus: Corpus, name: str, overrides: list[str], sides: dict[str, Runtime]) -> None:
    settings = configured("model", "model=cslm", *overrides).settings

    def work(seed: int, runtime: Runtime) -> Embedding:
        model = CSLM(corpus, dim=setup.dim, seed=seed, **settings)
        model.spans = model.spans[: 1_000_000 // model.span]  # the plain steps are slow
        return model.learn("cslm", runtime)

    _metadata("perplexity", _runs(replace(setup, seeds=1), f"cslm, {name}", sides, work))
