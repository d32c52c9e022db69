"""inference/ is the plain path. The kernels, PyTorch and gensim are each held to it."""

import ast
import string
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pytest
import torch
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st

from embedlab import Embedding, EmbedlabError, inference
from embedlab.datasets import sample
from embedlab.inference.pooling import Pooling
from embedlab.inference.subwords import Subwords
from embedlab.inference.tagging.features import feature_ids
from embedlab.inference.tagging.lookup import Lookup
from embedlab.inference.tagging.networks import network_of, record_of
from embedlab.inference.tagging.window import WindowLayout, WindowNetwork
from embedlab.inference.unseen import CombinedUnseen, FittedMap
from embedlab.models.ngram_fitting import fitted_ngrams
from embedlab.tasks.tagging.features import vocabularies
from embedlab.tasks.tagging.module import weights_of
from embedlab.tasks.tagging.window import Window
from tests.conftest import ROOT

RANDOM = np.random.default_rng(0)
WORDS = "the . , do n't don't café Sea sea U.S. e-mail 3.5 Maße ß 's police said".split()
VECTORS = RANDOM.normal(size=(len(WORDS), 11)).astype(np.float32)
NGRAMS = fitted_ngrams(WORDS, VECTORS)
SUBWORDS = Subwords(RANDOM.normal(size=(30, 11)).astype(np.float32), 2, 4, lowercase=True)
BOTH = FittedMap([[], []], [VECTORS[:1]] * 2, [("project", RANDOM.normal(size=(22, 11)).astype(np.float32))])
UNSEEN = {
    "none": None,
    "ngrams": NGRAMS,
    "subwords": SUBWORDS,
    "both": CombinedUnseen(BOTH, [NGRAMS, SUBWORDS]),
}
ODD = [
    *WORDS,
    *string.punctuation,
    *"aAI1é中。\u0301\u00ad\u200b\u00a0\0\ufeff\ud800😀İ\u2019 \t\r\n",
    "x" * 120,
]


def assert_pooled_alike(unseen, pooling, texts):
    plain, fast = (kind(WORDS, VECTORS, {}, unseen) for kind in (inference.Embedding, Embedding))
    wanted, found = plain.pooled(texts, pooling), fast.pooled(texts, pooling)
    np.testing.assert_allclose(found.vectors, wanted.vectors, atol=1e-4)
    assert found.coverage == pytest.approx(wanted.coverage)


@pytest.mark.parametrize("unseen", UNSEEN)
@given(
    texts=st.lists(st.lists(st.sampled_from(ODD), max_size=12).map("".join), max_size=10),
    pooling=st.builds(Pooling, st.sampled_from(["mean", "sif"]), st.booleans()),
)
def test_the_kernels_pool_odd_texts_as_the_plain_path_does(unseen, texts, pooling):
    assert_pooled_alike(UNSEEN[unseen], pooling, texts)


def test_and_real_prose_in_several_blocks(monkeypatch):
    monkeypatch.setattr("embedlab.inference.embedding._TEXTS_AT_A_TIME", 7)
    assert_pooled_alike(NGRAMS, Pooling("sif"), sample.paragraphs("news")[:40])


def test_the_plain_path_names_what_is_no_text():
    with pytest.raises(EmbedlabError, match="Text 2 is no string, but None"):
        inference.Embedding(WORDS, VECTORS).encode(["sea", None])


@given(st.text(max_size=12), st.integers(1, 4), st.integers(1, 6))
def test_the_buckets_of_a_word_are_gensims(word, shortest, longest):
    buckets = replace(SUBWORDS, table=np.zeros((2_000_003, 0)), shortest=shortest, longest=longest).buckets(
        word
    )
    assert buckets == list(ft_ngram_hashes(word, shortest, longest, 2_000_003))


@pytest.mark.parametrize("features", [False, True])
def test_the_network_in_numpy_gives_the_logits_of_the_one_in_pytorch(features):
    sentences = [WORDS[:5], ["Police"], ["zzz", *WORDS[3:9]]]
    learnt = vocabularies(WORDS[:7] * 2, ["word", "case", "suffix2"] if features else [])
    network = Window(WindowLayout(11, ["A", "B", "C"], learnt, units=4))
    for weights in network.learnt.values():
        torch.nn.init.normal_(weights, generator=torch.Generator().manual_seed(0))
    lookup = Lookup(Embedding(WORDS, VECTORS), sentences)
    inputs = lookup.windows(sentences), lookup.table, feature_ids(lookup.words, learnt)
    copy = WindowNetwork(network.layout, weights_of(network))
    (found,) = network_of(record_of(copy), copy.weights, "a file").logits(sentences, lookup)
    np.testing.assert_allclose(found, network(*map(torch.from_numpy, inputs)).detach(), atol=1e-5)


def test_it_imports_only_itself_by_relative_names_and_what_its_wheel_declares():
    light, full = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]
        for folder in ("packaging/inference", "")
    )
    imported = set()
    for path in (folder := ROOT / "src/embedlab/inference").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level <= len(path.relative_to(folder).parts)
                imported |= set() if node.level else {node.module}
    libraries = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    assert libraries == {"numpy", "regex", "Stemmer", "model2vec", "tokenizers"}  # the last two are extra
    assert light["version"] == full["version"] and set(light["dependencies"]) <= set(full["dependencies"])
