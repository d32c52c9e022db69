"""Training by autograd, as the tagger and CSLM do it."""

import numpy as np
import pytest
import torch

from embedlab import Embedding
from embedlab.models.cslm import CSLM
from embedlab.system.runtime import Runtime
from embedlab.tasks.tagging import window
from embedlab.tasks.tagging.task import SpanTagging
from embedlab.training import descent
from tests.conftest import TOPICS
from tests.models.test_models import make

BY_TOPIC = Embedding(np.ravel(TOPICS).tolist(), np.eye(4).repeat(10, axis=0))


@pytest.mark.parametrize(
    ("has_it", "options", "precision"),
    [
        (True, {}, "bf16-mixed"),
        (False, {}, "32-true"),
        (True, {"kernels": False}, "32-true"),
        (True, {"flags": {"precision": 32}}, "32-true"),
        (False, {"flags": {"precision": "bf16-mixed"}}, "bf16-mixed"),
    ],
)
def test_bfloat16_is_used_where_the_cpu_has_it_and_recorded(
    monkeypatch, capsys, topic_splits, has_it, options, precision
):
    types = set()

    def cross_entropy(logits, targets):
        types.add(logits.dtype)
        return torch.nn.functional.cross_entropy(logits, targets)

    monkeypatch.setattr(descent, "cpu_has_bfloat16", lambda: has_it)
    monkeypatch.setattr(window, "cross_entropy", cross_entropy)
    task = SpanTagging(topic_splits, epochs=3, lr=0.01, batch_size=64, seed=1, units=8)
    score = task.evaluate(BY_TOPIC, Runtime(1, **options))
    assert score.details["precision"] == precision and score.score > 90
    assert types == {torch.bfloat16 if precision == "bf16-mixed" else torch.float32}
    assert ("far slower" in capsys.readouterr().err) == (precision == "bf16-mixed" and not has_it)


def test_the_words_that_pad_a_draw_change_neither_the_loss_nor_a_gradient(topics):
    padded, bare = (make(CSLM, topics, softmax="sampled") for _ in range(2))
    padded.on_fit_start()
    words, times = padded.draw()
    assert len(words) == 32 and times.sum() == 16
    padded.draw = lambda: (words, times)
    bare.draw = lambda: (words[times > 0], times[times > 0])
    results = []
    for model in padded, bare:
        loss = model.loss(*model.held_out)
        loss.backward()
        results.append([loss, *(weights.grad.to_dense() for weights in model.parameters())])
    torch.testing.assert_close(*results)


def test_a_checkpoint_from_steps_of_one_batch_carries_on_at_that_batch(topics, tmp_path):
    def train(stop=None, **options):
        def interrupt(title, point):
            if point["step"] == stop:
                raise KeyboardInterrupt

        runtime = Runtime(1, checkpoint_seconds=0, on_point=interrupt, **options)
        return make(CSLM, topics, softmax="sampled", epochs=1).learn("it", runtime).vectors.tobytes()

    with pytest.raises(KeyboardInterrupt):
        train(12, checkpoint=tmp_path / "a", flags={"log_every_n_steps": 6})
    assert train(checkpoint=tmp_path / "a") == train()
