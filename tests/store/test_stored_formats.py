"""Stores that released versions wrote. Never write them anew: add one for a new format."""

import json
import shutil

import numpy as np
import pytest
import safetensors.numpy

from embedlab import EmbedlabError, Result, Workbench
from embedlab.corpus.tokens import Corpus
from embedlab.store.entries import Store
from embedlab.store.inventory import choose, inventory
from embedlab.store.vectors import open_embedding
from tests.conftest import ROOT

STORES = ROOT / "tests/stores"


@pytest.fixture(params=["sizes-only", "checksums"])
def store(request, tmp_path):
    return Store(shutil.copytree(STORES / request.param, tmp_path / "store"))


def bench(store):
    return Workbench(
        STORES / "text.conllu", store=store.root, dim=2, min_count=1, threads=1, effort="classic"
    )


def test_every_entry_opens_whole(store):
    items = [item for item in inventory(store) if item.name != "unfinished"]
    corpus, *embeddings, score = (store.open(item.paths[0]) for item in items)
    opened = Corpus.open(corpus.folder)
    tokens = np.concatenate(list(opened.tokens.chunks()))
    assert [opened.words[token] for token in tokens[:4]] == ["sailors", "steer", "by", "stars"]
    assert len(opened.arcs.heads) == len(tokens) and "prep_by" in opened.arcs.names

    result, exported = (
        Result.read(store.root / "result.json"),
        bench(store).load(store.root / "export.safetensors"),
    )
    (combined,) = (open_embedding(entry) for entry in embeddings if entry.metadata["name"] == "pca")
    assert len(embeddings) == 3 and combined.words == exported.words == opened.words
    np.testing.assert_array_equal(combined.vectors, exported.vectors)
    assert (score.key, score.metadata["score"]["score"]) == (result.key, result.score) and result.coverage > 0


@pytest.mark.slow
def test_the_same_request_is_served_from_it(store):
    before, own = len(inventory(store)), bench(store)
    combined = own.combine([own.train("glove"), own.train("random")], "pca")
    assert len(inventory(store)) == before and combined.dim == 2


def test_an_empty_name_removes_nothing_and_an_empty_class_is_no_fault(store):
    with pytest.raises(EmbedlabError, match="nothing was removed"):
        choose(inventory(store), [""])
    assert choose(inventory(store), ["damaged"]) == []


def test_a_stored_checkpoint_carries_on(tmp_path, capsys):
    store = Store(shutil.copytree(STORES / "checksums", tmp_path / "store"))
    embedding = bench(store).train("cslm", epochs=4, hidden=2, samples=2)
    assert "cslm: carrying on from" in capsys.readouterr().err and embedding.provenance["earlier_seconds"] > 0


def test_newer_results_and_exports_are_refused(store):
    (store.root / "result.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(EmbedlabError, match="newer embedlab"):
        Result.read(store.root / "result.json")
    safetensors.numpy.save_file({"other": np.zeros(1)}, store.root / "new.safetensors", {"format": "3"})
    with pytest.raises(EmbedlabError, match="newer embedlab"):
        bench(store).load(store.root / "new.safetensors")
