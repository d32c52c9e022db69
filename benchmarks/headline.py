"""The README's table: each model at its defaults, beside the tool that a user would otherwise train.

Every row gets the same tasks and tagger, and vectors for unseen words. Word2Vec gets the settings of
`skipgram`, and FastText the training time of `joint`. The store under --keep serves embedlab's models and
FastText again, with the time of their first build: to time them afresh, remove it.
"""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from benchmarks import table, texts, trainers
from benchmarks.inputs import Setup
from embedlab import Embedding, Workbench
from embedlab.matrices import whitening_steps

_TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    "NER": ("ner", {"dataset": "conll2003"}),
    "analogies": ("analogy", {}),
    "MEN": ("men", {}),
    "STS": ("sts", {"dataset": "stsb"}),
    "Cranfield": ("retrieval", {"dataset": "cranfield"}),
}


class Trained(NamedTuple):
    embedding: Embedding
    seconds: float


def compare(setup: Setup, tasks: Mapping[str, tuple[str, dict[str, Any]]] = _TASKS) -> None:
    bench = texts.workbench(setup)

    def trained(model: str, **settings: Any) -> Trained:
        embedding = bench.train(model, **texts.given_epochs(setup) | settings)
        return Trained(embedding, embedding.provenance["seconds"])

    def fasttext_in(seconds: float) -> Trained:
        """FastText with as many epochs as take that long, but no fewer than its default."""
        usual = trained("fasttext")
        epochs = usual.embedding.provenance["settings"]["epochs"]
        return trained("fasttext", epochs=max(epochs, round(epochs * seconds / usual.seconds)))

    def score(subject: Embedding | str | None, task: str, settings: Mapping[str, Any]) -> str:
        if subject is None:
            return "-"
        seeds = range(1, 1 + (setup.seeds if task == "ner" else 1))
        benches = (texts.workbench(setup, tagger={"seed": seed}) for seed in seeds)
        return table.mean([each.evaluate(subject, task, **settings).score for each in benches])

    joint, skipgram = trained("joint"), trained("skipgram")
    rows = {
        "joint": joint,
        "gensim FastText": fasttext_in(joint.seconds),
        "skipgram": skipgram,
        "gensim Word2Vec": _word2vec(setup, skipgram.embedding.provenance["settings"]),
        "distilled": trained("distilled"),
        "model2vec": _model2vec(setup, bench),
    }
    table.title(f"test scores, {setup.seeds} tagger seeds", *tasks, "training, s")
    for name, (embedding, seconds) in rows.items():
        table.row(name, *(score(embedding, *task) for task in tasks.values()), f"{seconds:.0f}")
    table.row("TF-IDF or BM25", *(score(texts.BASELINES.get(task[0]), *task) for task in tasks.values()))


def _word2vec(setup: Setup, ours: Mapping[str, Any]) -> Trained:
    """gensim's skip-gram with our model's settings, centred and whitened as that is."""
    names = {"epochs": "epochs", "alpha": "lr", "negative": "negatives", "sample": "subsample"}
    run = trainers.gensim(setup, "skipgram", 1, **{theirs: ours[name] for theirs, name in names.items()})
    steps = whitening_steps(run.embedding.vectors, ours["centre"], ours["whiten"])
    return Trained(run.embedding.mapped(steps), run.seconds["training loop"])


def _model2vec(setup: Setup, bench: Workbench) -> Trained:
    folder = setup.folder / "model2vec"
    began = time.perf_counter()
    texts.distil_by_model2vec(setup, folder)
    seconds = time.perf_counter() - began
    return Trained(bench.load(folder), seconds)
