"""Google's analogies over the whole vocabulary, against gensim, on gensim's own skip-gram vectors."""

import time

import numpy as np
from gensim.models import KeyedVectors

from benchmarks import table
from benchmarks.inputs import Setup
from benchmarks.peers import kept_vectors
from embedlab import Embedding
from embedlab.datasets import catalogue, sample
from embedlab.tasks.analogy import Analogy


def compare(setup: Setup) -> None:
    """Print both times and scores. Each time includes reading the questions, and ours the intervals too."""
    stored = kept_vectors(setup, "skipgram", 1)
    words, vectors = list(stored.words), np.array(stored.vectors)
    ours, theirs = [], []
    for _ in range(setup.repeats):
        embedding, keyed = Embedding(words, vectors), KeyedVectors(stored.dim)
        keyed.add_vectors(words, vectors)
        began = time.perf_counter()
        task = Analogy(catalogue.find("google", "analogy").load(setup.data_dir), len(words))
        score = task.evaluate(embedding, setup.runtime).score
        between = time.perf_counter()
        share, _ = keyed.evaluate_word_analogies(sample.gensim_file("questions-words.txt"), len(words))
        ours.append(between - began)
        theirs.append(time.perf_counter() - between)

    table.title(f"analogies, {len(words):,} words", "embedlab", "gensim", "faster by")
    table.times("scoring", ours, theirs)
    table.row("accuracy", "none" if score is None else f"{score:.2f}", f"{100 * share:.2f}")
