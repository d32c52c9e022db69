"""TF-IDF and BM25 in any script, what a search leaves out, and the classifier behind them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.svm import LinearSVC

from embedlab import Embedding, EmbedlabError, Workbench
from embedlab.datasets.texts import ITSELF, Query, Texts, judged
from embedlab.formats.texts.collections import read_judgements
from embedlab.system.runtime import Runtime
from embedlab.tasks.text import svm
from embedlab.tasks.text.retrieval import Retrieval
from tests.conftest import CASES, documents


@pytest.mark.parametrize(
    ("name", "score"), [("hindi-search", 100), ("query-in-corpus", 100), ("ids-in-common", 68.03)]
)
def test_the_cases(elsewhere, name, score):
    result = Workbench(hold_out=False).evaluate(
        "bm25", "retrieval", path=CASES / "texts" / name, stemmer=None
    )
    assert round(result.score, 2) == score


@pytest.mark.parametrize("baseline", ["bm25", "tfidf"])
@pytest.mark.parametrize(
    ("query", "wrong", "right"),
    [
        ("दिल", "दाल", "मेरा दिल है।"),
        ("கல்", "கால்", "ஒரு கல் உள்ளது"),
        ("كَتَبَ", "كُتُب", "هو كَتَبَ ذلك"),
        ("北京", "上海很大。", "我住在北京。"),
        ("แมว", "ฉันชอบสุนัข", "ฉันชอบแมวมาก"),
        ("ÉCOLE", "l'usine", "près de l\u2019e\u0301cole"),
    ],
)
def test_words_are_found_whole_in_any_script(baseline, query, wrong, right):
    items = Texts([], [], [Query(query, [(1, 1)])], documents([wrong, right]))
    assert Retrieval(items).evaluate(baseline, Runtime(1)).score == 100


def test_a_query_does_not_find_itself_with_vectors_either_unless_it_is_judged_to():
    texts = {"q": "Title sea and sky", "d": "sea", "e": "farm"}
    (query,) = judged(texts, {"q": "Sea and sky"}, {"q": {"d": 1}}, "qrels")
    assert query.grades == [(1, 1), (0, ITSELF)]
    vectors, items = (
        Embedding(["sea", "sky", "farm"], np.eye(3)),
        Texts([], [], [query], documents(texts.values())),
    )
    found = Retrieval(items, lexical=True).evaluate(vectors, Runtime(1))
    assert found.score == found.details["recall@10"] == 100
    assert judged(texts, {"q": "sea and sky"}, {"q": {"q": 1}}, "qrels")[0].grades == [(0, 1)]


@given(st.permutations(range(3)), st.integers(0, 2))
def test_judgements_go_by_two_known_names_in_any_order(source, order, unknown):
    names = ["query_id", "doc_id", "relevance"]
    names[unknown] = "x"
    content = "\n".join(",".join(row[at] for at in order) for row in (names, "562", "781"))
    assert read_judgements(source(content)) == {"5": {"6": 2}, "7": {"8": 1}}


RANKS = "".join(f"q{query},d{query}{rank},{rank}\n" for query in range(3) for rank in (1, 2, 3))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("qid,pid,rank\nq,d,1\n", "a rank is not a grade"),
        ("query,doc,doc_position\nq,d,1\n", "a rank is not a grade"),
        (RANKS, "a rank is not a grade"),
        (RANKS.replace(",1\n", ",0\n").replace(",2\n", ",1\n").replace(",3\n", ",2\n"), "not a grade"),
        ("a,b,c\n" + RANKS, "a rank is not a grade"),
        ("doc_id,a,b\n1,2,1\n", "call these query_id, doc_id and relevance"),
    ],
)
def test_judgements_that_would_be_misread_are_refused(source, content, message):
    with pytest.raises(EmbedlabError, match=message):
        read_judgements(source(content))


def test_grades_that_look_like_ranks_count_under_their_name(source):
    assert read_judgements(source("qid,pid,relevance\n" + RANKS))["q1"] == {"d11": 1, "d12": 2, "d13": 3}
    assert read_judgements(source("qid,pid,rank,grade\nq,d,1,3\n")) == {"q": {"d": 3}}


@pytest.mark.parametrize(("count", "cost"), [(2, 1), (5, 0.1), (40, 3)])
def test_the_svm_has_the_weights_of_liblinear(monkeypatch, count, cost):
    monkeypatch.setattr(svm, "_TOLERANCE", 1e-4)
    monkeypatch.setattr(svm, "_CLASSES_AT_A_TIME", 16)
    random, classes = np.random.default_rng(0), np.arange(600) % count
    rows = (random.normal(size=(count, 30))[classes] + random.normal(size=(600, 30))) / 8
    rows = sparse.csr_array((rows * (random.random(rows.shape) < 0.5)).astype(np.float32))
    weighs = random.uniform(0.5, 2, count)
    theirs = LinearSVC(C=cost, tol=1e-6, max_iter=10**5).fit(rows, classes, weighs[classes])
    weights, intercepts = svm.fit(rows, classes, cost * weighs[classes])
    np.testing.assert_allclose(weights.T[-len(theirs.coef_) :], theirs.coef_, atol=5e-3)
    np.testing.assert_allclose(intercepts[-len(theirs.coef_) :], theirs.intercept_, atol=5e-3)
