"""What the block schedule costs, against lock-free (Hogwild) threads."""

from dataclasses import replace

from benchmarks import table
from benchmarks.inputs import Setup
from embedlab import Embedding
from embedlab.corpus.tokens import Corpus


def compare(setup: Setup, model: str) -> None:
    corpus = Corpus.open(setup.corpus_entry.folder)
    sides: dict[bool, list[Embedding]] = {False: [], True: []}
    for seed in range(1, 1 + setup.repeats):
        for repeatable, runs in sides.items():
            runtime = replace(setup.runtime, repeatable=repeatable)
            runs.append(setup.model(model, corpus, seed).learn(model, runtime))
    table.title(f"{model}, {setup.epochs_of(model)} epochs", "Hogwild", "repeatable", "takes")
    table.times(
        "training loop", *([run.provenance["training_seconds"] for run in runs] for runs in sides.values())
    )
    table.scores(setup.tasks, *sides.values())
