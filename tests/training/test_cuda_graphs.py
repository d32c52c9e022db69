"""When CUDA graphs are freed. Mocks stand in for CUDA, so this says nothing of what a graph computes."""

from unittest import mock

import pytest
import torch

from embedlab.models.cslm import CSLM
from embedlab.system.runtime import Runtime
from embedlab.training import graphs
from tests.models.test_models import make


@pytest.fixture
def graph():
    with mock.patch.object(graphs, "torch") as stand_in, mock.patch.object(graphs, "_stream"):
        stand_in.cuda.stream.return_value.__exit__.return_value = False
        yield stand_in.cuda.CUDAGraph.return_value


@pytest.mark.parametrize("error", [None, MemoryError, KeyboardInterrupt])
def test_graphs_are_freed_however_training_ends(topics, graph, monkeypatch, error):
    monkeypatch.setattr(CSLM, "_replays", True)
    monkeypatch.setattr(CSLM, "chance_loss", lambda self: 100)
    graph.replay.side_effect = error
    model, runtime = make(CSLM, topics, epochs=1), Runtime(threads=1)
    if error:
        with pytest.raises(error):
            model.learn("it", runtime)
    else:
        model.learn("it", runtime)
    assert graph.reset.call_count == graph.capture_begin.call_count > 0


def test_a_capture_that_fails_is_freed_and_its_cause_is_raised(graph):
    graph.capture_end.side_effect = RuntimeError("the capture was invalidated")
    replay = graphs.Replay(mock.Mock(side_effect=[0, 0, MemoryError]))
    with pytest.raises(MemoryError):
        for _ in range(3):
            replay(torch.ones(1))
    assert graph.capture_end.call_count == graph.reset.call_count == 1
