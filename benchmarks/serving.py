"""The speed and memory of a saved classifier, index and tagger, on one core."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import chain, islice
from statistics import median

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks import table
from benchmarks.inputs import Setup
from embedlab import Classifier, Embedding, Index, Tagger
from embedlab.datasets import catalogue

_DOCUMENTS = 10_000, 100_000
_QUERIES = 200
_SHORTEST_DOCUMENT, _WORDS_OF_A_QUERY = 20, 8  # words


def compare(setup: Setup) -> None:
    with threadpool_limits(1):
        classifier(setup)
        index(setup)
        tagger(setup)


def classifier(setup: Setup) -> None:
    """TF-IDF on Banking77, against scikit-learn's pipeline with its own tokeniser. Both get new texts."""
    items = catalogue.find("banking77", "classify").load(setup.data_dir)
    path = setup.folder / "classifier"
    has_ngrams = bool(
        getattr(setup.bench(None).classifier(dataset="banking77", save=path).tfidf, "ngrams", ())
    )
    features = [TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)]
    if has_ngrams:
        features.append(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True))
    pipeline = make_pipeline(make_union(*features), LinearSVC(tol=0.1)).fit(*zip(*items.train, strict=True))
    texts = [row.text for row in items.test]

    def ours() -> float:
        loaded = Classifier.load(path)
        loaded.predict(row.text for row in items.train)
        return _seconds(lambda: loaded.predict(texts))

    runs = [(ours(), _seconds(lambda: pipeline.predict(texts))) for _ in range(setup.repeats)]
    table.title(f"classifying {len(texts):,} texts", "embedlab", "scikit-learn", "faster by")
    table.times(
        "words, and n-grams" if has_ngrams else "words",
        *([1000 * t for t in side] for side in zip(*runs, strict=True)),
        unit="ms",
    )


def index(setup: Setup) -> None:
    """Lines of the corpus, with BM25 and random vectors, whose values have no bearing on speed."""
    with setup.text.open(encoding="utf-8") as lines:
        texts = list(
            islice((line for line in lines if len(line.split()) >= _SHORTEST_DOCUMENT), _DOCUMENTS[-1])
        )
    words = list(dict.fromkeys(chain.from_iterable(text.lower().split() for text in texts[: _DOCUMENTS[0]])))
    vectors = Embedding(words, np.random.default_rng(0).standard_normal((len(words), setup.dim), np.float32))
    queries = [" ".join(text.split()[:_WORDS_OF_A_QUERY]) for text in texts[:_QUERIES]]
    table.title("an index of documents", "building, s", "file, MB", "memory, MB", "a query, ms")
    for size in _DOCUMENTS:
        source, path = setup.folder / "documents.txt", setup.folder / "index"
        source.write_text("".join(texts[:size]), "utf-8")
        bench = setup.bench(None, lexical=True, unknown="zero")
        building = _seconds(partial(bench.index, vectors, documents=source, save=path))
        tracemalloc.start()
        loaded = Index.load(path)
        loaded.search(queries[0])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        each = median(_seconds(partial(loaded.search, query)) for query in queries)
        cells = (
            f"{building:.1f}",
            f"{path.stat().st_size / 1e6:.0f}",
            f"{peak / 1e6:.0f}",
            f"{1000 * each:.1f}",
        )
        table.row(f"{len(loaded):,}", *cells)


def tagger(setup: Setup) -> None:
    """The strong tagger of CoNLL-2003 on its test sentences, from its file."""
    bench, path = setup.bench(setup.corpus), setup.folder / "tagger"
    bench.tagger(bench.train("joint"), "ner", dataset="conll2003", save=path)
    sentences = [sentence.words for sentence in catalogue.find("conll2003", "ner").load(setup.data_dir).test]
    seconds = median(_seconds(partial(Tagger.load(path).tag, sentences)) for _ in range(setup.repeats))
    table.title("tagging", "tokens a second", "file, MB")
    table.row("conll2003", f"{sum(map(len, sentences)) / seconds:,.0f}", f"{path.stat().st_size / 1e6:.0f}")


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
