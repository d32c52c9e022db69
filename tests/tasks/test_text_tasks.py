"""Pooling, and the text tasks' metrics against independent tools."""

import string
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from embedlab import Embedding, EmbedlabError
from embedlab.datasets import sample
from embedlab.datasets.texts import Query, Texts
from embedlab.formats.texts.labelled import Labelled, Rated
from embedlab.formats.tokeniser import tokenise
from embedlab.inference.folding import FoldedIndex
from embedlab.inference.ngrams import NGrams, ngrams_of
from embedlab.inference.pooling import Pooling
from embedlab.inference.tokeniser import clean, plain, tokens_of
from embedlab.models.ngram_fitting import averaging_matrix, common_ngrams
from embedlab.native import pooler as text_vectors
from embedlab.native.splitter import Splitter
from embedlab.system.runtime import Runtime
from embedlab.tasks.base import Origin
from embedlab.tasks.text import classify, retrieval
from embedlab.tasks.text.classify import Classify
from embedlab.tasks.text.retrieval import Retrieval
from embedlab.tasks.text.sts import STS
from tests.conftest import documents

ONE = Runtime(1)
WORDS = ["the", ".", "do", "n't", "café", "don't", "sea", "farm", "city", "sky"]
AXES = Embedding(WORDS, np.eye(len(WORDS)))
SEEDS = st.integers(0, 10**6)


def noise(words=30, dim=6, seed=0):
    return Embedding([f"w{n}" for n in range(words)], np.random.default_rng(seed).normal(size=(words, dim)))


def phrases(random, count, words=30, length=4):
    return [" ".join(f"w{n}" for n in random.integers(words, size=length)) for _ in range(count)]


def test_a_text_is_the_mean_of_its_known_words():
    texts = ["The sea.\nThe zzz", "", "zzz", "Don’t cafe\u0301"]  # noqa: RUF001
    vectors, coverage = AXES.pooled(texts, Pooling())
    expected = np.zeros((4, 10))
    expected[0, [0, 1, 6]], expected[3, [2, 3, 4]] = [0.5, 0.25, 0.25], 1 / 3
    np.testing.assert_allclose(vectors, expected, atol=1e-7)
    assert coverage == pytest.approx(7 / 9) and AXES.encode([]).shape == (0, 10)
    np.testing.assert_array_equal(AXES.encode("sea"), AXES["sea"])


def test_sif_weighs_by_rank_and_an_unseen_word_in_full():
    spelt = replace(
        AXES, unseen=NGrams(["zz"], np.ones((1, 10), np.float32), 2, 2, True), pooling=Pooling("sif")
    )
    np.testing.assert_allclose(
        3 * spelt.encode("the sky zzz"), 1 + AXES["the"] * 2 / 102 + AXES["sky"] * 11 / 111, 1e-6
    )


@pytest.mark.parametrize(("reading", "rows"), [("prose", [2, 3, 6, 1]), ("text", [5, 6, 1])])
def test_text_is_tokenised_as_the_corpus_was(reading, rows):
    embedding = replace(AXES, provenance={"corpus": {"reading": reading}})
    np.testing.assert_allclose(embedding.encode("don't sea."), AXES.vectors[rows].mean(axis=0))


@given(st.lists(st.lists(st.sampled_from([*WORDS, " ", " ", "\n", "\t", "(", "Sky", "1,5"])).map("".join)))
def test_pooling_in_blocks_is_that_of_the_corpus_tokens(monkeypatch, texts):
    for name, value in {"_BYTES": 40, "_TEXTS": 5, "_MOST_TOKENS": 12}.items():
        monkeypatch.setattr(text_vectors, name, value)
    for text, found in zip(texts, AXES.encode(texts), strict=True):
        tokens = [words[at].lower() for words, order in tokenise([text]) for at in order]
        known = [AXES[token] for token in tokens if token in AXES]
        np.testing.assert_allclose(found, np.mean(known, axis=0) if known else 0, atol=1e-6)


ODD = [
    *"aAIsSdnß٣é中。\u0301\u00ad\u200b\u00a0\0😀\u0130\u0131\u017f\u212a“\u2019–_",
    *string.punctuation,
    *"19 \n",
]
ODD += "Mr etc re anti cannot Gonna qu n't 's http www U.S. Ph 3.5".split()


@given(st.lists(st.lists(st.sampled_from(ODD), max_size=7).map("".join), min_size=40, max_size=40), st.data())
def test_the_kernel_cuts_as_the_rules_do_and_leaves_whole_what_may_be_a_word(texts, data):
    chunks = " ".join(texts).split()
    kept = data.draw(st.lists(st.sampled_from(chunks or ["a"]), max_size=5))
    splitter, words = Splitter(map(str.upper, kept)), FoldedIndex([word.upper() for word in kept])
    numbers, ends, new, whole = splitter.split([chunk.encode() for chunk in chunks])
    for chunk, own in zip(chunks, np.split(numbers, ends), strict=False):
        if not whole[own[0]]:
            assert plain([new[at] for at in own]) == tokens_of(clean(chunk))
            assert len(own) == 1 or words.row(chunk) < 0
        else:
            assert [new[at][1:] for at in own] == [chunk]


