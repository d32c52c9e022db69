import math

import numpy as np
import pytest
import pytorch_lightning as pl
import torch

from embedlab import EmbedlabError
from embedlab.matrices import unit_rows
from embedlab.models.cbow import CBOW
from embedlab.models.contrastive import Contrastive
from embedlab.models.cslm import CSLM
from embedlab.models.deps import Deps
from embedlab.models.glove import GloVe
from embedlab.models.joint import Joint
from embedlab.models.skipgram import SkipGram
from embedlab.models.structured import Structured
from embedlab.system import progress
from embedlab.system.runtime import Runtime
from tests.conftest import CASES, TOPICS

WORD2VEC = {"window": 3, "negatives": 5, "subsample": 0, "lr": 0.025, "epochs": 2}
SETTINGS = {
    SkipGram: WORD2VEC,
    CBOW: WORD2VEC,
    Structured: {"positions": 2, "negatives": 5, "subsample": 0, "lr": 0.025, "epochs": 2},
    Joint: {**WORD2VEC, "positions": 2, "position_weight": 1, "dependency_weight": 0}
    | {"min_n": 3, "max_n": 5, "ngram_min_count": 3, "ngram_share": 0.8},
    Contrastive: {"batch_size": 256, "temperature": 0.15, "lr": 0.005, "epochs": 2},
    Deps: {"negatives": 5, "context_min_count": 1, "lr": 0.025, "epochs": 2},
    GloVe: {"window": 3, "x_max": 10, "lr": 0.05, "epochs": 30},
    CSLM: {"hidden": 32, "shortlist": 100, "softmax": "full", "samples": 16, "batch_size": 128}
    | {"held_out": 1000, "lr": 0.01, "epochs": 2},
}


def make(kind, corpus, **changes):
    return kind(corpus, **{"dim": 12, "seed": 1, **SETTINGS[kind], **changes})


def learn(kind, corpus, threads=1, kernels=True, **changes):
    curve = []
    runtime = Runtime(threads=threads, kernels=kernels, on_point=lambda title, point: curve.append(point))
    return make(kind, corpus, **changes).learn("it", runtime), curve


def share_with_a_neighbour_on_topic(embedding):
    unit = unit_rows(embedding.vectors[embedding.rows(np.ravel(TOPICS))])
    nearest = (unit @ unit.T - 2 * np.eye(40)).argmax(axis=1)
    return np.mean(nearest // 10 == np.arange(40) // 10)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {"threads": 2}) for kind in (SkipGram, CBOW, Deps, Structured, Joint)),
        *((kind, {"kernels": False}) for kind in (SkipGram, CBOW, Deps, Structured, Joint)),
        (CSLM, {}),
        (CSLM, {"softmax": "sampled"}),
    ],
)
@pytest.mark.slow
def test_words_group_by_topic_as_the_loss_falls(topics, kind, options):
    assert issubclass(kind, pl.LightningModule)
    embedding, curve = learn(kind, topics, **options)
    assert share_with_a_neighbour_on_topic(embedding) >= 0.95
    points = [point for point in curve if "loss" in point]
    assert points[-1]["loss"] < points[0]["loss"]
    assert all(point[f"{kind.unit}_per_second"] > 0 for point in points)


@pytest.mark.parametrize("kernels", [True, False])
def test_glove_fits_the_log_counts(topics, kernels):
    model = make(GloVe, topics)
    model.learn("glove", Runtime(threads=2, kernels=kernels))
    cells = np.concatenate(list(model.count(Runtime())))
    w, c = model.words.numpy()[cells["word"]], model.contexts.numpy()[cells["context"]]
    fitted = (w[:, :12] * c[:, :12]).sum(axis=1) + w[:, -8] + c[:, -8]
    assert cells["log_count"].min() > 3
    assert np.abs(fitted - cells["log_count"]).mean() < 0.15


