"""Each module, trained on a fake GPU, gives what it gives on the CPU."""

import numpy as np
import pytest
import torch

from embedlab import Embedding
from embedlab.combine.autoencoder import Autoencoder
from embedlab.models.batched.sampling import _bits
from embedlab.models.contrastive import Contrastive
from embedlab.models.cslm import CSLM
from embedlab.models.random import Random
from embedlab.system.runtime import Runtime
from embedlab.tasks.tagging.task import SpanTagging
from tests.models.test_models import SETTINGS, make
from tests.other_device import DEVICE, other_device

PLAIN = Runtime(threads=1, kernels=False)


def on_both(work):
    expected = work()
    with other_device() as device:
        result = work()
    assert device.calls["there"] > device.calls["here"]
    return result, expected


def test_the_fake_refuses_what_a_gpu_would():
    with other_device():
        there = torch.ones(2).to(DEVICE)
        with pytest.raises(AssertionError, match="mixes devices"):
            there + torch.ones(2)
        with pytest.raises(RuntimeError):
            there.numpy()
        with pytest.raises(AssertionError):
            torch.rand(2, device=DEVICE, generator=torch.Generator())


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (kind, {}) for kind in SETTINGS if kind not in (CSLM, Contrastive)
    ]  # the stand-in has no sparse gradients
    + [(CSLM, {"softmax": softmax, "batch_size": 512}) for softmax in ("full", "sampled")],
)
@pytest.mark.slow
def test_models(topics, kind, options, monkeypatch):
    monkeypatch.setattr(kind, "batches_in", lambda self, examples: 2, raising=False)
    result, expected = on_both(lambda: make(kind, topics, epochs=1, **options).learn("it", PLAIN))
    assert result.provenance["loss"] == pytest.approx(expected.provenance["loss"], rel=0.02)


def test_all_32_bits_are_random_there_and_the_cpu_draws_them_at_once():
    with other_device():
        bits = _bits((4000,), torch.ones(1).to(DEVICE), torch.Generator(DEVICE).manual_seed(1)).cpu()
    shares = (bits[:, None] >> torch.arange(34) & 1).float().mean(0)
    assert shares.tolist() == pytest.approx([0.5] * 32 + [0] * 2, abs=0.04)
    expected = torch.randint(2**32, (9,), generator=torch.Generator().manual_seed(1))
    assert torch.equal(_bits((9,), bits, torch.Generator().manual_seed(1)), expected)


def test_the_autoencoder():
    source = Embedding(list("abcdefgh"), np.random.default_rng(0).normal(size=(8, 5)))
    result, expected = on_both(lambda: Autoencoder(2, 10, 0.01, 4, 1).combine([source], PLAIN).vectors)
    np.testing.assert_allclose(result, expected, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "bilstm", "units": 8, "epochs": 5, "lr": 0.01},
        {"case": True, "suffix": True, "viterbi": True},
    ],
)
@pytest.mark.slow
def test_the_tagger(topics, topic_splits, options):
    task = SpanTagging(topic_splits, batch_size=64, seed=1, **{"epochs": 2, "lr": 0.003} | options)
    result, expected = on_both(lambda: task.evaluate(Random(topics, 8, 1).learn("", PLAIN), PLAIN).score)
    assert result == pytest.approx(expected, abs=2) and expected > 20
