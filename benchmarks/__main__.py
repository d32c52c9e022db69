"""Run embedlab and a peer in turn, on the same text, settings and threads, and print how they compare.

gensim is the peer for skipgram and cbow. glove and deps need the folder of their peer's built programs.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median

from benchmarks import trainers
from benchmarks.inputs import EPOCHS, Setup
from benchmarks.trainers import Run
from embedlab import Embedding, EmbedlabError, progress
from embedlab.datasets import catalogue
from embedlab.runtime import Runtime, usable_cores
from embedlab.tasks.analogy import Analogy
from embedlab.tasks.base import Task
from embedlab.tasks.similarity import Similarity

PEERS: dict[str, tuple[str, Callable[[Setup, str, int], Run]]] = {
    "skipgram": ("gensim", trainers.gensim),
    "cbow": ("gensim", trainers.gensim),
    "glove": ("Stanford GloVe", trainers.stanford_glove),
    "deps": ("word2vecf", trainers.word2vecf),
}


def quality_tasks(data_dir: Path, names: Sequence[str]) -> dict[str, Task]:
    def task(name: str) -> Task:
        if name in ("google", "msr"):
            return Analogy(catalogue.find(name, "analogy").load(data_dir), candidates=30_000)
        return Similarity(catalogue.find(name, "similarity").load(data_dir))

    return {name: task(name) for name in names}


def mean_score(task: Task, embeddings: Sequence[Embedding]) -> str:
    scores = [task.evaluate(embedding, Runtime()).score for embedding in embeddings]
    known = [score for score in scores if score is not None]
    return f"{fmean(known):.1f}" if len(known) == len(scores) else "none"


def compare(setup: Setup, model: str, repeats: int, tasks: dict[str, Task]) -> None:
    peer_name, peer = PEERS[model]
    trainers.warm_up(setup, model)
    ours, theirs = [], []
    for seed in range(1, repeats + 1):
        progress.note(f"{model}: run {seed} of {repeats}")
        ours.append(trainers.embedlab(setup, model, seed))
        theirs.append(peer(setup, model, seed))

    def row(title: str, show: Callable[[list[Run]], str], ratio: str = "") -> None:
        print(f"{title:32}{show(ours):>12}{show(theirs):>16}{ratio:>12}".rstrip(), flush=True)

    print(
        f"\n{f'{model}, {setup.epochs_of(model)} epochs':32}{'embedlab':>12}{peer_name:>16}{'faster by':>12}"
    )
    for part in theirs[0].seconds:
        ratio = median(b.seconds[part] / a.seconds[part] for a, b in zip(ours, theirs, strict=True))
        row(f"{part}, s", lambda runs: f"{median(r.seconds[part] for r in runs):.1f}", f"{ratio:.2f}x")  # noqa: B023
    row("peak memory, MB", lambda runs: f"{max(run.peak_bytes for run in runs) / 1e6:.0f}")
    for name, task in tasks.items():
        row(name, lambda runs: mean_score(task, [run.embedding for run in runs]))  # noqa: B023


def main() -> None:
    def absolute(text: str) -> Path:
        return Path(text).expanduser().resolve()

    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("corpus", type=absolute, help="tokenised text, or CoNLL-U, which deps needs")
    parser.add_argument("--models", nargs="+", choices=EPOCHS, help="default: all that have a peer")
    parser.add_argument(
        "--repeats", type=int, default=3, help="times are medians, and scores means, of these"
    )
    parser.add_argument("--epochs", type=int, help="in place of each model's usual number")
    parser.add_argument("--dim", type=int, default=200)
    parser.add_argument("--min-count", type=int, default=10)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--quality", nargs="+", default=["men", "google"], help="data sets to score on")
    parser.add_argument("--data-dir", type=absolute, default=os.environ.get("EMBEDLAB_DATA", "data"))
    parser.add_argument("--glove", type=absolute, help="the folder of Stanford GloVe's programs")
    parser.add_argument("--word2vecf", type=absolute, help="the folder of word2vecf's programs")
    args = parser.parse_args()

    available = ["skipgram", "cbow", *["glove"] * bool(args.glove), *["deps"] * bool(args.word2vecf)]
    if set(args.models or ()) - set(available):
        parser.error("glove needs --glove, and deps needs --word2vecf")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    tasks = quality_tasks(args.data_dir, args.quality)
    with tempfile.TemporaryDirectory() as folder:
        settings = args.dim, args.min_count, args.threads, args.epochs, args.glove, args.word2vecf
        setup = Setup(args.corpus, Path(folder), *settings)
        for model in args.models or available:
            compare(setup, model, args.repeats, tasks)


if __name__ == "__main__":
    try:
        main()
    except EmbedlabError as error:
        sys.exit(f"Error: {error}")
