"""The written-out steps of the tagger and CSLM, against autograd."""

import numpy as np
import pytest
import torch

from embedlab import Embedding
from embedlab.inference.tagging.lookup import Lookup
from embedlab.models import fused_descent, layers
from embedlab.models.cslm import CSLM
from embedlab.models.kernels import dense
from embedlab.models.kernels.adam import DenseAdam
from embedlab.system.runtime import Runtime
from embedlab.tasks.tagging.metrics import SpanF1
from embedlab.tasks.tagging.tagger import TaggerModule
from embedlab.tasks.tagging.task import SpanTagging
from embedlab.training.loop import fit
from tests.conftest import TOPICS
from tests.models.test_models import make

VECTORS = Embedding(np.ravel(TOPICS).tolist(), np.random.default_rng(0).normal(size=(40, 11)))
FLOAT32 = {"precision": "32-true"}


@pytest.fixture(params=["tagger", "cslm"])
def new(request, topics, topic_splits):
    def tagger():
        lookup = Lookup(VECTORS, [sentence.words for split in topic_splits for sentence in split])
        return TaggerModule(lookup, *topic_splits[:2], SpanF1(), epochs=2, lr=0.003, batch_size=600, seed=1)

    return (
        tagger
        if request.param == "tagger"
        else lambda: make(CSLM, topics, softmax="sampled", batch_size=600, epochs=1)
    )


@pytest.mark.parametrize(("product", "error"), [(np.matmul, 1e-5), (layers.in_bfloat16, 0.08)])
def test_the_loss_and_every_gradient_are_autograds(new, product, error):
    fused, plain = new(), new()
    step = fused.fused_step(product, lambda jobs: [job() for job in jobs])
    for size in 300, 90, 700:  # its memory serves a smaller batch, and grows for a larger
        batch = (
            [part[:size] for part in fused.held_out] if isinstance(fused, CSLM) else [2 + torch.arange(size)]
        )
        for module in fused, plain:
            module.on_fit_start()
        plain.zero_grad()
        (loss := plain.loss(*batch)).backward()
        assert step(*(part.numpy() for part in batch)) == pytest.approx(loss.item(), rel=error)
        for ours, theirs in zip(fused.parameters(), plain.parameters(), strict=True):
            found, wanted = ours.grad.to_dense(), theirs.grad.to_dense()
            assert wanted.norm() > 0 and (found - wanted).norm() <= error * wanted.norm()


def weights(module, **options):
    fit(module, "it", Runtime(**options))
    return torch.cat([part.detach().flatten() for part in module.parameters()])


def test_training_ends_where_autograd_and_torchs_adam_do(new):
    start = torch.cat([part.detach().flatten() for part in new().parameters()])
    fused, plain = (weights(new(), threads=3, kernels=kernels, flags=FLOAT32) for kernels in (True, False))
    assert 0 < (fused - plain).norm() < 0.01 * (plain - start).norm()


def test_a_second_thread_changes_no_byte(new):
    assert torch.equal(weights(new(), threads=1), weights(new(), threads=2))


@pytest.mark.parametrize(
    ("has_it", "flags", "precision"),
    [
        (True, {}, "bf16-mixed"),
        (False, {}, "32-true"),
        (True, FLOAT32, "32-true"),
        (False, {"precision": "bf16-mixed"}, "bf16-mixed"),
    ],
)
def test_bfloat16_is_used_where_the_cpu_has_it_and_recorded(
    monkeypatch, capsys, topic_splits, has_it, flags, precision
):
    calls = []
    monkeypatch.setattr(fused_descent, "cpu_has_bfloat16", lambda: has_it)
    monkeypatch.setattr(fused_descent, "in_bfloat16", lambda *three: calls.append(layers.in_bfloat16(*three)))
    task = SpanTagging(topic_splits, epochs=3, lr=0.01, batch_size=64, seed=1, units=8)
    score = task.evaluate(Embedding(VECTORS.words, np.eye(4).repeat(10, axis=0)), Runtime(2, flags=flags))
    assert score.details["precision"] == precision and bool(calls) == (precision == "bf16-mixed")
    assert score.score > 90
    assert ("far slower" in capsys.readouterr().err) == (precision == "bf16-mixed" and not has_it)


def test_a_subclass_of_cslm_trains_its_own_layers(topics):
    class Blind(CSLM):
        def forward(self, history):
            return super().forward(0 * history)

    settings = {"hidden": 8, "shortlist": 100, "softmax": "sampled", "samples": 16, "batch_size": 512}
    model = Blind(topics, dim=4, seed=1, epochs=1, lr=0.01, held_out=1000, **settings)
    assert model.learn("it", Runtime(1)).words == topics.words[:1]


def test_dense_adam_equals_torchs_and_goes_on_from_its_state():
    def trained(*kinds):
        table, state = torch.nn.Parameter(torch.linspace(-2, 2, 30).view(5, 6)), None
        table.grad = torch.zeros_like(table)
        for kind in kinds:
            optimizer = kind([table], lr=0.1, eps=0.01)
            _ = state and optimizer.load_state_dict(state)
            for _ in range(3):
                table.grad.copy_(table.detach().sin())
                optimizer.step()
            state = optimizer.state_dict()
        return table

    for kinds in (DenseAdam, torch.optim.Adam), (torch.optim.Adam, DenseAdam):
        torch.testing.assert_close(trained(*kinds), trained(torch.optim.Adam, torch.optim.Adam))


@pytest.mark.parametrize(("is_tanh", "exact"), [(True, np.tanh), (False, lambda x: np.maximum(x, 0))])
def test_the_activations_are_numpys_and_keep_a_nan(is_tanh, exact):
    given = np.append(np.linspace(-20, 20, 100_001), [np.nan, 1e30, -np.inf]).astype(np.float32)
    dense.activate(values := given[None].copy(), np.zeros_like(given), is_tanh)
    np.testing.assert_allclose(values[0], exact(given.astype(np.float64)), rtol=0, atol=3e-7)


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
