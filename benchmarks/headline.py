"""The README's table: each model at its defaults, beside the tool that a user would otherwise train.

Every row gets the same tasks and tagger, and vectors for unseen words. The store under --keep serves
embedlab's models and FastText again, with the time of their first build: to time them afresh, remove it.
"""

import time
from collections.abc import Mapping
from typing import Any

from benchmarks import table, texts, trainers
from benchmarks.inputs import Setup
from embedlab import Embedding

_TASKS: dict[str, tuple[str, dict[str, Any]]] = {
    "NER": ("ner", {"dataset": "conll2003"}),
    "analogies": ("analogy", {}),
    "MEN": ("men", {}),
    "STS": ("sts", {"dataset": "stsb"}),
    "Cranfield": ("retrieval", {"dataset": "cranfield"}),
}


def compare(setup: Setup, tasks: Mapping[str, tuple[str, dict[str, Any]]] = _TASKS) -> None:
    bench = texts.workbench(setup)

    def trained(model: str) -> tuple[Embedding, float]:
        embedding = bench.train(model, **texts.given_epochs(setup))
        return embedding, embedding.provenance["seconds"]

    def word2vec() -> tuple[Embedding, float]:
        run = trainers.gensim(setup, "skipgram", 1)
        return run.embedding, run.seconds["training loop"]

    def model2vec() -> tuple[Embedding, float]:
        folder = setup.folder / "model2vec"
        began = time.perf_counter()
        texts.distil_by_model2vec(setup, folder)
        seconds = time.perf_counter() - began
        return bench.load(folder), seconds

    def score(subject: Embedding | str | None, task: str, settings: Mapping[str, Any]) -> str:
        if subject is None:
            return "-"
        seeds = range(1, 1 + (setup.seeds if task == "ner" else 1))
        benches = (texts.workbench(setup, tagger={"seed": seed}) for seed in seeds)
        return table.mean([each.evaluate(subject, task, **settings).score for each in benches])

    rows = {
        "joint": trained("joint"),
        "gensim FastText": trained("fasttext"),
        "skipgram": trained("skipgram"),
        "gensim Word2Vec": word2vec(),
        "distilled": trained("distilled"),
        "model2vec": model2vec(),
    }
    table.title(f"test scores, {setup.seeds} tagger seeds", *tasks, "training, s")
    for name, (embedding, seconds) in rows.items():
        table.row(name, *(score(embedding, *task) for task in tasks.values()), f"{seconds:.0f}")
    table.row("TF-IDF or BM25", *(score(texts.BASELINES.get(task[0]), *task) for task in tasks.values()))
