"""`distilled` against model2vec's distillation of the same teacher, and against the lexical baselines.

All go through a Workbench, and so get the same tasks and classifier. Its store is kept.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import table
from benchmarks.inputs import Setup
from embedlab import Embedding, Workbench, hub
from embedlab.files import expand
from embedlab.store.entries import fingerprint

_WORDS = {"MEN": "men", "SimLex": "simlex", "analogies": "analogy"}
_TEXTS = {
    "STS benchmark": ("sts", {"dataset": "stsb"}),
    "XQuAD": ("retrieval", {"dataset": "xquad"}),
    "Cranfield": ("retrieval", {"dataset": "cranfield"}),
    "Banking77": ("classify", {"dataset": "banking77"}),
    "CLINC150": ("classify", {"dataset": "clinc150"}),
}


def compare(setup: Setup, words: Mapping[str, str] = _WORDS, texts: Mapping[str, Any] = _TEXTS) -> None:
    """Retrieval is scored on all queries, as published figures are, and so with its default settings."""
    places: dict[str, Any] = {
        "store": setup.keep / "store",
        "data_dir": setup.data_dir,
        "teacher": setup.teacher,
    }
    bench = partial(
        Workbench, setup.corpus, data="open", dim=setup.dim, threads=setup.threads, hold_out=False, **places
    )
    plain, known, together = bench(), bench(unknown="zero"), bench(lexical=True)
    distilled = plain.train("distilled")
    mix = plain.combine(
        [plain.train("joint", **{"epochs": setup.epochs} if setup.epochs else {}), distilled], "pca"
    )
    sides = [distilled, mix, plain.load(_by_model2vec(setup))]

    def row(
        title: str, own: Workbench, subjects: list[Embedding | str], task: str, **settings: Any
    ) -> list[Any]:
        results = [own.evaluate(subject, task, **settings) for subject in subjects]
        table.row(title, *("none" if result.score is None else f"{result.score:.1f}" for result in results))
        return results

    table.title("test scores", "distilled", "mix", "model2vec", "TF-IDF or BM25", "teacher")
    for title, task in words.items():
        row(title, plain, [*sides], task)
        if task != "analogy":
            row(f"{title}, known pairs", known, [*sides[:2]], task)
    speeds = {}
    for title, (task, settings) in texts.items():
        results = row(
            title, plain, [*sides, "bm25" if task == "retrieval" else "tfidf", "teacher"], task, **settings
        )
        row(f"{title}, lexical=true", together, [*sides], task, **settings)
        speeds[title] = [f"{result.details['texts_per_second']:,}" for result in results]
    for title, cells in speeds.items():
        table.row(f"{title}, texts a second", *cells)


def _by_model2vec(setup: Setup) -> Path:
    from model2vec.distill import distill

    if not (folder := setup.keep / f"model2vec-{fingerprint([setup.teacher, setup.dim])}").exists():
        name = setup.teacher if hub.is_name(setup.teacher) else str(expand(setup.teacher))
        distill(name, pca_dims=setup.dim).save_pretrained(folder)
    return folder
