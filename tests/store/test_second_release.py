"""A store of the second release, with an entry of every kind, serves all that has not been corrected since.

Commit 99493ec wrote `stores/second-release` through `ask`, and its checkpoint through `train_cslm`, both
from the files in `stores/second-release-inputs`. Never write either folder anew,
nor change a request.
"""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from embedlab import Result, Tagger, Workbench
from embedlab.corpus.tokens import Corpus
from embedlab.store.entries import Store
from embedlab.store.inventory import inventory
from embedlab.store.vectors import open_embedding, open_unseen
from embedlab.system.files import read_json
from embedlab.tasks.outcomes import Outcomes

STORES = Path(__file__).parents[1] / "stores"
INPUTS = STORES / "second-release-inputs"

BRIEFLY = {"epochs": 2}
EVERY_WORD = {"subsample": 0, **BRIEFLY}
MODELS = {
    "random": {},
    "cbow": EVERY_WORD,
    "skipgram": EVERY_WORD,
    "glove": BRIEFLY,
    "cslm": {"hidden": 2, "samples": 2, **BRIEFLY},
    "deps": BRIEFLY,
    "svd": {},
    "fasttext": {"buckets": 64, "subsample": 0, "epochs": 100},
    "structured": EVERY_WORD,
    "joint": {"subsample": 0, "epochs": 10},
    "distilled": BRIEFLY,
}
COMBINATIONS = ["concat", "pca", "autoencoder", "average", "gcca", "blend"]
TAGGER = {"units": 4, "epochs": 2, "lr": 0.05, "batch_size": 32}


def splits(pattern):
    return {split: pattern.format(split) for split in ("train", "dev", "test")}


WORD_TASKS = {
    "similarity": {"path": "pairs.txt"},
    "analogy": {"path": "questions.txt"},
    "ws353": {},
    "simlex": {},
}
TAGGING_TASKS = {
    "pos": splits("pos-{}.txt"),
    "chunk": splits("chunk-{}.txt"),
    "ner": splits("ner-{}.txt"),
    "mention": splits("chunk-{}.txt") | {"test": "chunk-dev.txt", "dev": "chunk-test.txt"},
}
TEXT_TASKS = {
    "classify": splits("labelled-{}.csv"),
    "sts": {"path": "sts-test.csv", "dev": "sts-dev.csv"},
    "retrieval": {"path": "search"},
}
TASKS = WORD_TASKS | TAGGING_TASKS | TEXT_TASKS

CORRECTED = {
    "thorough": ["embedding", "trial"],  # which starts from glove's lower rate
    "static": ["embedding"],  # a static model keeps its normalising and its full length
    "words.vec on classify": ["score"],  # the SVM has another solver
    "tfidf on classify": ["score"],  # the baselines use the corpus's tokeniser
    # A search's score now comes with its run.trec, and is that of the index as it is saved.
    **{
        f"{name} on retrieval": ["score"]
        for name in ("bm25", "words.vec", "joint", "fasttext", "pca", "static")
    },
}
"""The requests that CHANGELOG.md lists as changed since that release, and the entries that each builds."""


def workbench(store, **settings):
    """A Workbench on the inputs, which must be the working directory. It sets what CHANGELOG.md says to."""
    shared = {"dim": 4, "min_count": 1, "threads": 1, "whiten": 0.15, "teacher": "static", "tagger": TAGGER}
    shared["models"] = {"glove": {"lr": 0.8}} if settings.get("effort") != "thorough" else {}
    return Workbench("corpus.conllu", store=store, data="sample", **shared | settings)


def train_cslm(store):
    return workbench(store).train("cslm", epochs=6, hidden=2, samples=2, batch_size=64)


def ask(store):
    """Yields the name of each request, and the Embedding or Result that answers it."""
    bench = workbench(store)
    made = {}
    for name, settings in MODELS.items():
        made[name] = (workbench(store, whiten=0) if name == "distilled" else bench).train(name, **settings)
        yield name, made[name]
    for name in "words.vec", "static":
        made[name] = bench.load(name)
        yield name, made[name]
    sources = [made["joint"], made["words.vec"]]
    for name in COMBINATIONS:
        made[name] = bench.combine(sources, name, vocabulary="union")
        yield name, made[name]
    sources = [made["joint"], bench.load("../words.vec")]  # which has words of the benchmark
    yield "auto", bench.combine(sources, "auto", vocabulary="union", tasks=["ws353"], trials=1)

    for task, settings in TASKS.items():
        yield f"words.vec on {task}", bench.evaluate(made["words.vec"], task, **settings)
    for name in "joint", "fasttext", "pca", "static":
        for task in "similarity", "ner", "retrieval":
            yield f"{name} on {task}", bench.evaluate(made[name], task, **TASKS[task])
    for baseline, task in ("tfidf", "classify"), ("bm25", "retrieval"), ("teacher", "sts"):
        yield f"{baseline} on {task}", bench.evaluate(baseline, task, **TASKS[task])

    thorough = workbench(store, effort="thorough", thorough={"seconds": 1e-6}, auto={"tasks": ["pos"]})
    yield "thorough", thorough.train("glove")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(INPUTS)
    return Store(shutil.copytree(STORES / "second-release", tmp_path / "store"))