@pytest.mark.parametrize("kind", SETTINGS)
def test_one_thread_and_one_seed_give_the_same_vectors(topics, kind):
    first, again, other = (learn(kind, topics, epochs=1, seed=seed)[0].vectors for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_the_logged_loss_is_the_mean_for_a_prediction(topics):
    # Outputs start at zero, so each of the 1 + 5 targets costs ln 2; 1 negative in 40 is the positive itself.
    _, curve = learn(SkipGram, topics, lr=1e-5, epochs=1)
    assert curve[0]["loss"] == pytest.approx((1 + 5 * 39 / 40) * math.log(2), rel=0.01)


@pytest.mark.parametrize("softmax", ["full", "sampled"])
def test_cslm_nears_the_true_perplexity(topics, softmax):
    # A sentence's first word is one of 40, and each of the other seven is one of 10.
    embedding, _ = learn(CSLM, topics, softmax=softmax)
    assert embedding.provenance["perplexity"] == pytest.approx((40 * 10**7) ** (1 / 8), rel=0.06)


def test_cslm_has_the_papers_shape(corpus_of):
    corpus = corpus_of(" ".join(f"w{index}" for index in range(17_000)))
    model = make(CSLM, corpus, dim=200, hidden=1024, shortlist=16_384)
    assert [tuple(layer.weight.shape) for layer in model.hidden[::2]] == [(1024, 800), (1024, 1024)]
    assert (model.output.shape, model.vectors().shape) == ((16_384, 1024), (17_000, 200))


def test_cslm_histories_stop_at_the_sentence_and_targets_at_the_shortlist(corpus_of):
    model = make(CSLM, corpus_of("a rare b c a\nb a\n" + "a b c\n" * 20, min_count=2), shortlist=2)
    history, targets = model.ngrams(np.array([0]))
    unknown, start = 3, 4
    assert targets[:5].tolist() == [0, 1, 0, 1, 0]
    assert history[:5].tolist() == [
        [start] * 4,
        [start, start, 0, unknown],
        [0, unknown, 1, 2],
        [start] * 4,
        [start, start, start, 1],
    ]


def test_cslm_never_trains_on_what_it_holds_out(corpus_of):
    model = make(CSLM, corpus_of(" ".join(f"w{index}" for index in range(3000))), shortlist=3000)
    model.trainer = pl.Trainer(logger=False)
    trained = torch.cat([targets for step in model.train_dataloader() for _, targets in step])
    assert sorted(torch.cat([trained, model.held_out[1]]).tolist()) == list(range(3000))


def test_a_word_without_a_pair_gets_no_vector(corpus_of):
    embedding, _ = learn(Deps, corpus_of((CASES / "corpus/parsed-ud.conllu").read_text() * 20))
    assert embedding.words == ["sailors", "stars", "steer"]
    assert embedding.provenance["untrained_words"] == 1


@pytest.mark.parametrize("kind", [SkipGram, CBOW, Deps, GloVe, CSLM])
def test_divergence_is_an_error(topics, kind):
    with pytest.raises(EmbedlabError, match="diverged to NaN or infinity: lower the model's lr"):
        learn(kind, topics, lr=1e37)


@pytest.mark.parametrize(
    ("kind", "message"),
    [(Deps, "needs a corpus that is parsed"), (GloVe, "nothing to count")]
    + [(kind, "too small") for kind in (SkipGram, CBOW, CSLM)],
)
def test_a_corpus_that_a_model_cannot_use_is_an_error(corpus_of, kind, message):
    with pytest.raises(EmbedlabError, match=message):
        learn(kind, corpus_of("a\nb\n"))


@pytest.mark.parametrize("terminal", ["0", "1"])
def test_progress_shows_the_time_left(topics, capsys, monkeypatch, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    learn(SkipGram, topics)
    shown = capsys.readouterr().err
    assert "left" in shown and "loss" in shown and "words/s" in shown


def test_a_finite_loss_that_is_worse_than_chance_is_divergence_too(topics):
    with pytest.raises(EmbedlabError, match="worse than no training"):
        learn(CSLM, topics, lr=5.0, epochs=1)
