"""The exports and taggers of each release open in inference/, and give what that release gave."""

import json
import pickle
import sys

import numpy as np
import pytest
import safetensors.numpy

import embedlab
from embedlab.errors import DivergedError, FormatError, NewerFormatError
from embedlab.inference import Embedding, EmbedlabError, Tagger
from tests.conftest import ROOT, put

FILES = ROOT / "tests/stores/second-release-files"
EXPECTED = json.loads((FILES / "expected.json").read_text())


@pytest.mark.parametrize("kind", [Embedding, embedlab.Embedding], ids=["light", "full"])
@pytest.mark.parametrize("name", EXPECTED["exports"])
def test_an_export_gives_the_vectors_of_its_release(kind, name):
    embedding, expected = kind.load(FILES / name), EXPECTED["exports"][name]
    assert isinstance(embedding, kind)
    np.testing.assert_allclose(list(map(embedding.vector, EXPECTED["words"])), expected["vector"], atol=1e-5)
    np.testing.assert_allclose(embedding.encode(EXPECTED["texts"]), expected["encode"], atol=1e-5)


@pytest.mark.parametrize("name", EXPECTED["taggers"])
def test_a_tagger_gives_the_tags_of_its_release(name):
    tagger = Tagger.load(FILES / name)
    found = [
        {"words": tags.words, "tags": list(tags), "spans": [list(span[:4]) for span in tags.spans]}
        for tags in tagger.tag(EXPECTED["sentences"])
    ]
    assert {"labels": tagger.labels, "tag": found} == EXPECTED["taggers"][name]


@pytest.mark.parametrize("store", ["sizes-only", "checksums"])
def test_an_export_of_the_first_release_opens(store):
    path = ROOT / "tests/stores" / store / "export.safetensors"
    embedding, tensors = Embedding.load(path), safetensors.numpy.load_file(path)
    rows = [json.loads(tensors["words"].tobytes()).index(word) for word in ("sailors", "steer")]
    np.testing.assert_allclose(embedding.encode("Sailors steer"), tensors["vectors"][rows].mean(axis=0), 1e-5)


def test_without_model2vec_its_words_are_found_and_a_text_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "model2vec", None)
    embedding = Embedding.load(FILES / "model2vec.safetensors")
    np.testing.assert_array_equal(embedding.vector(embedding.words[0]), embedding.vectors[0])
    with pytest.raises(EmbedlabError, match="with its extra `model2vec`"):
        embedding.encode(["a text"])


def test_a_file_of_another_kind_says_what_is_wrong(tmp_path):
    with safetensors.safe_open(FILES / "tagger-ner.safetensors", "numpy") as file:
        metadata = file.metadata()
    tensors = safetensors.numpy.load_file(FILES / "tagger-ner.safetensors")
    tensors["tagger.joint.bias"] = tensors["tagger.joint.bias"][1:]
    safetensors.numpy.save_file(tensors, tmp_path / "odd.safetensors", metadata)
    for path, message in {
        tmp_path / "missing.safetensors": "does not exist",
        tmp_path: "is not a regular file",
        put(tmp_path / "words.vec", "1 2\nsea 0.5 1\n"): "is not a whole file of tagger.save",
        FILES / "plain.safetensors": "holds vectors, and no tagger",
        tmp_path / "odd.safetensors": "is damaged .*do not fit",
    }.items():
        with pytest.raises(EmbedlabError, match=message):
            Tagger.load(path)
    with pytest.raises(EmbedlabError, match=r"is not a whole, .* `embedlab export embedding=file"):
        Embedding.load(tmp_path / "words.vec")


@pytest.mark.parametrize(
    "error", [NewerFormatError("a"), FormatError("a", 3, "bad"), DivergedError("it", "lr")]
)
def test_an_error_comes_back_whole_from_another_process(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (type(error), str(error))
