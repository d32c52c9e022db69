"""Kernels against the plain PyTorch steps, and those against autograd or figures worked out by hand."""

import math

import numpy as np
import pytest
import torch
from torch.nn.functional import embedding, logsigmoid

from embedlab.corpus.tokens import END, UNKNOWN
from embedlab.models.cbow import CBOW
from embedlab.models.deps import Deps
from embedlab.models.glove import GloVe
from embedlab.models.kernels import glove, negative_sampling, sampling
from embedlab.models.skipgram import SkipGram
from embedlab.system.runtime import Runtime
from embedlab.training.adam import DeviceRowAdam, RowAdam

COMMON = {"seed": 1, "epochs": 1, "lr": 0.05}


def randomised(kind, corpus, dim, negatives=5, spread=1.0):
    extra = {"context_min_count": 1} if kind is Deps else {"window": 3, "subsample": 0}
    model = kind(corpus, dim=dim, negatives=negatives, **extra, **COMMON)
    model.prepare(Runtime())
    random = torch.Generator().manual_seed(dim)
    for table in model.inputs, model.outputs:
        table[:, :dim] = spread * torch.randn(len(table), dim, generator=random) / dim**0.25
    return model


@pytest.mark.parametrize("kind", [SkipGram, CBOW, Deps])
@pytest.mark.parametrize(("dim", "negatives"), [(1, 1), (7, 5), (8, 6), (50, 15), (200, 5), (301, 11)])
def test_negative_sampling_kernel_equals_the_plain_step(topics, kind, dim, negatives):
    model = randomised(kind, topics, dim, negatives)
    random = np.random.default_rng(0)
    width = 1 if kind is Deps else 6
    sources = np.array([random.permutation(40)[:width] for _ in range(30)], np.int32)
    sources[np.arange(width) > random.integers(width, size=(30, 1))] = -1
    targets = np.array([random.permutation(40)[: 1 + negatives] for _ in range(30)], np.int32)
    targets[::4, -1] = -1
    inputs, outputs = model.inputs.numpy().copy(), model.outputs.numpy().copy()

    loss, predictions = negative_sampling.update(inputs, outputs, sources, targets, 0.05, kind is CBOW)
    rows = zip(torch.from_numpy(sources).split(1), torch.from_numpy(targets).split(1), strict=True)
    plain_loss = sum(float(model.plain_step(*example, 0.05)) for example in rows)

    assert loss == pytest.approx(plain_loss, rel=1e-4)
    assert predictions == (30 if kind is CBOW else (sources >= 0).sum())
    np.testing.assert_allclose(inputs, model.inputs, atol=2e-5)
    np.testing.assert_allclose(outputs, model.outputs, atol=2e-5)
    assert not inputs[:, dim:].any() and not outputs[:, dim:].any()


@pytest.mark.parametrize("kind", [SkipGram, CBOW])
def test_a_row_that_occurs_twice_in_an_example_takes_both_steps(topics, kind):
    model = randomised(kind, topics, 16)
    sources, targets = np.array([[3, 3, 5]], np.int32), np.array([[1, 2, 2, 4, 4, 4, 2, 9]], np.int32)
    before = [table.numpy().copy() for table in (model.inputs, model.outputs)]
    after = [table.copy() for table in before]
    negative_sampling.update(*after, sources, targets, 1e-3, kind is CBOW)
    model.plain_step(torch.from_numpy(sources), torch.from_numpy(targets), 1e-3)
    for start, fused, plain in zip(before, after, (model.inputs, model.outputs), strict=True):
        # The kernel's second step sees its first, which matters only in the square of the rate.
        assert np.abs(fused - plain.numpy()).max() < 0.02 * np.abs(fused - start).max()


def test_the_loss_stays_true_for_large_scores(topics):
    model = randomised(SkipGram, topics, 8, spread=8)
    sources, targets = np.arange(8, dtype=np.int32)[None], np.arange(6, dtype=np.int32)[None]
    loss, _ = negative_sampling.update(
        model.inputs.numpy(), model.outputs.numpy(), sources, targets, 0.0, False
    )
    plain_loss = float(model.plain_step(torch.from_numpy(sources), torch.from_numpy(targets), 0))
    assert loss > 500 and loss == pytest.approx(plain_loss, rel=1e-5)


@pytest.mark.parametrize(("kind", "undivided"), [(SkipGram, 1), (CBOW, 3)])
def test_the_plain_step_descends_the_objective(topics, kind, undivided):
    model = randomised(kind, topics, 8)
    inputs, outputs = (table.detach().clone().requires_grad_() for table in (model.inputs, model.outputs))
    x = inputs[[4, 5, 6]].mean(0, keepdim=True) if kind is CBOW else inputs[[4, 5, 6]]
    loss = -logsigmoid(x @ outputs[1]).sum() - logsigmoid(-x @ outputs[[2, 3]].T).sum()
    loss.backward()
    reported = model.plain_step(torch.tensor([[4, 5, 6, -1]]), torch.tensor([[1, 2, -1, 3]]), 0.1)
    torch.testing.assert_close(reported, loss)
    torch.testing.assert_close(model.inputs, inputs - 0.1 * undivided * inputs.grad)
    torch.testing.assert_close(model.outputs, outputs - 0.1 * outputs.grad)


