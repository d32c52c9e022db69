"""Hogwild threads draw negatives from parts of the targets. Kernels take 8 or 16 lanes."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab.models import streams
from embedlab.models.cbow import CBOW
from embedlab.models.joint import Joint
from embedlab.models.kernels import sampling
from embedlab.models.shards import Shard, by_part
from tests.conftest import ROOT
from tests.models.test_models import learn, share_with_a_neighbour_on_topic


def chances(table, ids, size):
    kept = table[:, 0] / 2**32
    return np.bincount(np.append(ids, ids[table[:, 1]]), np.append(kept, 1 - kept), size) / len(table)


@given(st.integers(1, 900), st.integers(2, 7), st.floats(0, 3))
def test_a_draw_from_a_random_part_follows_the_weights(size, parts, power):
    weights = np.arange(1.0, size + 1) ** -power
    noises = sampling.parted_noise(weights, parts)
    mean = np.mean([chances(*noise, size) for noise in noises], axis=0)
    np.testing.assert_allclose(mean, weights / weights.sum(), atol=1e-8)


@pytest.mark.parametrize(("parts", "shared"), [(3, 100), (16, 700)])
def test_under_zipfs_law_few_rows_are_in_two_parts_and_no_word_swamps_one(parts, shared):
    weights = np.arange(1.0, 70_001) ** -0.75
    noises = sampling.parted_noise(weights, parts)
    assert (np.bincount(np.concatenate([ids for _, ids in noises])) > 1).sum() < shared
    for noise in noises:
        assert (chances(*noise, len(weights)) <= np.maximum(weights / weights.sum(), 1 / 256) + 1e-8).all()


@pytest.mark.parametrize(
    ("targets", "threads", "parts"), [(8191, 2, 1), (8192, 2, 2), (13_000, 6, 3), (9000, 5, 1)]
)
def test_threads_share_parts_evenly_where_those_would_be_small(targets, threads, parts):
    stream = streams.Stream(np.ones(targets), 5)
    tables = [id(stream.noise_for(Shard(None, 0, 0, (part, threads)))[0]) for part in range(threads)]
    assert list(map(tables.count, tables)) == [threads // parts] * threads


def test_a_thread_keeps_to_its_part_until_it_is_two_shards_ahead():
    shards, seen, helped = [Shard(None, seed, 0, (seed % 2, 2)) for seed in range(10)], {}, threading.Event()

    def train(shard):
        seen.setdefault(threading.get_ident(), []).append(shard.seed)
        if shard.seed == 8:
            helped.set()
        elif shard.seed == 0:
            helped.wait(10)
        return shard.seed

    with ThreadPoolExecutor(2) as pool:
        assert sorted(by_part(train, shards, pool.map)) == list(range(10))
    assert sorted(seen.values()) == [[0], [1, 3, 5, 2, 7, 4, 9, 6, 8]]


@pytest.mark.parametrize("kind", [CBOW, Joint])
def test_training_in_parts_reaches_the_same_loss(topics, monkeypatch, kind):
    whole = learn(kind, topics, threads=2, epochs=6)[0]
    monkeypatch.setattr(streams, "_FEWEST", 1)
    monkeypatch.setattr(sampling, "_STRIPE", 1)
    parted = learn(kind, topics, threads=2, epochs=6)[0]
    assert parted.provenance["loss"] == pytest.approx(whole.provenance["loss"], rel=0.1)
    assert share_with_a_neighbour_on_topic(parted) == 1


@pytest.mark.slow
def test_with_the_lanes_that_this_cpu_does_not_take_the_kernels_equal_the_plain_steps(tmp_path):
    program = """import sys, pytest
from embedlab.native import jit, simd
simd.WIDE = 24 - simd.WIDE
simd.wide = simd._zeros(simd.WIDE)
from embedlab.models.kernels import joint, negative_sampling
for module in joint, negative_sampling:  # only these take the wide lanes, and they must pass the cache by
    module._update = jit.inline(module._update.made().py_func)
sys.exit(pytest.main(sys.argv[1:]))"""
    tests = (
        "test_kernels.py::test_negative_sampling_kernel_equals_the_plain_step",
        "test_joint.py::test_the_kernel_equals_the_plain_step",
    )
    command = [
        sys.executable,
        "-c",
        program,
        "-q",
        f"--basetemp={tmp_path / 'base'}",
        "-k",
        "not Deps",
        *tests,
    ]
    done = subprocess.run(command, cwd=ROOT / "tests/models", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
