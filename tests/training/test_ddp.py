"""Two real processes, over the loopback interface."""

from dataclasses import replace

import pytest
import torch

from embedlab import EmbedlabError
from embedlab.models.cslm import CSLM
from embedlab.system.runtime import Runtime
from tests.conftest import call
from tests.ddp_spy import Spy
from tests.models.test_models import SETTINGS
from tests.training.test_resume import interrupted

TWO = Runtime(threads=2, devices=2)
FLOAT32 = {"precision": "32-true"}


def spy(corpus, folder, **changes):
    model = Spy(corpus, **{"dim": 6, "seed": 1, **SETTINGS[CSLM], "epochs": 1, **changes})
    model.folder = folder
    return model


@pytest.fixture
def distinct(corpus_of):
    """No word occurs twice, so an n-gram is known by its last word."""
    return corpus_of("\n".join(" ".join(f"w{10 * line + n}" for n in range(10)) for line in range(120)))


def test_a_system_without_unix_signals_is_refused(distinct, tmp_path, monkeypatch):
    monkeypatch.delattr("signal.pthread_sigmask")
    with pytest.raises(EmbedlabError, match="needs a Unix system"):
        spy(distinct, tmp_path, shortlist=2000).learn("it", TWO)


@pytest.mark.parametrize("softmax", ["full", "sampled"])
@pytest.mark.slow
def test_ranks_see_disjoint_batches_that_cover_the_corpus_and_learn_as_one(distinct, tmp_path, softmax):
    settings = {"shortlist": 2000, "softmax": softmax, "batch_size": 100}
    model = spy(distinct, tmp_path, **settings)
    model.learn("it", replace(TWO, flags=FLOAT32))
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    seen = [torch.cat(rank["batches"])[:, -1].tolist() for rank in (first, second)]
    assert first["pid"] != second["pid"] and min(map(len, seen)) > 500
    assert sorted(seen[0] + seen[1] + model.held_out[1].tolist()) == list(range(1200))
    assert all(torch.equal(first["weights"][name], weights) for name, weights in second["weights"].items())

    # One process, given both ranks' batches joined, ends in the same place.
    alone = CSLM(distinct, **{"dim": 6, "seed": 1, **SETTINGS[CSLM], "epochs": 1, **settings})
    joined = [torch.cat(pair) for pair in zip(first["batches"], second["batches"], strict=True)]
    alone.train_dataloader = lambda: alone.in_steps(
        len(joined), lambda _: ((b[:, :-1], b[:, -1]) for b in joined)
    )
    alone.learn("it", Runtime(threads=1, flags=FLOAT32))
    torch.testing.assert_close(alone.state_dict(), first["weights"], atol=2e-4, rtol=0)


@pytest.mark.slow
def test_it_carries_on_after_an_interruption_even_with_empty_batches(corpus_of, tmp_path):
    corpus = corpus_of("a b c d e f g\n" * 20)
    runtime, settings = (
        replace(TWO, checkpoint=tmp_path / "a.checkpoint"),
        {"batch_size": 1},
    )
    with pytest.raises(KeyboardInterrupt):
        interrupted(spy(corpus, tmp_path, **settings), runtime, 4)
    resumed = spy(corpus, tmp_path, **settings).learn("it", runtime)
    assert not all(map(len, torch.load(tmp_path / "1.pt")["batches"]))
    assert resumed.vectors.tobytes() == spy(corpus, tmp_path, **settings).learn("it", TWO).vectors.tobytes()


@pytest.mark.slow
def test_the_loss_of_a_rank_is_an_error(distinct, tmp_path):
    model = spy(distinct, tmp_path, shortlist=1200, batch_size=10)
    model.dies_at = 2
    with pytest.raises(EmbedlabError, match="shared the training of it has ended"):
        model.learn("it", TWO)


@pytest.mark.slow
def test_a_sweep_trains_under_ddp_and_scores_in_one_process(tmp_path, small, topic_tags):
    grid = [
        "embedding=cslm",
        "models.cslm.hidden=8",
        "task=ner",
        f"task.train={topic_tags[0]}",
        "tagger.seed=1,2",
    ]
    done = call(tmp_path, "evaluate", "-m", *small, *grid, "trainer=ddp", "logger=none")
    assert done.stderr.count("held-out perplexity") == 1 and len(list(tmp_path.rglob("result.json"))) == 2
