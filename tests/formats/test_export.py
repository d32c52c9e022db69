"""Exported vectors, in the tools that are to load them."""

import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from gensim.models import KeyedVectors

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.inference.subwords import Subwords

EMBEDDING = Embedding(["café", "nan", "#"], np.random.default_rng(0).normal(size=(3, 5)))


@pytest.mark.parametrize("suffix", [".vec", ".txt", ".bin", ".vec.gz", ".bin.bz2", ".txt.xz"])
def test_gensim_loads_an_export_exactly(tmp_path, suffix):
    EMBEDDING.save(tmp_path / f"new/out{suffix}")
    loaded = KeyedVectors.load_word2vec_format(tmp_path / f"new/out{suffix}", binary=".bin" in suffix)
    assert loaded.index_to_key == EMBEDDING.words
    np.testing.assert_array_equal(loaded.vectors, EMBEDDING.vectors)


@pytest.mark.slow
def test_spacys_init_vectors_loads_an_export_exactly(tmp_path):
    import spacy

    EMBEDDING.save(tmp_path / "out.vec")
    command = [sys.executable, "-m", "spacy", "init", "vectors", "en", "out.vec", "pipeline"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    vocabulary = spacy.load(tmp_path / "pipeline").vocab
    np.testing.assert_array_equal(
        [vocabulary.get_vector(word) for word in EMBEDDING.words], EMBEDDING.vectors
    )


def test_only_safetensors_holds_a_word_with_a_space(tmp_path):
    embedding = Embedding(["10 000", "é", "10_000"], np.eye(3))
    with pytest.raises(EmbedlabError, match=r"cannot hold the word '10 000'.*underscores=true"):
        embedding.save(tmp_path / "out.vec")
    assert not list(tmp_path.iterdir())
    embedding.save(tmp_path / "out.safetensors")
    tensors = safetensors.numpy.load_file(tmp_path / "out.safetensors")
    assert json.loads(tensors["words"].tobytes()) == embedding.words
    np.testing.assert_array_equal(tensors["vectors"], np.eye(3))
    embedding.save(tmp_path / "out.vec", underscores=True)
    assert (tmp_path / "out.vec").read_text() == "2 3\n10_000 1 0 0\né 0 1 0\n"


def test_an_export_of_a_combination_scores_unseen_words_as_the_original_did(tmp_path):
    ngrams = Subwords(np.random.default_rng(1).normal(size=(40, 5)).astype(np.float32), 3, 4, True)
    pairs = tmp_path / "pairs.txt"
    pairs.write_text("".join(f"{EMBEDDING.words[0]}\tright{at}\t{at}\n" for at in range(30)))
    bench = Workbench(store=tmp_path / "store", dim=2, unknown="subwords")
    original = bench.combine([Embedding(EMBEDDING.words, EMBEDDING.vectors, {}, ngrams)] * 2, "pca")
    original.save(tmp_path / "out.safetensors")
    first, second = (
        bench.evaluate(embedding, "similarity", path=pairs)
        for embedding in (original, bench.load(tmp_path / "out.safetensors"))
    )
    assert first.coverage == second.coverage == 0 and first.score == second.score is not None