def finished_entries(store, kind):
    items = [item for item in inventory(store) if item.kind == kind and item.name != "unfinished"]
    return [store.open(item.paths[0]) for item in items]


def test_it_has_an_entry_of_every_kind_and_none_is_damaged(store):
    kinds = Counter(item.kind for item in inventory(store))
    assert kinds == {"corpus": 1, "embedding": 23, "ngrams": 2, "teacher": 2, "trial": 1, "score": 26}
    assert all(entry for kind in kinds for entry in finished_entries(store, kind))


def test_its_corpus_opens(store):
    (entry,) = finished_entries(store, "corpus")
    corpus = Corpus.open(entry.folder)
    tokens = np.concatenate(list(corpus.tokens.chunks()))
    lines = (INPUTS / "corpus.conllu").read_text("utf-8").splitlines()
    words = [line.split("\t")[1].lower() for line in lines if line]
    assert [corpus.words[token] for token in tokens if token >= 0] == words
    assert len(corpus.arcs.heads) == len(tokens)


def test_its_embeddings_open_with_their_maps_and_their_ngrams(store):
    embeddings = [open_embedding(entry) for entry in finished_entries(store, "embedding")]
    by_name = {embedding.provenance["name"]: embedding for embedding in embeddings}
    assert by_name.keys() == {*MODELS, *COMBINATIONS, "auto", "words.vec", "../words.vec", "static"}
    for embedding in embeddings:
        assert embedding.vectors.shape == (embedding.provenance["words"], embedding.provenance["dim"])
    assert all(by_name[name].map for name in [*COMBINATIONS, "auto"])
    for name in "joint", "fasttext", "pca", "static":
        assert "sailors" not in by_name[name] and by_name[name].vector("sailors").any(), name
    for entry in finished_entries(store, "ngrams"):
        assert open_unseen(entry).vectors(["sailors"]).any()


def test_the_outcomes_of_its_scores_give_those_scores(store):
    for entry in finished_entries(store, "score"):
        expected = entry.metadata["score"]["score"]
        if expected is None:
            continue
        outcomes = Outcomes.from_plain(read_json(entry.folder / "outcomes.json"))
        each_once = np.ones((1, outcomes.units(outcomes.covered)))
        assert outcomes.scorer(outcomes.covered)(each_once)[0] == pytest.approx(expected)


@pytest.mark.slow
def test_only_what_was_corrected_is_built_again(store):
    stored_scores = {
        entry.key: entry.metadata["score"]["score"] for entry in finished_entries(store, "score")
    }
    known = set(store.root.glob("*/*/manifest.json"))
    built = {}
    for name, answer in ask(store.root):
        if new := set(store.root.glob("*/*/manifest.json")) - known:
            built[name] = sorted(path.parents[1].name for path in new)
            known |= new
        elif isinstance(answer, Result):
            assert answer.score == stored_scores[answer.key], name
    assert built == CORRECTED


@pytest.mark.slow
def test_a_stored_tagger_is_saved_without_training_and_gives_its_stored_tags(store, tmp_path):
    before = inventory(store)
    bench = workbench(
        store.root, tagger=TAGGER | {"model": "window", "save": tmp_path / "tagger.safetensors"}
    )
    result = bench.evaluate(bench.load("words.vec"), "ner", **TASKS["ner"])
    assert inventory(store) == before

    predictions = (store.root / "score" / result.key / "predictions.conll").read_text("utf-8")
    sentences = [[line.split() for line in block.splitlines()] for block in predictions.strip().split("\n\n")]
    tagger = Tagger.load(tmp_path / "tagger.safetensors")
    found = tagger.tag([[word for word, _, _ in rows] for rows in sentences])
    assert list(map(list, found)) == [[predicted for _, _, predicted in rows] for rows in sentences]


@pytest.mark.slow
def test_its_checkpoint_carries_on(store, capsys):
    embedding = train_cslm(store.root)
    assert "cslm: carrying on from 43%" in capsys.readouterr().err
    assert embedding.provenance["earlier_seconds"] > 0 and not list(store.root.glob("*/*.checkpoint"))
