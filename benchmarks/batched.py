"""The quality of the batched PyTorch steps, which a GPU runs, beside that of the kernels. Both on the CPU."""

from dataclasses import replace

from benchmarks import table
from benchmarks.inputs import Setup
from embedlab.corpus.tokens import Corpus


def compare(setup: Setup, model: str) -> None:
    corpus = Corpus.open((setup.corpus_entry if model == "deps" else setup.text_entry).folder)
    sides = [
        [
            setup.model(model, corpus, seed).learn(model, replace(setup.runtime, kernels=kernels))
            for seed in range(1, setup.seeds + 1)
        ]
        for kernels in (True, False)
    ]
    table.title(f"{model}, {setup.epochs_of(model)} epochs", "kernel", "batched")
    table.row("loss of the first seed", *(f"{side[0].provenance['loss']:.4f}" for side in sides))
    table.scores(setup.tasks, *sides)
