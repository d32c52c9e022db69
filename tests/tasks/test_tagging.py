import itertools
import tracemalloc
from unittest import mock

import numpy as np
import pytest
import torch
import torchmetrics
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import accuracy_score, f1_score

from embedlab import Embedding
from embedlab.datasets.splits import Splits
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.inference.tagging import viterbi
from embedlab.inference.tagging.lookup import Lookup
from embedlab.inference.tagging.spans import decode, to_iob2
from embedlab.inference.tagging.viterbi import best_valid
from embedlab.system.runtime import Runtime
from embedlab.tasks.tagging.metrics import SpanF1, WordAccuracy
from embedlab.tasks.tagging.task import SpanTagging, WordTagging
from embedlab.tasks.tagging.weights import WEIGHTS, read_network
from tests.conftest import TOPICS

RUNTIME = Runtime(threads=1)
SETTINGS = {"epochs": 3, "lr": 0.003, "batch_size": 64, "seed": 1}
ONE_HOT = Embedding(np.ravel(TOPICS).tolist(), np.eye(40))
SCHEMES = st.sampled_from(
    [
        ["O", "B", "I"],
        ["O", "B-A", "I-A", "B-X-Y", "I-X-Y"],
        ["O", *(f"{p}-{t}" for p in "BIES" for t in "AB")],
    ]
)


def tag_pairs(tags):
    return st.lists(st.lists(st.tuples(st.sampled_from(tags), st.sampled_from(tags)), min_size=1), min_size=1)


@settings(max_examples=150)
@given(SCHEMES.flatmap(tag_pairs))
@pytest.mark.slow
def test_metrics_equal_seqevals_on_random_tags(sentences):
    predicted, gold = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    for metric, expected in (
        (SpanF1(), f1_score(gold, predicted, zero_division=0)),
        (WordAccuracy(), accuracy_score(gold, predicted)),
    ):
        assert isinstance(metric, torchmetrics.Metric)
        metric.update(predicted[:1], gold[:1])
        metric.update(predicted[1:], gold[1:])
        assert float(metric.compute()) == pytest.approx(expected)


@given(SCHEMES.flatmap(lambda tags: st.lists(st.sampled_from(tags))))
def test_rewriting_as_iob2_keeps_the_spans(tags):
    assert decode(to_iob2(tags)) == decode(tags)


def test_the_interval_resamples_sentences_not_words():
    metric = WordAccuracy()
    metric.update([["a"] * 30] * 100, [["a"] * 30, ["b"] * 30] * 50)
    assert metric.interval() == pytest.approx((40.2, 59.8), abs=1.5)  # 50 ± 1.96 * 50 / sqrt(100)


def test_windows_are_zero_for_unknown_words_and_past_the_sentence():
    embedding = Embedding(
        ["a", "A", "(", "b"], [[4], [2], [10], [-4]]
    )  # about their mean, 3, the spread is 5
    sentences = [["A", "new", "-LRB-"], ["B"]]
    lookup = Lookup(embedding, sentences)
    assert (5 * lookup.table[lookup.windows(sentences)][:, :, 0]).round().tolist() == [
        [0, 0, -1, 0, 7],
        [0, -1, 0, 7, 0],
        [-1, 0, 7, 0, 0],
        [0, 0, -7, 0, 0],
    ]


@pytest.mark.parametrize(("known", "asked"), [("n't", "n\u2019t"), ("\u2019s", "'S"), ('"', "\u201c")])
def test_curly_and_straight_quotes_stand_in_for_each_other(known, asked):
    sentences = [[asked]]
    assert Lookup(Embedding([known], [[1]]), sentences).known.tolist() == [False, True]


def test_the_tagger_has_the_papers_shape_and_leaves_the_vectors_alone(topic_splits):
    tagger = SpanTagging(topic_splits, **SETTINGS).train(ONE_HOT, RUNTIME)
    shapes = [tuple(weights.shape) for weights in tagger.parameters() if weights.ndim == 2]
    assert shapes == [(300, 80), (100, 40), (300, 80), (300, 700), (2, 300)]
    assert tagger.table.unique().tolist() == pytest.approx([-(39**-0.5), 0, 39**0.5])