def test_most_of_real_prose_takes_the_kernel_and_all_of_it_is_cut_as_by_the_rules():
    chunks = list(dict.fromkeys(" ".join(sample.paragraphs("news")).split()))
    numbers, ends, new, whole = Splitter().split([chunk.encode() for chunk in chunks])
    cut = {
        chunk: own for chunk, own in zip(chunks, np.split(numbers, ends), strict=False) if not whole[own[0]]
    }
    assert all(plain([new[at] for at in own]) == tokens_of(chunk) for chunk, own in cut.items())
    assert len(cut) > 0.95 * len(chunks)


@given(
    st.lists(st.text("abAB1-<\u0130ß\U0001d400 ", max_size=40), min_size=1),
    st.integers(1, 3),
    st.integers(3, 6),
    st.booleans(),
)
def test_the_kernel_finds_the_n_grams_that_python_does(words, shortest, longest, lowercase):
    ngrams = replace(common_ngrams(words[::2], shortest, longest, 1), lowercase=lowercase)
    means = averaging_matrix(ngrams, words)
    for word, found in zip(words, np.split(means.indices, means.indptr[1:]), strict=False):
        wanted = ngrams_of(word.lower() if lowercase else word, shortest, longest)
        assert [ngrams.names[row] for row in found] == [name for name in wanted if name in ngrams.names]


def test_what_is_no_text_is_named_and_an_interruption_leaves_no_trace(monkeypatch):
    with pytest.raises(EmbedlabError, match="Text 2 is no string, but nan"):
        AXES.encode(["sea", np.nan])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Embedding, "find", lambda *given: 1 / 0)
        AXES.encode(["FARM"])
    np.testing.assert_array_equal(AXES.encode("FARM \ud800"), AXES["farm"])


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abce")), min_size=1))
def test_macro_f1_is_scikit_learns(pairs):
    gold, predicted = zip(*pairs, strict=True)
    found = classify._by_class(gold, predicted)
    assert found["macro_f1"] == pytest.approx(100 * f1_score(gold, predicted, average="macro"))
    most = max([pairs.count(pair) for pair in pairs if pair[0] != pair[1]], default=0)
    assert [pair["texts"] for pair in found["confused"][:1]] == [most] * bool(most)


def labelled(seed=0):
    texts = phrases(random := np.random.default_rng(seed), 400)
    sides = noise().encode(texts)[:, 0] + random.normal(0, 0.3, 400) > 0
    rows = [Labelled(text, str(side)) for text, side in zip(texts, sides, strict=True)]
    return Texts(rows[:200], rows[200:300], rows[300:])


def test_accuracy_is_that_of_a_linear_svm_with_the_chosen_settings():
    items = labelled()
    found = Classify(items, "mean").evaluate(noise(), ONE)
    (x, y), (tested, gold) = (zip(*part, strict=True) for part in (items.train, items.test))
    x, tested = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in map(noise().encode, (x, tested))
    )
    predicted = LinearSVC(C=found.details["C"]).fit(x, y).predict(tested)
    assert found.score == pytest.approx(100 * accuracy_score(gold, predicted), abs=1) and found.score > 70


def test_test_labels_choose_nothing():
    items = labelled()
    flipped = items._replace(test=[row._replace(label=str(row.label == "False")) for row in items.test])
    first, second = (Classify(own, lexical=True).evaluate(noise(), ONE) for own in (items, flipped))
    chosen = "C", "pooling", "lexical_share", "dev_score"
    assert [first.details[key] for key in chosen] == [second.details[key] for key in chosen]
    assert first.score == pytest.approx(100 - second.score)
    assert (
        Classify(Classify.dev_view(items), lexical=True).evaluate(noise(), ONE).score
        == first.details["dev_score"]
    )


@pytest.mark.parametrize("weighting", ["mean", "sif"])
def test_dev_data_finds_the_pooling_that_the_ratings_follow_unless_one_came_along(weighting):
    first, second = phrases(random := np.random.default_rng(0), 120), phrases(random, 120)
    a, b = map(replace(noise(), pooling=Pooling(weighting)).encode, (first, second))
    cosines = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    pairs = list(map(Rated, first, second, (cosines + random.normal(0, 0.05, 120)).round(1).tolist()))
    found = (task := STS(Texts([], pairs[:60], pairs[60:]))).evaluate(noise(), ONE)
    assert found.details["pooling"] == weighting
    assert found.score == pytest.approx(
        100 * spearmanr(cosines[60:], [p.rating for p in pairs[60:]]).statistic
    )
    other = "sif" if weighting == "mean" else "mean"
    assert task.evaluate(replace(noise(), pooling=Pooling(other)), ONE).score < found.score


