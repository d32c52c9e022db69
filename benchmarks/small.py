"""Each model against random vectors on very little text, by the paired test on dev data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import table
from benchmarks.inputs import Setup
from embedlab.datasets import catalogue
from embedlab.formats.spreadsheet import as_csv
from embedlab.results.statistics import LEVEL

_MODELS = "cbow", "skipgram", "glove", "cslm", "structured", "joint", "contrastive", "svd"
_TEXTS: dict[str, tuple[int, ...]] = {"banking77": (300, 1_000, 10_000), "clinc150": (300, 1_000, 10_000)}
_TEXTS |= {"trec": (1_000,), "sst2": (1_000,)}  # on which no default for little text was chosen
_TAGS = {"wikigold": ("ner", 1_000), "ewt": ("pos", 300)}  # the task, and how many sentences
_CHOOSING, _MOST_SCORED = 300, 1_000  # dev items that choose the settings, and the others that are scored


def compare(setup: Setup) -> None:
    """The corpus is the training data. A * marks a significant difference, without Holm's correction."""
    table.title("lead over random vectors", "random", *_MODELS)
    for name in setup.chosen(_TEXTS):
        items = catalogue.find(name, "classify").load(setup.data_dir)
        for size in _TEXTS[name]:
            train = _some(items.train, size)
            corpus = _write(setup, "corpus.csv", as_csv([["text"], *([row.text] for row in train)]))
            dev = _some(items.dev, _CHOOSING + _MOST_SCORED)
            parts = {"train": train, "dev": dev[:_CHOOSING], "test": dev[_CHOOSING:]}
            files = {
                key: _write(setup, f"{key}.csv", as_csv([["text", "label"], *rows]))
                for key, rows in parts.items()
            }
            _row(setup, f"{name}, {len(train):,} texts", corpus, "classify", files)
    for name in setup.chosen(_TAGS):
        task, size = _TAGS[name]
        items = catalogue.find(name, task).load(setup.data_dir)
        parts = {"train": _some(items.train, size), "test": _some(items.dev, _MOST_SCORED)}
        files = {key: _write(setup, f"{key}.txt", _columns(rows)) for key, rows in parts.items()}
        _row(
            setup,
            f"{name}, {len(parts['train']):,} sentences",
            [one.words for one in parts["train"]],
            task,
            files,
        )


def _row(setup: Setup, title: str, corpus: Any, task: str, files: dict[str, Path]) -> None:
    bench = setup.bench(corpus)
    comparison = bench.compare([bench.train(model) for model in _MODELS], task, **files)
    scores = {result.embedding: result.score or 0 for result in comparison.results}
    p_values = {frozenset([pair["first"], pair["second"]]): pair["p"] for pair in comparison.pairs()}
    cells = []
    for model in _MODELS:
        is_significant = float(str(p_values[frozenset([model, "random"])])) < LEVEL
        cells.append(f"{scores[model] - scores['random']:+.1f}{'*' if is_significant else ''}")
    table.row(title, f"{scores['random']:.1f}", *cells)


def _some(items: Sequence[Any], count: int) -> list[Any]:
    return [items[at] for at in np.random.default_rng(0).permutation(len(items))[:count]]


def _columns(sentences: Sequence[Any]) -> str:
    pairs = (zip(sentence.words, sentence.tags, strict=True) for sentence in sentences)
    return "\n".join("".join(f"{word}\t{tag}\n" for word, tag in own) for own in pairs)


def _write(setup: Setup, name: str, text: str) -> Path:
    path = setup.folder / name
    path.write_text(text, "utf-8", newline="")
    return path