@pytest.mark.parametrize("shift", [-2, 2])
def test_the_tagger_sees_two_words_to_each_side(topic_splits, shift):
    def shifted(sentence):
        padded = ["O"] * 2 + sentence.tags + ["O"] * 2
        return sentence._replace(tags=padded[2 + shift :][:6])

    splits = Splits(*(list(map(shifted, split)) for split in topic_splits))
    assert SpanTagging(splits, **{**SETTINGS, "epochs": 6}).evaluate(ONE_HOT, RUNTIME).score > 95


def test_the_best_epoch_on_dev_is_the_one_kept(topic_splits):
    # Dev's tags are the reverse of train's, so it gets worse as training goes on.
    train, dev, _ = topic_splits
    dev = [s._replace(tags=["B-SEA" if tag == "O" else "O" for tag in s.tags]) for s in dev]
    curve = []
    runtime = Runtime(threads=1, on_point=lambda title, point: curve.append(point))
    score = WordTagging(Splits(train, dev, dev), **{**SETTINGS, "lr": 3e-4, "epochs": 5}).evaluate(
        ONE_HOT, runtime
    )
    by_epoch = [point["dev_score"] for point in curve if "dev_score" in point]
    assert by_epoch[score.details["best_epoch"] - 1] == max(by_epoch) > by_epoch[-1]
    assert score.score == pytest.approx(max(by_epoch))


def test_neither_test_labels_nor_scale_change_the_tagger(topic_splits):
    splits = topic_splits
    other = splits._replace(test=[s._replace(tags=["NEW"] * 6) for s in splits.test])
    first = WordTagging(splits, **SETTINGS).train(ONE_HOT, RUNTIME)
    second = WordTagging(other, **SETTINGS).train(Embedding(ONE_HOT.words, 64 * ONE_HOT.vectors), RUNTIME)
    torch.testing.assert_close(first.state_dict(), second.state_dict())
    assert WordTagging(other, **SETTINGS).evaluate(ONE_HOT, RUNTIME).score == 0


def test_the_predictions_file_gives_the_reported_score(topic_splits):
    splits = topic_splits
    partial = Embedding(ONE_HOT.words[4:-4], ONE_HOT.vectors[4:-4])
    score = SpanTagging(splits, **SETTINGS).evaluate(partial, RUNTIME)
    blocks = [
        [line.split() for line in b.splitlines()] for b in score.files["predictions.conll"].split("\n\n")
    ]
    words, gold, predicted = ([[row[k] for row in block] for block in blocks if block] for k in range(3))
    assert words == [sentence.words for sentence in splits.test]
    assert score.ci95[0] < score.score < score.ci95[1] < 100
    assert score.score == pytest.approx(100 * f1_score(gold, predicted))
    assert score.coverage == np.mean([word in partial for sentence in words for word in sentence])


def test_scores_by_known_and_unknown_words(topic_splits):
    partial = Embedding(ONE_HOT.words[:30], ONE_HOT.vectors[:30])
    score = WordTagging(topic_splits, **SETTINGS).evaluate(partial, RUNTIME)
    unknown = sum(word.startswith("sky") for sentence in topic_splits.test for word in sentence.words)
    assert [score.details["words"][kind]["gold"] for kind in ("unknown", "known")] == [unknown, 240 - unknown]


def spelling(tag_of):
    """Sentences of words that no embedding knows, and whose stems differ between the splits."""
    random = np.random.default_rng(0)

    def word():
        own = "".join(random.choice(list("abcdefgh"), 6)) + random.choice(["ing", "ed"])
        return own.title() if random.random() < 0.5 else own

    def sentences(count):
        return [TaggedSentence(w := ["sea0", word(), word()], list(map(tag_of, w))) for _ in range(count)]

    return Splits(sentences(300), sentences(30), sentences(60))