def collection(random, size, queries):
    judged = (random.choice(size + 1, random.integers(1, 15), replace=False) - 1 for _ in range(queries))
    grades = [[(int(place), int(random.integers(1, 4))) for place in places] for places in judged]
    return Texts(
        [],
        [],
        list(map(Query, phrases(random, queries), grades, map(str, range(queries)))),
        documents(phrases(random, size, length=9)),
    )


@given(SEEDS, st.sampled_from([20, 150]))
def test_ndcg_recall_and_mrr_are_trec_evals(monkeypatch, seed, size):
    monkeypatch.setattr(retrieval, "_SCORES_AT_A_TIME", 3 * size)
    items, embedding = collection(np.random.default_rng(seed), size, 8), noise()
    found = Retrieval(items, pooling="mean").evaluate(embedding, ONE)
    vectors = embedding.encode(document.text for document in items.documents)
    scores = (
        embedding.encode([query.text for query in items.test]) @ vectors.T / np.linalg.norm(vectors, axis=1)
    )
    grades = {str(at): {str(place): n for place, n in query.grades} for at, query in enumerate(items.test)}

    def judged(measure, depth):
        run = {
            str(at): {str(d): float(row[d]) for d in np.argsort(-row)[:depth]}
            for at, row in enumerate(scores)
        }
        each = pytrec_eval.RelevanceEvaluator(grades, {measure}).evaluate(run)
        return [own[measure] for own in each.values()]

    assert found.outcomes.scores == pytest.approx(judged("ndcg_cut_10", 1000))
    for ours, theirs in {
        "recall@10": ("recall_10", 1000),
        "recall@100": ("recall_100", 1000),
        "mrr@10": ("recip_rank", 10),
    }.items():
        assert found.details[ours] == pytest.approx(100 * np.mean(judged(*theirs)))


@pytest.mark.parametrize("subject", ["bm25", "tfidf", AXES])
def test_a_query_that_matches_nothing_finds_nothing(subject):
    queries = [Query("zzz", [(0, 1)]), Query("sky", [(1, 1)]), Query("?!", [(0, 1)])]
    assert Retrieval(Texts([], [], queries, documents(["sea", "sky", ""]))).evaluate(
        subject, ONE
    ).outcomes.scores.tolist() == [0, 1, 0]


def test_bm25_stems_and_together_they_find_what_either_misses():
    synonyms = Embedding(["ocean", "sea", "sky"], [[1, 0], [1, 0.1], [0, 1]])
    items = Texts(
        [], [], [Query("ocean", [(1, 1)]), Query("wing", [(2, 1)])], documents(["sky", "sea", "wings"])
    )

    def found(subject, **settings):
        return Retrieval(items, **settings).evaluate(subject, ONE).outcomes.scores.tolist()

    assert (found("bm25"), found("bm25", stemmer="english"), found(synonyms)) == ([0, 0], [0, 1], [1, 0])
    assert found(synonyms, stemmer="english", lexical=True) == [1, 1]


def test_memory_does_not_grow_with_queries_times_documents(monkeypatch):
    monkeypatch.setattr(retrieval, "_SCORES_AT_A_TIME", 1 << 16)
    task = Retrieval(collection(np.random.default_rng(0), 20_000, 500), lexical=True)
    Retrieval(collection(np.random.default_rng(0), 20, 3), lexical=True).evaluate(
        noise(), ONE
    )  # for the imports
    tracemalloc.start()
    task.evaluate(noise(), ONE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 500 * 4 / 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "name", "sizes"),
    [
        (Classify, "banking77", (10_003, 3080, 0)),
        (Classify, "clinc150", (18_000, 4500, 0)),
        (Classify, "trec", (5452, 500, 0)),
        (Classify, "sst2", (7792, 1821, 0)),
        (STS, "stsb", (7249, 1379, 0)),
        (Retrieval, "cranfield", (0, 225, 1400)),
        (Retrieval, "xquad", (0, 1190, 240)),
    ],
)
def test_the_public_sets_have_their_published_sizes(data_dir, kind, name, sizes):
    items = kind.load(Origin(kind.kinds[0], name, data_dir=data_dir)).items
    assert (len(items.train) + len(items.dev), len(items.test), len(items.documents)) == sizes


@pytest.mark.slow
def test_tfidf_is_no_lower_than_scikit_learns_own_pipeline(data_dir):
    items = Classify.load(Origin("classify", "trec", data_dir=data_dir)).items
    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC())
    theirs = pipeline.fit(*zip(*items.train, *items.dev, strict=True)).score(*zip(*items.test, strict=True))
    assert Classify(items).evaluate("tfidf", ONE).score >= 100 * theirs - 1
