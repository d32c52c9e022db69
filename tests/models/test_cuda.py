"""Every module on a real GPU, against the CPU. These tests skip without one."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from embedlab import Embedding, EmbedlabError
from embedlab.combine.autoencoder import Autoencoder
from embedlab.models.cslm import CSLM
from embedlab.models.random import Random
from embedlab.models.skipgram import SkipGram
from embedlab.system.runtime import Runtime
from embedlab.tasks.tagging.task import SpanTagging
from tests.models.test_models import SETTINGS, make, share_with_a_neighbour_on_topic

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")

CPU, GPU = Runtime(threads=1), Runtime(threads=1, accelerator="gpu")


@pytest.mark.parametrize("kernels", [True, False])
@pytest.mark.parametrize(
    ("kind", "options"),
    [*((kind, {}) for kind in SETTINGS), (CSLM, {"softmax": "sampled"}), (SkipGram, {"window": 40})],
)
def test_models(topics, kind, options, kernels):
    expected = make(kind, topics, **options).learn("it", CPU)
    result = make(kind, topics, **options).learn("it", replace(GPU, kernels=kernels))
    assert result.provenance["loss"] == pytest.approx(expected.provenance["loss"], rel=0.05, abs=0.002)
    assert share_with_a_neighbour_on_topic(result) >= share_with_a_neighbour_on_topic(expected) - 0.1


def test_without_triton_the_plain_steps_serve(topics, monkeypatch):
    monkeypatch.setattr("embedlab.training.module.has_triton", lambda: False)
    for kind in SkipGram, CSLM:
        assert share_with_a_neighbour_on_topic(make(kind, topics).learn("it", GPU)) > 0.9


@pytest.mark.parametrize("kind", [SkipGram, CSLM])
def test_divergence_is_reported(topics, kind):
    with pytest.raises(EmbedlabError, match="diverged"):
        make(kind, topics, lr=1e6).learn("it", GPU)


def test_the_autoencoder():
    source = Embedding(list(map(str, range(101))), np.random.default_rng(0).normal(size=(101, 5)))
    result, expected = (
        Autoencoder(2, 10, 0.01, 11, 1).combine([source], where).vectors for where in (GPU, CPU)
    )
    np.testing.assert_allclose(result, expected, atol=1e-3)


def test_the_tagger(topics, topic_splits):
    task = SpanTagging(topic_splits, epochs=3, lr=0.003, batch_size=64, seed=1)
    result, expected = (
        task.evaluate(Random(topics, 8, 1).learn("", CPU), where).score for where in (GPU, CPU)
    )
    assert result == pytest.approx(expected, abs=3) and expected > 20
