"""Several context streams on one input table."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from embedlab.corpus.dependencies import Contexts
from embedlab.models.deps import Dependencies
from embedlab.models.kernels import sampling
from embedlab.models.negative_sampling import NegativeSampling
from embedlab.models.shards import Shard
from embedlab.models.streams import Stream, Windows
from embedlab.system.runtime import Runtime
from tests.models.test_models import share_with_a_neighbour_on_topic
from tests.other_device import other_device
from tests.training.test_resume import interrupted

COMMON = {"dim": 12, "seed": 1, "epochs": 2, "lr": 0.025, "negatives": 5}
ONE = Runtime(threads=1)


class Joint(NegativeSampling):
    """Its streams differ in their targets, their negatives and their averaging."""

    def prepare(self, runtime):
        corpus = self.corpus
        contexts = Contexts.count(corpus, corpus.arcs, 1, runtime)
        self.set_streams(
            Dependencies(corpus, corpus.arcs, contexts, 5), Windows(corpus, 3, 0, 2, average=True)
        )


class Fixed(Stream):
    """One example, whose negatives are all the last target."""

    def __init__(self, targets, negatives, average):
        super().__init__(np.eye(targets, dtype=np.int64)[-1], negatives, average)

    def examples(self, shard):
        return np.array([[3, 4, 5, -1]], np.int32), np.array([1], np.int32)

    def examples_on_device(self, shard, random):
        return tuple(map(self.on_device, self.examples(shard)))


@pytest.mark.parametrize("path", ["plain", "triton"])
def test_the_kernel_equals_the_other_paths_on_every_table(topics, path, monkeypatch):
    if path == "triton":
        pytest.importorskip("triton")
        monkeypatch.setattr(Joint, "with_triton", True)
    fused, other = Joint(topics, **COMMON), Joint(topics, **COMMON)
    for model in fused, other:
        model.set_streams(Fixed(7, 1, False), Fixed(4, 1, True))
        for table in model.parameters():
            table[:, :12] = (
                torch.randn(len(table), 12, generator=torch.Generator().manual_seed(len(table))) / 2
            )
    start = {name: table.clone() for name, table in fused.state_dict().items()}
    other.to("cuda" if path == "triton" and torch.cuda.is_available() else "cpu")
    shard = Shard(fused.spans()[:1], 1, 0)
    (loss, *counts), (other_loss, *other_counts) = fused.train_fused(shard), other.train_on_device(shard)
    assert float(other_loss) == pytest.approx(loss, 2e-3) and counts == other_counts and counts[0] == 3 + 1
    assert list(start) == ["inputs", "outputs", "outputs_1"]
    for name, table in fused.state_dict().items():
        assert (other.state_dict()[name].cpu() - table).abs().max() < 0.01 * (table - start[name]).abs().max()


@pytest.mark.parametrize("options", [{"threads": 2}, {"threads": 2, "repeatable": True}, {"kernels": False}])
def test_both_output_tables_learn(topics, options):
    model = Joint(topics, **COMMON)
    assert share_with_a_neighbour_on_topic(model.learn("it", replace(ONE, **options))) >= 0.95
    for index, stream in enumerate(model.streams):
        sources, positives = stream.examples(Shard(model.spans(), 1, 0))
        targets = sampling.with_negatives(positives, 1, 1, stream.noise, np.uint64(1))
        scores = (model.vectors()[sources[:, :1]] * model.output_table(index)[targets, :12]).sum(dim=2)
        assert (scores[:, 0] > scores[:, 1]).float().mean() > 0.75  # 3 negatives in 4 are off the topic


def test_every_stream_follows_the_model_to_its_device(topics, monkeypatch):
    monkeypatch.setattr(Joint, "batches_in", lambda self, examples: 1)
    runtime = replace(ONE, kernels=False, flags={"max_steps": 2})
    with other_device() as device:
        Joint(topics, **COMMON).learn("it", runtime)
    assert device.calls["there"] > device.calls["here"]


def test_resuming_gives_the_same_bytes_in_every_table(topics, tmp_path, capsys):
    runtime = replace(ONE, checkpoint=tmp_path / "a.checkpoint")
    with pytest.raises(KeyboardInterrupt):
        interrupted(Joint(topics, **COMMON), runtime, 13)
    resumed, unbroken = Joint(topics, **COMMON), Joint(topics, **COMMON)
    resumed.learn("it", runtime), unbroken.learn("it", ONE)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
    assert "carrying on from" in capsys.readouterr().err
