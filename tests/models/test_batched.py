"""The PyTorch path that other devices take, run on the CPU."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from embedlab.corpus.dependencies import Contexts, read_arcs
from embedlab.corpus.tokens import END, UNKNOWN
from embedlab.models import negative_sampling
from embedlab.models.batched import sampling as batched
from embedlab.models.batched.collisions import damping
from embedlab.models.kernels import sampling
from embedlab.models.skipgram import SkipGram
from embedlab.system.runtime import Runtime


def random():
    return torch.Generator().manual_seed(0)


def windows(tokens, keep, window):
    """The rows of context words that are not empty, and their centres."""
    contexts = batched.windows(batched.Text.of(None, tokens, random()), keep, window)
    usable = (contexts >= 0).any(dim=1)
    return contexts[usable], tokens[usable]


@given(st.lists(st.sampled_from([0, 1, 2, 3, UNKNOWN, END]), max_size=30))
def test_windows_equal_the_kernels(tokens):
    tokens, keep = np.array([*tokens, END], np.int32), np.array([2**32, 2**32, 0, 2**32])
    expected = sampling.windows(tokens, np.array([[0, len(tokens)]]), keep.astype(np.uint64), 1, np.uint64(0))
    contexts, centres = windows(torch.from_numpy(tokens), torch.from_numpy(keep), 1)
    assert centres.tolist() == expected[1].tolist()
    assert [row[row >= 0].tolist() for row in contexts] == [row[row >= 0].tolist() for row in expected[0]]


def test_wide_windows_have_a_uniform_radius_and_stay_in_their_sentence():
    tokens = torch.tensor(([0] * 999 + [END] + [1] * 999 + [END]) * 20)
    contexts, centres = windows(tokens, torch.tensor([2**32, 2**30]), 4)
    assert ((contexts == centres[:, None]) | (contexts == -1)).all()
    assert (centres.bincount() / 19_980).tolist() == pytest.approx([1, 0.25], abs=0.01)
    shares = (contexts >= 0).sum(dim=1).bincount() / len(contexts)
    assert shares[2::2].tolist() == pytest.approx([0.25] * 4, abs=0.015)


def test_pairs_equal_the_kernels(topics):
    contexts, spans = Contexts.count(topics, topics.arcs, 440, Runtime()), topics.spans(100)[::-2]
    arcs = read_arcs(topics, topics.arcs, spans)
    made = batched.placed(*map(torch.from_numpy, arcs), torch.from_numpy(contexts.keys))
    expected = np.column_stack(contexts.placed(*arcs)).tolist()
    assert expected and sorted(np.column_stack(made).tolist()) == sorted(expected)


def test_negatives_follow_their_weights_and_are_never_the_positive():
    table = torch.from_numpy(sampling.alias_table(np.array([100.0, 30, 30, 5, 1, 34]))).long()
    targets = batched.with_negatives(torch.full((50_000,), 5), 4, table, random())
    assert (targets[:, 0] == 5).all()
    shares = (targets[:, 1:].flatten() + 1).bincount(minlength=7) / 200_000
    assert shares.tolist() == pytest.approx(np.array([34, 100, 30, 30, 5, 1, 0]) / 200, abs=0.004)


def test_only_a_crowded_rows_updates_are_scaled_down():
    factors = damping(torch.tensor([0] * 11 + [1, 1, 2]), torch.tensor([0.5] * 13 + [9]), 3)
    assert factors.tolist() == pytest.approx([0.2] * 11 + [1] * 3)


def test_large_batches_of_few_words_train_only_with_damping(topics, monkeypatch):
    def last_loss():
        model = SkipGram(topics, dim=12, window=3, negatives=5, subsample=0, seed=1, epochs=1, lr=0.025)
        sources, positives = model.streams[0].examples_on_device(
            negative_sampling.Shard(model.spans(), 1, 0), random()
        )
        for rows in torch.arange(len(sources)).split(2000) * 2:
            targets = batched.with_negatives(positives[rows], 5, model.streams[0].noise_on_device, random())
            loss = model.plain_step(sources[rows].long(), targets, 0.025)
        return float(loss / (sources[rows] >= 0).sum())

    assert last_loss() < 3
    monkeypatch.setattr(negative_sampling, "OVERLAP", 0)
    assert not last_loss() < 6 * math.log(2)  # that of no training
