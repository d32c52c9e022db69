"""The contrastive model: its queries, its start, its loss, and what it learns from whole documents."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from embedlab import Workbench
from embedlab.corpus import build
from embedlab.corpus.passages import join_texts
from embedlab.corpus.tokens import Corpus
from embedlab.matrices import unit_rows
from embedlab.models import contrastive, document_sample
from embedlab.models.contrastive import Contrastive, query_and_rest
from embedlab.models.document_sample import DocumentSample
from embedlab.system.runtime import Runtime
from tests.conftest import TOPICS
from tests.models.test_models import make, share_with_a_neighbour_on_topic


def corpus(texts, folder):
    build.build(join_texts(texts), folder, name="texts", min_count=1, lowercase=True, budget=1 << 26)
    return Corpus.open(folder)


def one_word_a_line(count):
    """Only the document tells which words belong together."""
    random = np.random.default_rng(0)
    return ["\n".join(random.choice(TOPICS[number % 4], 6)) for number in range(count)]


@given(st.lists(st.integers(0, 80), min_size=1, max_size=8), st.integers(0, 999))
def test_a_query_is_a_run_of_its_documents_words_and_is_cut_out_whole_or_not_at_all(monkeypatch, sizes, seed):
    monkeypatch.setattr(contrastive, "_DROPOUT", 0)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    masks = query_and_rest(owners, len(sizes), np.random.default_rng(seed))
    for size, (query, rest) in zip(sizes, np.split(masks, np.cumsum(sizes), axis=1), strict=False):
        half = (size + 1) // 2
        assert min(8, half) <= query.sum() <= min(28, half) and (np.diff(np.flatnonzero(query)) == 1).all()
        assert rest.all() or (rest == ~query).all()


def test_idf_and_lsa_are_those_of_the_documents(tmp_path):
    sample = DocumentSample(corpus(["a a b", "a c", "a b"], tmp_path))
    idf = np.log(4 / np.array([3.5, 2.5, 1.5]))
    np.testing.assert_allclose(sample.idf(), idf, rtol=1e-6)
    axes = np.linalg.svd(unit_rows(np.log1p([[2, 1, 0], [1, 0, 1], [1, 1, 0]]) * idf))[2]
    np.testing.assert_allclose(
        abs(sample.lsa(sample.idf(), 4, 1)), np.pad(abs(axes.T), ((0, 0), (0, 1))), atol=1e-4
    )


def test_of_many_documents_an_even_sample_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(document_sample, "_MOST", 10)
    text = corpus([f"w{number:02}" for number in range(100)], tmp_path)
    sample = DocumentSample(text)
    assert [text.words[at] for at in sample.words(np.arange(len(sample)))[1]] == [f"w{n}0" for n in range(10)]


def test_the_loss_is_infonce_on_the_vectors_that_it_gives(tmp_path):
    model = make(Contrastive, corpus(one_word_a_line(12), tmp_path))
    model.prepare(Runtime())
    torch.nn.init.normal_(model.table, generator=torch.Generator().manual_seed(0))
    chosen, vectors = np.arange(12), model.vectors().numpy()
    owners, ids = model.documents.words(chosen)
    queries, documents = (
        unit_rows(np.array([vectors[ids[mask & (owners == at)]].sum(axis=0) for at in chosen]))
        for mask in query_and_rest(owners, 12, np.random.default_rng(3))
    )
    expected = -np.diag(log_softmax(queries @ documents.T / 0.15, axis=1)).mean()
    batch = model._batch(chosen, np.random.default_rng(3))
    assert model.loss(*batch).item() == pytest.approx(expected, rel=1e-4) and model.size_of(batch) == 12


@pytest.mark.slow
def test_words_of_one_document_come_together_and_an_unseen_word_joins_them(tmp_path):
    model = make(Contrastive, corpus(one_word_a_line(200), tmp_path), epochs=30, temperature=0.5, lr=0.02)
    found = model.learn("it", Runtime(1))
    assert share_with_a_neighbour_on_topic(found) == 1
    assert found.nearest(found.vector("farmers"), 1)[0][0] in TOPICS[1] and not found.vector("zzqx").any()


@pytest.mark.slow
@pytest.mark.parametrize("sentences", [[["one"]], [["a", "b", "c"]], [["a"], ["b"], ["a", "b"]]])
def test_a_corpus_smaller_than_the_dimension_gives_every_word_a_vector(tmp_path, sentences):
    found = Workbench(sentences, store=tmp_path, dim=8, threads=1).train("contrastive", epochs=2)
    assert set(found.words) == set().union(*sentences) and found.dim == 8
    assert "whiten" not in found.provenance["settings"]


def test_on_little_text_the_words_of_a_single_document_start_apart(tmp_path):
    model = make(Contrastive, corpus(["one two three", "four five", "six seven"], tmp_path), dim=200)
    model.prepare(Runtime())
    one, two, four = unit_rows(
        model.vectors().numpy()[list(map(model.corpus.words.index, ["one", "two", "four"]))]
    )
    assert 0.75 > one @ two > one @ four + 0.25
