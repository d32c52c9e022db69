"""`distilled` against model2vec's distillation of the same teacher, and against the lexical baselines.

All go through a Workbench, and so get the same tasks and classifier. Its store is kept.
"""

import random
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch

from benchmarks import table
from benchmarks.inputs import Setup
from embedlab import Embedding, Workbench
from embedlab.store.entries import fingerprint
from embedlab.system import hub
from embedlab.system.files import expand
from embedlab.tasks.base import Origin
from embedlab.tasks.text.classify import Classify
from embedlab.tasks.text.retrieval import Retrieval
from embedlab.tasks.text.sts import STS

BASELINES = {"sts": "tfidf", "classify": "tfidf", "retrieval": "bm25"}
_STAGES = "opening, and first texts", "new texts", "the same again", "one at a time"
WORDS = {"MEN": "men", "SimLex": "simlex", "analogies": "analogy"}
TEXTS = {
    "STS benchmark": ("sts", {"dataset": "stsb"}),
    "XQuAD": ("retrieval", {"dataset": "xquad"}),
    "Cranfield": ("retrieval", {"dataset": "cranfield"}),
    "Banking77": ("classify", {"dataset": "banking77"}),
    "CLINC150": ("classify", {"dataset": "clinc150"}),
}


def compare(setup: Setup, words: Mapping[str, str] = WORDS, texts: Mapping[str, Any] = TEXTS) -> None:
    """Print each side's scores. Retrieval takes all queries, as published figures do, and so is not tuned."""
    plain = workbench(setup)
    known = workbench(setup, unknown="zero")
    together = workbench(setup, lexical=True)
    distilled = plain.train("distilled")
    mix = plain.combine([plain.train("joint", **given_epochs(setup)), distilled], "pca")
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
        results = row(title, plain, [*sides, BASELINES[task], "teacher"], task, **settings)
        row(f"{title}, lexical=true", together, [*sides], task, **settings)
        speeds[title] = [f"{result.details['texts_per_second']:,}" for result in results]
    for title, cells in speeds.items():
        table.row(f"{title}, texts a second", *cells)


def encode(setup: Setup, texts: Mapping[str, Any] = TEXTS) -> None:
    """Time each side, newly opened, on half of a task's texts, on the other half, and on that again."""
    from model2vec import StaticModel

    path = setup.folder / "distilled.safetensors"
    workbench(setup).train("distilled").save(path)
    sides = partial(Embedding.load, path), partial(StaticModel.from_pretrained, _by_model2vec(setup))
    for title, (task, settings) in texts.items():
        every = _texts_of(setup, task, settings)
        runs = [[_stages(side, every[::2], every[1::2]) for side in sides] for _ in range(1 + setup.repeats)]
        table.title(f"{title}, {len(every) // 2:,} texts", "embedlab", "model2vec")
        for stage, name in enumerate(_STAGES):
            # The first run has the imports.
            table.times(name, *([run[side][stage] for run in runs[1:]] for side in (0, 1)), unit="ms")


def exported(setup: Setup, texts: Mapping[str, Any] = TEXTS) -> None:
    """In model2vec, time our export of `distilled` against its own model. Score it beside the original."""
    from model2vec import StaticModel

    bench = workbench(setup)
    original, folder = bench.train("distilled"), setup.folder / "exported"
    original.save(folder, format="model2vec")
    models = [StaticModel.from_pretrained(path) for path in (folder, _by_model2vec(setup))]
    table.title("encoding in model2vec", "our export", "its own model", "faster by")
    for title, (task, settings) in texts.items():
        every = _texts_of(setup, task, settings)
        runs = [[_milliseconds(model, every) for model in models] for _ in range(1 + setup.repeats)]
        table.times(title, *zip(*runs[1:], strict=True), unit="ms")
    table.title("test scores", "our export", "the original")
    for title, (task, settings) in texts.items():
        results = (bench.evaluate(side, task, **settings) for side in (bench.load(folder), original))
        table.row(title, *(table.mean([result.score]) for result in results))


def _texts_of(setup: Setup, task: str, settings: Mapping[str, Any]) -> list[str]:
    """All the texts of a task's data, shuffled."""
    kind: Any = {"sts": STS, "retrieval": Retrieval, "classify": Classify}[task]
    files = {key: value for key, value in settings.items() if key != "dataset"}
    data = kind.load(Origin(task, settings.get("dataset"), files, data_dir=setup.data_dir))
    every: list[str] = kind(data.items).texts
    random.Random(0).shuffle(every)
    return every


def _milliseconds(model: Any, texts: list[str]) -> float:
    began = time.perf_counter()
    model.encode(texts)
    return 1000 * (time.perf_counter() - began)


def _stages(opened: Callable[[], Any], first: list[str], second: list[str]) -> list[float]:
    """The milliseconds that each of the stages takes."""
    marks = [time.perf_counter()]
    model = opened()
    for batches in [first], [second], [second], [[text] for text in second]:
        for batch in batches:
            model.encode(batch)
        marks.append(time.perf_counter())
    return [1000 * (stop - start) for start, stop in pairwise(marks)]


def given_epochs(setup: Setup) -> dict[str, int]:
    """The option --epochs as a model's settings, which are empty if it was not given."""
    return {"epochs": setup.epochs} if setup.epochs else {}


def workbench(setup: Setup, **settings: Any) -> Workbench:
    settings |= {"store": setup.keep / "store", "data_dir": setup.data_dir, "teacher": setup.teacher}
    return Workbench(
        setup.corpus, data="open", dim=setup.dim, threads=setup.threads, hold_out=False, **settings
    )


def _by_model2vec(setup: Setup) -> Path:
    folder = setup.keep / f"model2vec-{fingerprint([setup.teacher, setup.dim])}"
    if not folder.exists():
        distil_by_model2vec(setup, folder)
    return folder


def distil_by_model2vec(setup: Setup, folder: Path) -> None:
    """Save model2vec's distillation of the teacher. This needs model2vec's extra `distill`."""
    from model2vec.distill import distill

    torch.set_num_threads(setup.threads)
    name = setup.teacher if hub.is_name(setup.teacher) else str(expand(setup.teacher))
    distill(name, pca_dims=setup.dim).save_pretrained(folder)