@pytest.mark.parametrize(("dim", "clip"), [(1, None), (8, 0.5), (50, None), (203, 0.5)])
def test_glove_kernel_equals_the_plain_step(topics, dim, clip):
    model = GloVe(topics, dim=dim, window=3, x_max=100, clip=clip, **COMMON)
    model.words[:, :dim] *= dim**0.75
    cells = next(model.count(Runtime()))[:200]
    words, contexts = model.words.numpy().copy(), model.contexts.numpy().copy()
    loss = glove.update(words, contexts, cells, 0.05, dim, model.clip)
    plain_loss = sum(float(model.plain_step(*(torch.tensor([x]) for x in cell))) for cell in cells.tolist())
    assert loss == pytest.approx(plain_loss, rel=1e-4)
    np.testing.assert_allclose(words, model.words, rtol=1e-4, atol=2e-5)
    np.testing.assert_allclose(contexts, model.contexts, rtol=1e-4, atol=2e-5)


def test_one_glove_update_by_hand(corpus_of):
    model = GloVe(corpus_of("a b"), dim=1, window=1, x_max=16, **COMMON)
    model.words[0, 0], model.contexts[1, 0] = 2, 3
    cells = np.concatenate(list(model.count(Runtime())))
    words = model.words.numpy()
    loss = glove.update(words, model.contexts.numpy(), cells[cells["word"] == 0], 0.05, 1)
    # The count is 1, so the weight is (1/16)^0.75 = 1/8, the miss 2*3 - ln 1 = 6, and the error 3/4.
    assert loss == pytest.approx(0.5 * 36 / 8)
    columns = [0, glove.BIAS, glove.VECTOR_SQUARES, glove.BIAS_SQUARES]
    assert words[0, columns] == pytest.approx([2 - 0.1125, -0.75, 1 + 0.1125**2, 1 + 0.75**2])


def windows(tokens, window, keep=(2**32,) * 10, seed=0):
    spans = np.array([[0, len(tokens)]])
    return sampling.windows(
        np.array(tokens, np.int32), spans, np.array(keep, np.uint64), window, np.uint64(seed)
    )


def test_windows_skip_dropped_words_and_stop_at_sentence_ends():
    keep = [2**32] * 9 + [0]
    contexts, centres = windows([0, UNKNOWN, 1, 9, 2, END, 3, END, 4, 5, END], 1, keep)
    assert centres.tolist() == [0, 1, 2, 4, 5]
    assert contexts.tolist() == [[1, -1], [0, 2], [1, -1], [5, -1], [4, -1]]


def test_the_radius_is_uniform():
    contexts, _ = windows([1] * 40_000, 4)
    shares = np.bincount((contexts >= 0).sum(axis=1), minlength=9) / 40_000
    assert shares[2::2] == pytest.approx([0.25] * 4, abs=0.01)


def test_subsampling_keeps_sqrt_t_over_f_plus_t_over_f():
    keep = sampling.keep_thresholds(np.array([990, 10]), 0.0099)  # t/f is 0.01 and 0.99
    _, centres = windows([0, 1] * 50_000, 1, keep)
    assert np.bincount(centres) / 50_000 == pytest.approx([math.sqrt(0.01) + 0.01, 1], abs=0.005)


def test_negatives_follow_their_weights_and_are_never_the_positive():
    weights = np.array([100.0, 30, 30, 5, 1, 34])
    targets = sampling.with_negatives(
        np.full(50_000, 5, np.int32), 4, 1, sampling.alias_table(weights), np.uint64(7)
    )
    assert (targets[:, 0] == 5).all()
    shares = np.bincount(targets[:, 1:].ravel() + 1, minlength=7) / 200_000
    assert shares == pytest.approx(np.array([34, 100, 30, 30, 5, 1, 0]) / 200, abs=0.004)


def test_a_draw_of_negatives_serves_rows_a_stride_apart():
    table = sampling.alias_table(np.ones(1_000_000))
    targets = sampling.with_negatives(np.zeros(6 * sampling.STRIDE, np.int32), 5, 3, table, np.uint64(1))
    draws = targets.reshape(2, 3, -1, 6)
    assert (draws == draws[:, :1]).all() and len(np.unique(targets, axis=0)) == 2 * sampling.STRIDE


@pytest.mark.parametrize("width", [1, 50])
def test_row_adam_equals_torchs_sparse_adam(width):
    def trained(kind):
        random = torch.Generator().manual_seed(0)
        table = torch.nn.Parameter(torch.randn(30, width, generator=random))
        optimizer = kind([table], lr=0.1)
        for size in 40, 1, 25:
            rows = torch.randint(20, (size,), generator=random)
            embedding(rows, table, sparse=True).sin().sum().backward()
            optimizer.step()
            optimizer.zero_grad()
        return table

    for kind in RowAdam, DeviceRowAdam:
        torch.testing.assert_close(trained(kind), trained(torch.optim.SparseAdam))
