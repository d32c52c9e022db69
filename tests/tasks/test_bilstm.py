"""The strong tagger: its CRF against brute force, NumPy against PyTorch, and what it learns."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from torch.nn.utils.rnn import pad_sequence

from embedlab import Embedding, Tagger, Workbench
from embedlab.datasets.splits import Splits
from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.inference.tagging import bilstm
from embedlab.inference.tagging.bilstm import BiLSTMLayout, BiLSTMNetwork
from embedlab.inference.tagging.crf import Packing, best_states, forbidden_transitions, marginals
from embedlab.inference.tagging.features import feature_ids
from embedlab.inference.tagging.lookup import Lookup
from embedlab.inference.tagging.spans import decode, to_iob2, to_iobes
from embedlab.system.runtime import Runtime
from embedlab.tasks.tagging.bilstm import FEATURES, BiLSTM
from embedlab.tasks.tagging.crf_loss import negative_log_likelihood
from embedlab.tasks.tagging.features import vocabularies
from embedlab.tasks.tagging.module import weights_of
from embedlab.tasks.tagging.task import SpanTagging, WordTagging
from tests.conftest import put

STATES = ["O", "B-X", "I-X", "E-X", "S-X"]
WORDS = ["the", "Sea", "IL-6", "farm", "1990s"]
VECTORS = Embedding(WORDS[:4], np.random.default_rng(0).normal(size=(4, 6)))
LENGTHS = st.lists(st.integers(1, 4), min_size=1, max_size=3)
SETTINGS = {"model": "bilstm", "epochs": 15, "lr": 0.02, "batch_size": 64, "seed": 1, "units": 16}


def chain_problem(lengths, seed, spans):
    """Scores for each sentence, transitions, and for each sentence the total of every path."""
    random = np.random.default_rng(seed)
    transitions = random.normal(size=(6, 6)).astype(np.float32) + forbidden_transitions(STATES, spans=spans)
    scores = [random.normal(0, 3, (length, 5)).astype(np.float32) for length in lengths]
    totals = [
        {
            path: rows[range(len(rows)), path].sum()
            + sum(transitions[a, b] for a, b in pairwise([5, *path, 5]))
            for path in product(range(5), repeat=len(rows))
        }
        for rows in scores
    ]
    return scores, transitions, totals


@given(LENGTHS, st.integers(0, 999), st.booleans())
def test_viterbi_finds_the_best_of_all_paths_and_the_loss_is_its_log_probability(lengths, seed, spans):
    scores, transitions, totals = chain_problem(lengths, seed, spans)
    best = [max(paths, key=paths.get) for paths in totals]
    assert best_states(np.vstack(scores), Packing(lengths), transitions).tolist() == list(sum(best, ()))

    padded, gold = (pad_sequence(list(map(torch.tensor, parts))) for parts in (scores, best))
    live = torch.arange(len(gold))[:, None] < torch.tensor(lengths)
    loss = negative_log_likelihood(padded, gold, live, torch.from_numpy(transitions))
    expected = sum(logsumexp(list(paths.values())) - max(paths.values()) for paths in totals)
    assert float(loss) == pytest.approx(expected, abs=1e-3)


@given(LENGTHS, st.integers(0, 999), st.booleans())
def test_a_states_probability_is_that_of_all_the_paths_through_it(lengths, seed, spans):
    scores, transitions, totals = chain_problem(lengths, seed, spans)
    expected = []
    for paths in totals:
        probabilities = softmax(list(paths.values()))
        expected += [np.bincount(states, probabilities, 5) for states in np.transpose(list(paths))]
    np.testing.assert_allclose(
        marginals(np.vstack(scores), Packing(lengths), transitions), expected, atol=1e-4
    )


@given(st.lists(st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"]), max_size=8))
def test_iobes_keeps_the_spans_and_is_never_forbidden(tags):
    states = [*STATES, "B-Y", "I-Y", "E-Y", "S-Y"]
    path = [-1, *map(states.index, to_iobes(tags)), -1]
    assert decode(to_iobes(tags)) == decode(tags)
    assert not forbidden_transitions(states, spans=True)[path[:-1], path[1:]].any()


@pytest.fixture(scope="module")
def untrained():
    layout = BiLSTMLayout(6, STATES[:3], STATES, vocabularies(WORDS[1:] * 2, FEATURES), True, 4)
    torch.manual_seed(0)
    module = BiLSTM(layout)
    for weights in module.parameters():
        torch.nn.init.normal_(weights)
    return module, BiLSTMNetwork(layout, weights_of(module))


SENTENCES = st.lists(
    st.lists(st.sampled_from([*WORDS, "zzz"]), min_size=1, max_size=9), min_size=1, max_size=6
)


@given(SENTENCES)
def test_numpy_gives_the_scores_of_pytorch_whatever_the_padding(untrained, sentences):
    module, network = untrained
    lookup, lengths = Lookup(VECTORS, sentences), list(map(len, sentences))
    found = network.scores(network.inputs(lookup)[lookup.rows(sentences)], Packing(lengths))
    rows = pad_sequence(torch.from_numpy(lookup.rows(sentences)).split(lengths), padding_value=1)
    ids = torch.from_numpy(feature_ids(lookup.words, network.layout.vocabularies))
    padded = module(torch.from_numpy(lookup.table)[rows], ids[rows], torch.tensor(lengths)).detach()
    expected = [padded[:length, column] for column, length in enumerate(lengths)]
    np.testing.assert_allclose(found, torch.cat(expected), atol=2e-3)


@given(SENTENCES)
def test_a_sentences_tags_are_valid_and_do_not_depend_on_its_batch(untrained, monkeypatch, sentences):
    monkeypatch.setattr(bilstm, "_MOST_WORDS", 12)
    tagger = Tagger(VECTORS, untrained[1], has_spans=True)
    together = tagger.tag([[], *sentences])
    assert together == [[], *(tagger.tag([words])[0] for words in sentences)]
    assert all(tags == to_iob2(tags) for tags in together)


def far_apart(count, seed):
    """The last two words are a span if the first word, six or more places before them, is `the`."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        words = [str(random.choice(WORDS[:2])), *random.choice(WORDS[2:], random.integers(7, 10)).tolist()]
        ending = ["B-X", "I-X"] if words[0] == "the" else ["O", "O"]
        yield TaggedSentence(words, ["O"] * (len(words) - 2) + ending)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [SpanTagging, WordTagging])
