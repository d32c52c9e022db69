"""What 0.3.0 was the first to store, and the predictors that it saved, open and give what they gave.

That release wrote `stores/third-release` through `ask`, and `stores/third-release-files` through `save` and
`answers`, from the files in `stores/second-release-inputs`. Never write them anew, nor change a request.
"""

import json
import shutil

import numpy as np
import pytest

from embedlab import Workbench
from embedlab.inference import Classifier, Index, Tagger
from embedlab.store.entries import Store
from embedlab.store.inventory import inventory
from tests.store.test_second_release import INPUTS, STORES, TASKS

FILES = STORES / "third-release-files"
TEXTS = [
    "Anna Berg visits the old harbour in New York.",
    "Chloé doesn't paint the CAFÉ in Zürich, but Boris's tractors do!",
    "goats and barns",
    "東京 🙂 zzzz",
    "",
]
PREDICTORS = {
    "tagger-ner": ("joint", "ner", {}),
    "tagger-pos": ("joint", "pos", {}),
    "classifier-tfidf": ("tfidf", "classify", {}),
    "classifier-vectors": ("joint", "classify", {}),
    "classifier-lexical": ("hybrid", "classify", {"lexical": True}),
    "index-bm25": ("bm25", "retrieval", {}),
    "index-vectors": ("contrastive", "retrieval", {}),
    "index-lexical": ("hybrid", "retrieval", {"lexical": True}),
}


def workbench(store, corpus="corpus.conllu", **settings):
    """A Workbench on the inputs, which must be the working directory."""
    tagger = {"model": "bilstm", "units": 4, "epochs": 8, "lr": 0.05, "batch_size": 32}
    return Workbench(corpus, store=store, dim=4, min_count=1, threads=1, tagger=tagger, **settings)


def embeddings(store):
    bench = workbench(store)
    made = {
        "joint": bench.train("joint", subsample=0, epochs=10),
        "contrastive": workbench(store, "search/corpus.jsonl").train("contrastive"),
    }
    return made | {"hybrid": bench.combine(list(made.values()), "concat")}


def ask(store):
    """Yields the Result of each request."""
    made = embeddings(store)
    yield workbench(store).evaluate("crf", "ner", **TASKS["ner"])
    for subject, task, settings in PREDICTORS.values():
        yield workbench(store, **settings).evaluate(made.get(subject, subject), task, **TASKS[task])


def save(store, folder):
    made = embeddings(store)
    for name, (subject, task, settings) in PREDICTORS.items():
        kind, path = name.partition("-")[0], folder / f"{name}.safetensors"
        arguments = [made.get(subject, subject), *([task] if kind == "tagger" else [])]
        getattr(workbench(store, **settings), kind)(*arguments, **TASKS[task], save=path)


def answers(path):
    """What the file's predictor says of TEXTS: all that must be equal, and then its numbers."""
    if path.name.startswith("tagger"):
        tagged = Tagger.load(path).tag(TEXTS)
        said = [[tags.words, list(tags), [list(span[:4]) for span in tags.spans]] for tags in tagged]
        return said, [span.confidence for tags in tagged for span in tags.spans]
    if path.name.startswith("classifier"):
        classifier = Classifier.load(path)
        return list(classifier.labels), classifier.predict_proba(TEXTS).tolist()
    index = Index.load(path)
    scores = [{hit.id: hit.score for hit in index.search(text, count=100)} for text in TEXTS]
    return [sorted(own) for own in scores], [own[name] for own in scores for name in sorted(own)]


def assert_as_released(path):
    said, numbers = answers(path)
    expected = json.loads((FILES / "expected.json").read_text("utf-8"))[path.stem]
    assert said == expected["said"]
    np.testing.assert_allclose(numbers, expected["numbers"], atol=1e-4)


@pytest.mark.parametrize("name", PREDICTORS)
def test_a_saved_predictor_gives_the_answers_of_its_release(name):
    assert_as_released(FILES / f"{name}.safetensors")


@pytest.mark.slow
def test_its_store_serves_every_score_and_every_predictor_without_training(tmp_path, monkeypatch):
    monkeypatch.chdir(INPUTS)
    store = Store(shutil.copytree(STORES / "third-release", tmp_path / "store"))
    before = inventory(store)
    assert len({result.key for result in ask(store.root)}) == 1 + len(PREDICTORS)
    save(store.root, tmp_path)
    assert inventory(store) == before
    for name in PREDICTORS:
        assert_as_released(tmp_path / f"{name}.safetensors")