@pytest.mark.parametrize(
    ("option", "tag_of"), [("case", lambda w: str(w.istitle())), ("suffix", lambda w: w[-1])]
)
def test_a_feature_tags_words_that_have_no_vector(option, tag_of):
    splits = spelling(tag_of)
    without, with_it = (
        WordTagging(splits, **SETTINGS, **{option: on}).evaluate(ONE_HOT, RUNTIME) for on in (False, True)
    )
    assert without.score < 75 and with_it.score == 100


@pytest.mark.slow
def test_fine_tuning_parts_words_that_share_a_vector_and_is_saved(topic_splits, tmp_path):
    alike = Embedding(ONE_HOT.words, np.eye(10)[np.arange(40) % 10])
    options = dict.fromkeys(["fine_tune", "case", "suffix", "viterbi"], True)
    frozen, tuned, everything = (
        SpanTagging(topic_splits, **{**SETTINGS, "epochs": 16}, **own).evaluate(alike, RUNTIME)
        for own in ({}, {"fine_tune": True}, options)
    )
    assert frozen.score < 40 and tuned.score == everything.score == 100
    (tmp_path / WEIGHTS).write_bytes(everything.kept[WEIGHTS])
    words, tags, *_ = zip(*topic_splits.test[:5], strict=True)
    found = read_network(tmp_path / WEIGHTS).tag(words, Lookup(alike, words))
    assert [sentence.tags for sentence in found] == list(tags)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=3), st.integers(0, 999), st.booleans())
def test_viterbi_finds_the_best_of_all_valid_sequences(lengths, seed, typed):
    labels = ["B-A", "B-O", "I-A", "I-O", "O"] if typed else ["B", "I", "O"]
    scores = np.random.default_rng(seed).normal(size=(sum(lengths), len(labels))).astype(np.float32)
    expected = []
    for own in np.split(scores, np.cumsum(lengths)[:-1]):
        paths = itertools.product(range(len(labels)), repeat=len(own))
        valid = (path for path in paths if to_iob2(tags := [labels[at] for at in path]) == tags)
        expected += max(valid, key=lambda path: sum(own[at, label] for at, label in enumerate(path)))
    assert best_valid(scores, lengths, labels).tolist() == expected


@settings(max_examples=150)
@given(
    st.lists(st.integers(0, 4), min_size=1, max_size=4),
    st.integers(0, 999),
    st.sampled_from([["B-A", "B-B", "I-A", "I-B", "O"], ["O", "I-A", "B-B", "B-A"], ["B", "O"]]),
    st.integers(1, 5),
)
def test_viterbi_in_batches_breaks_ties_by_the_earliest_label_from_the_end(lengths, seed, labels, size):
    scores = np.random.default_rng(seed).integers(2, size=(sum(lengths), len(labels))).astype(np.float32)
    expected = []
    for own in np.split(scores, np.cumsum(lengths)[:-1]):
        paths = (path[::-1] for path in itertools.product(range(len(labels)), repeat=len(own)))
        valid = (path for path in paths if to_iob2(tags := [labels[at] for at in path]) == tags)
        expected += max(valid, key=lambda path: sum(own[at, label] for at, label in enumerate(path)))
    parts = (scores[start : start + size] for start in range(0, len(scores), size))
    with mock.patch.object(viterbi, "_AT_A_TIME", 12):
        assert [
            at for _, own in viterbi.best_valid_in_batches(parts, lengths, labels) for at in own
        ] == expected


def test_viterbi_holds_neither_all_scores_nor_the_square_of_the_tags(monkeypatch):
    monkeypatch.setattr(viterbi, "_AT_A_TIME", 50_000)
    labels = [f"{prefix}-{kind}" for prefix in "BI" for kind in range(254)]
    parts = (np.zeros((100, 508), np.float32) for _ in range(50))  # 10 MB, and 52 MB a step for the square
    tracemalloc.start()
    try:
        assert sum(len(own) for _, own in viterbi.best_valid_in_batches(parts, [4] * 1250, labels)) == 5000
        assert tracemalloc.get_traced_memory()[1] < 4e6
    finally:
        tracemalloc.stop()
