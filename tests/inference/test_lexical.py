"""TF-IDF and BM25 in NumPy, against scikit-learn and bm25s."""

import bm25s
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from embedlab.inference.texts import terms as terms_module
from embedlab.inference.texts.postings import Postings
from embedlab.inference.texts.terms import terms
from embedlab.inference.texts.tfidf import character_ngrams
from embedlab.tasks.text import lexical

WORDS = ["wing", "wings", "Sea", "sea", "café", "a", "北", "flying"]
TEXT = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join)
TEXTS = st.lists(TEXT, max_size=8).map(lambda texts: [*texts, "sea wing", "sea café"])
WORD_BY_WORD = {"tokenizer": terms, "token_pattern": None, "lowercase": False, "sublinear_tf": True}


def ngrams(text):
    return [ngram for term in terms(text) for ngram in character_ngrams(term)]


def test_the_character_ngrams_of_a_word():
    assert character_ngrams("sea") == [" s", "se", "ea", "a ", " se", "sea", "ea ", " sea", "sea ", " sea "]


@given(TEXTS, st.lists(TEXT, min_size=1, max_size=5), st.booleans())
def test_a_classifiers_features_are_scikit_learns(monkeypatch, fitted_on, texts, characters):
    monkeypatch.setattr(terms_module, "_TEXTS_AT_A_TIME", 2)
    ours = lexical.for_a_classifier(fitted_on, characters=characters, most=1000)
    parts = [(TfidfVectorizer(ngram_range=(1, 2), **WORD_BY_WORD), ours.words)]
    if characters:
        parts.append((TfidfVectorizer(analyzer=ngrams, min_df=2, sublinear_tf=True), ours.ngrams))
    expected = []
    for theirs, names in parts:
        assert theirs.fit(fitted_on).vocabulary_.keys() == set(names)
        expected.append(theirs.transform(texts).toarray()[:, [theirs.vocabulary_[name] for name in names]])
    found = lexical.matrix(ours, texts).toarray()
    np.testing.assert_allclose(found, np.hstack(expected) / len(parts) ** 0.5, atol=1e-6)


def test_of_too_many_features_the_commonest_are_kept():
    found = lexical.for_a_classifier(["sea sky", "sea farm", "sea sky"], characters=False, most=3)
    assert found.words == ["sea", "sea sky", "sky"]


def test_a_private_term_lends_no_feature_and_nor_do_the_pieces_of_one():
    texts = ["mail jane.doe@example.com now", "card 4929 1837 5562 9041 lost"] * 3
    found = lexical.for_a_classifier(texts, characters=True, most=1000)
    assert set(found.words) == {"mail", "now", "card", "lost"}
    assert set(found.ngrams) == set(ngrams("mail now card lost"))


@given(TEXTS, TEXT)
def test_bm25_is_that_of_bm25s(documents, query):
    theirs = bm25s.BM25()
    theirs.index(list(map(terms, documents)), show_progress=False)
    known = theirs.get_tokens_ids(terms(query))
    expected = theirs.get_scores_from_ids(known) if known else np.zeros(len(documents))
    assert Postings.of(documents, "bm25").scores(query) == pytest.approx(expected, abs=1e-5)


@given(TEXTS, TEXT)
def test_the_cosines_of_tfidf_are_scikit_learns(documents, query):
    theirs = TfidfVectorizer(**WORD_BY_WORD)
    expected = (theirs.fit_transform(documents) @ theirs.transform([query]).T).toarray()[:, 0]
    assert Postings.of(documents, "tfidf").scores(query) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("size", [255, 256, 257])
def test_documents_are_told_apart_at_the_edge_of_a_type(size):
    postings = Postings.of(["sea"] * (size - 1) + ["sea sky"], "bm25")
    assert np.flatnonzero(postings.scores("sky")).tolist() == [size - 1] and postings.scores("sea").all()
