"""The store keys of every built-in model, combination and task, as the first release made them.

`stores/keys.json` and `stores/every-part` were written by that release, through `ask`, which then had
no `effort` to give. Neither may change.
"""

import json
import shutil
from unittest import mock

import pytest

from embedlab import Workbench
from embedlab.store.entries import Store, fingerprint
from tests.conftest import CASES, ROOT

STORES = ROOT / "tests/stores"
MODELS = ["random", "cbow", "skipgram", "glove", "cslm", "deps", "svd", "fasttext"]
SMALL = {"cslm": {"hidden": 2, "samples": 2}, "fasttext": {"buckets": 8}, "cbow": {"subsample": 0}}
SMALL["skipgram"] = SMALL["cbow"]
TAGS = {
    "pos": "../cases/tagged/ranges-and-empty-nodes.conllu",
    "chunk": "../cases/tagged/iob2.txt",
    "ner": "../cases/tagged/iob2.txt",
}
TAGS["mention"] = "../cases/tagged/nested.gold_conll"


class Asked(Exception):
    pass


def ask(store):
    """Requests whose keys are the same on any machine, and whose entries are small."""
    bench = Workbench(STORES / "text.conllu", store=store, dim=2, min_count=1, threads=1, effort="classic")
    trained = [bench.train(name, **SMALL.get(name, {})) for name in MODELS]
    files = [bench.load(STORES / "words.vec"), bench.load(STORES / "checksums/export.safetensors")]
    for name in "concat", "pca", "autoencoder", "average", "gcca", "blend":
        bench.combine(files, name, vocabulary="union")
    bench.combine(files, "pca", vocabulary="union", centre=True, weights=[1, 0.5], standardise=False)
    bench.combine(trained[3::4], "pca")
    bench.combine(files, "auto", vocabulary="union", tasks=["ws353"], trials=1)
    bench.evaluate(files[0], "similarity", path=CASES / "pairs/tabs.txt")
    bench.evaluate(files[0], "analogy", path=STORES / "questions.txt")
    return [bench.evaluate(files[0], name).score for name in ("ws353", "simlex")]


def first_keys(store):
    """Of requests that would take long to build, or much room: each stops at the entry that it lacks."""
    keys, get = {}, Store.get

    def stopping(self, kind, recipe, build):
        if kind == "corpus" or "sha256" in recipe:
            return get(self, kind, recipe, build)
        raise Asked(fingerprint(recipe))

    def note(name, request, *arguments, **settings):
        with mock.patch.object(Store, "get", stopping), pytest.raises(Asked) as asked:
            request(*arguments, **settings)
        keys[name] = str(asked.value)

    for data in "sample", "open", "paper":
        bench = Workbench(
            STORES / "text.conllu" if data != "sample" else None,
            data=data,
            store=store,
            min_count=3,
            effort="classic",
        )
        for name in MODELS:
            note(f"{data} {name}", bench.train, name)
        file = bench.load(STORES / "words.vec")
        for name, path in TAGS.items():
            note(
                f"{data} {name}",
                bench.evaluate,
                file,
                name,
                **dict.fromkeys(["train", "dev", "test"], STORES / path),
            )
    bench = Workbench(
        data="sample", store=store, hold_out=True, analogy={"method": "mul"}, tagger={"case": True}
    )
    files = [bench.load(STORES / "words.vec")] * 2
    for name in "pos", "chunk", "ner", "mention", "analogy", "ws353":
        note(f"named {name}", bench.evaluate, files[0], name)
    note("tuned autoencoder", bench.combine, files, "autoencoder", tune=True)
    note("auto", bench.combine, files, "auto")
    return keys


@pytest.mark.slow
def test_the_released_store_is_served_with_nothing_built_again(tmp_path):
    store = shutil.copytree(STORES / "every-part", tmp_path / "store")
    with mock.patch.object(Store, "_write", side_effect=AssertionError("an entry was built")):
        assert ask(store) == json.loads((STORES / "keys.json").read_text())["scores"]


@pytest.mark.slow
def test_the_keys_of_the_presets_are_those_of_the_release(tmp_path):
    assert first_keys(tmp_path) == json.loads((STORES / "keys.json").read_text())["keys"]


def test_joint_is_the_same_on_a_released_corpus_which_lacks_the_spellings(tmp_path):
    released = shutil.copytree(STORES / "every-part", tmp_path / "store")
    old, new = (
        Workbench(STORES / "text.conllu", store=store, dim=2, min_count=1, threads=1)
        .train("joint")
        .provenance
        for store in (released, tmp_path / "new")
    )
    assert old["digest"] == new["digest"] and old["corpus"]["has_spellings"]