def test_it_learns_what_lies_beyond_a_window_and_a_seed_repeats(kind):
    splits = Splits(*(list(far_apart(count, seed)) for seed, count in enumerate([200, 30, 30])))
    first, second = (kind(splits, **SETTINGS).evaluate(VECTORS, Runtime(1)) for _ in range(2))
    assert first.score == 100 and first.kept == second.kept


@pytest.mark.slow
def test_the_saved_file_gives_the_tags_that_were_scored_and_holds_no_private_word(elsewhere):
    sentences = [*far_apart(60, 0), *[TaggedSentence(["jane@example.com", "the"], ["O", "O"])] * 30]
    text = "\n".join("".join(f"{w} {tag}\n" for w, tag in zip(*one[:2], strict=True)) for one in sentences)
    files = dict.fromkeys(["train", "dev", "test"], put("tags.txt", text))
    bench = Workbench(threads=1, tagger={"model": "bilstm", "save": "ner.safetensors"})
    result = bench.evaluate(VECTORS, "ner", **files)
    assert (result.settings["effort"], result.settings["tagger.epochs"]) == ("classic", 40)

    tagger = Tagger.load("ner.safetensors")
    found = tagger.tag(sentence.words for sentence in sentences)
    correct = sum(len({*decode(a)} & {*decode(b.tags)}) for a, b in zip(found, sentences, strict=True))
    assert correct == result.details["correct"] > 0 and tagger.labels == ["O", "B-X", "I-X"]
    assert b"jane" not in (elsewhere / "ner.safetensors").read_bytes()


@pytest.mark.slow
def test_it_trains_in_bfloat16_too(topic_splits):
    words = sorted({word for sentence in topic_splits.train for word in sentence.words})
    task = SpanTagging(topic_splits, **SETTINGS | {"epochs": 4, "units": 8})
    runtime = Runtime(1, flags={"precision": "bf16-mixed"})
    assert task.evaluate(Embedding(words, np.eye(len(words))), runtime).score > 90
