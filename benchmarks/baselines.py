"""The tagger, the search and the classifier at their defaults, each beside the free baseline of its task."""

import json
import shutil
import sys
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.processes import execute
from benchmarks.quality import bc5cdr
from embedlab import Workbench
from embedlab.results.grid import Grid
from embedlab.results.recommendation import choose
from embedlab.results.sweeps import read_sweep
from embedlab.tasks.base import Origin
from embedlab.tasks.text.retrieval import Retrieval

_TAGGING = {"conll2003": "ner", "bc5cdr": "ner", "ewt": "pos", "conll2000": "chunk"}
_CLASSIFYING = "banking77", "clinc150", "trec", "sst2"


def compare(setup: Setup) -> None:
    taggers(setup)
    search(setup)
    classifiers(setup)


def taggers(setup: Setup) -> None:
    """The strong tagger on `joint`, of the corpus or for BC5CDR of its training file, against the CRF."""
    table.title(f"strong tagger, {setup.seeds} seeds", "mean", "range", "CRF", "largest p")
    for name in setup.chosen(_TAGGING):
        corpus, data = _bc5cdr(setup) if name == "bc5cdr" else (setup.corpus, {"dataset": name})
        scores, p_values = [], []
        for seed in range(1, 1 + setup.seeds):
            bench = setup.bench(corpus, tagger={"model": "bilstm", "seed": seed})
            comparison = bench.compare([bench.train("joint")], _TAGGING[name], **data)
            ours, crf = (result.score or 0 for result in comparison.results)
            scores.append(ours)
            p_values += [float(str(pair["p"])) for pair in comparison.pairs()]
        span = f"{min(scores):.1f} to {max(scores):.1f}"
        table.row(name, f"{fmean(scores):.2f}", span, f"{crf:.2f}", f"{max(p_values):.3f}")


def search(setup: Setup) -> None:
    """`contrastive` on a collection's documents, alone and with BM25, and trained on every other document."""
    table.title("search, nDCG@10", "contrastive", "with BM25", "BM25", "half unseen")
    collections: dict[str, dict[str, Any]] = {
        "scifact": {"path": str(setup.data_dir / "texts/scifact")},
        "cranfield": {"dataset": "cranfield"},
    }
    for name in setup.chosen(collections):
        data = collections[name]
        origin = Origin("retrieval", data.get("dataset"), {"path": data.get("path")}, data_dir=setup.data_dir)
        texts = Retrieval.corpus(Retrieval.load(origin).items)
        scorings = {name: True} if "path" in data else {name: True, f"{name}, with its dev queries": False}
        for title, hold_out in scorings.items():
            cells = [_searched(setup, texts, data, hold_out=hold_out, lexical=both) for both in (False, True)]
            cells.append(setup.bench(None, hold_out=hold_out).evaluate("bm25", "retrieval", **data).score)
            cells.append(_searched(setup, texts[::2], data, hold_out=hold_out))
            table.row(title, *(table.mean([cell]) for cell in cells))


def classifiers(setup: Setup) -> None:
    """The row that a study of each set recommends, against TF-IDF. The study starts from an empty store."""
    table.title("classifier, accuracy", "recommended", "TF-IDF", "calibration", "MB", "study, s")
    for name in setup.chosen(_CLASSIFYING):
        folder = setup.folder / name
        places = [
            f"store={folder}/store",
            f"hydra.sweep.dir={folder}/study",
            f"classifier.save={folder}/best",
        ]
        settings = [f"task.dataset={name}", f"data_dir={setup.data_dir}", f"threads={setup.threads}"]
        command = [sys.executable, "-m", "embedlab", "study", "task=classify", *settings, *places]
        seconds = execute(setup, command).seconds
        choice = choose(Grid.of(read_sweep(folder / "study").runs))
        assert choice
        best, baseline = choice.rows[0], next(row for row in choice.rows if row.is_baseline)
        scores = (table.mean([row.first.score]) for row in (best, baseline))
        error, size = best.first.details["calibration_error"], (folder / "best").stat().st_size
        table.row(f"{name}: {best.name}", *scores, f"{error:.3f}", f"{size / 1e6:.1f}", f"{seconds:.0f}")
        shutil.rmtree(folder)


def _bc5cdr(setup: Setup) -> tuple[list[list[str]], dict[str, str]]:
    """The sentences of its training file, and the settings that name its three files."""
    splits, files = bc5cdr(setup)
    return [sentence.words for sentence in splits.train], files


def _searched(setup: Setup, texts: list[str], data: Mapping[str, Any], **settings: Any) -> float | None:
    """The score of `contrastive` on the whole collection, after training on those of its texts."""
    corpus = setup.folder / "documents.jsonl"
    corpus.write_text("".join(json.dumps({"text": " ".join(text.split())}) + "\n" for text in texts))
    bench: Workbench = setup.bench(corpus, **settings)
    return bench.evaluate(bench.train("contrastive"), "retrieval", **data).score
