"""`joint` at its defaults, against gensim's FastText with settings chosen on dev data.

Both go through a Workbench, and so get the same vocabulary, post-processing and tagger. Its store is kept.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from benchmarks import table
from benchmarks.inputs import Setup
from embedlab import Embedding, Workbench
from embedlab.datasets.splits import Splits
from embedlab.datasets.user_tags import user_splits
from embedlab.formats.tagged.sentences import Wanted
from embedlab.system import progress


class Task(NamedTuple):
    name: str
    settings: Mapping[str, Any]
    shared: Mapping[str, Any] = {}

    @property
    def is_tagging(self) -> bool:
        return self.name in ("pos", "chunk", "ner", "mention")


_NER = Task("ner", {"dataset": "conll2003"})
_TESTS = {
    "POS": Task("pos", {}),
    "chunks": Task("chunk", {}),
    "NER (CoNLL-2003)": _NER,
    "mentions": Task("mention", {}),
    "analogies": Task("analogy", {}),
    "WS353": Task("ws353", {}),
    "RW, known pairs": Task("rw", {}, {"unknown": "zero"}),
    "RW, all pairs": Task("rw", {}),
    "MEN, known pairs": Task("men", {}, {"unknown": "zero"}),
    "MEN, all pairs": Task("men", {}),
}
_DEV = [
    _NER,
    Task("analogy", {"dataset": "msr"}),
    Task("similarity", {"dataset": "simverb"}),
    Task("similarity", {"dataset": "mturk771"}),
]

_SEARCHED = "epochs", "lr", "negatives", "subsample", "min_n", "max_n"
# Each is tried on top of the best so far.
_CHANGES: list[Callable[[Mapping[str, Any]], dict[str, Any]]] = [
    lambda best: {"max_n": 5, "negatives": 2 * best["negatives"]},
    lambda best: {"epochs": 2 * best["epochs"]},
    lambda best: {"min_n": 2},
    lambda best: {"lr": best["lr"] / 2},
    lambda best: {"subsample": best["subsample"] / 3},
]

Bench = Callable[..., Workbench]


def on_the_corpus(setup: Setup) -> None:
    _compare(setup, partial(setup.bench, setup.corpus), _DEV, _TESTS)


def bc5cdr(setup: Setup) -> tuple[Splits, dict[str, str]]:
    """BC5CDR's sentences, and the settings that name its three files."""
    names = {"train": "train", "dev": "devel", "test": "test"}
    files = {split: str(setup.data_dir / "bc5cdr" / f"{name}.tsv") for split, name in names.items()}
    splits, _ = user_splits(Wanted("ner"), list(files.values()))
    return splits, files


def on_bc5cdr(setup: Setup) -> None:
    """Compare on BC5CDR's NER, with the text of its train and dev files as the corpus."""
    splits, files = bc5cdr(setup)
    task = Task("ner", files)
    text = [sentence.words for sentence in (*splits.train, *splits.dev)]
    _compare(setup, partial(setup.bench, text), [task], {"NER (BC5CDR)": task})


def _compare(setup: Setup, bench: Bench, dev: Sequence[Task], tests: Mapping[str, Task]) -> None:
    epochs = {"epochs": setup.epochs} if setup.epochs else {}
    sides = {"joint": epochs, "fasttext": _tuned(setup, bench, dev, epochs)}

    def score(model: str, task: Task) -> str:
        scores = []
        for seed in range(1, 1 + (setup.seeds if task.is_tagging else 1)):
            own = bench(tagger={"seed": seed}, **task.shared)
            scores.append(own.evaluate(own.train(model, **sides[model]), task.name, **task.settings).score)
        return table.mean(scores)

    rows = {title: [score(model, task) for model in sides] for title, task in tests.items()}
    table.title(f"test scores, {setup.seeds} tagger seeds", "joint", "gensim FastText")
    for title, cells in rows.items():
        table.row(title, *cells)
    trained = (bench().train(model, **settings).provenance for model, settings in sides.items())
    table.row("training, s", *(f"{provenance['seconds']:.0f}" for provenance in trained))
    print("FastText:", " ".join(f"{name}={value}" for name, value in sides["fasttext"].items()))


def _tuned(setup: Setup, bench: Bench, dev: Sequence[Task], start: Mapping[str, Any]) -> dict[str, Any]:
    """FastText's best settings by the mean of the dev scores, searched from those of effort=standard."""
    own = bench(tagger={"seed": 1})

    def worth(embedding: Embedding) -> float:
        results = [(task, own.evaluate(embedding, task.name, **task.settings)) for task in dev]
        mean = fmean(r.details["dev_score"] if task.is_tagging else r.score or 0 for task, r in results)
        progress.note(f"fasttext: {embedding.provenance['settings']} gives {mean:.2f} on dev")
        return mean

    first = own.train("fasttext", **start)
    best = {key: value for key, value in first.provenance["settings"].items() if key in _SEARCHED}
    most = worth(first)
    for change in _CHANGES[: setup.trials - 1]:
        settings = best | change(best)
        found = worth(own.train("fasttext", **settings))
        if found > most:
            best, most = settings, found
    return best
