"""The block schedule, under which threads give the same bytes every time."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embedlab.models.cbow import CBOW
from embedlab.models.cslm import CSLM
from embedlab.models.deps import Deps
from embedlab.models.glove import GloVe
from embedlab.models.kernels import blocks, sampling
from embedlab.models.shards import BlockSchedule, Shard
from embedlab.models.skipgram import SkipGram
from embedlab.system.runtime import Runtime
from tests.models.test_models import make, share_with_a_neighbour_on_topic


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize(
    ("kind", "repeatable"), [(GloVe, None), (Deps, None), (SkipGram, True), (CBOW, True), (CSLM, None)]
)
@pytest.mark.slow
def test_the_same_seed_gives_the_same_bytes_on_several_threads(topics, kind, repeatable, threads):
    runtime = Runtime(threads=threads, repeatable=repeatable)
    settings = {"batch_size": 512} if kind is CSLM else {}
    first, second = (make(kind, topics, **settings).learn("it", runtime) for _ in range(2))
    assert first.vectors.tobytes() == second.vectors.tobytes()
    alone = make(kind, topics, **settings).learn("it", Runtime(threads=1))
    assert share_with_a_neighbour_on_topic(first) >= share_with_a_neighbour_on_topic(alone) - 0.1


def test_there_may_be_more_threads_than_rows(corpus_of):
    corpus = corpus_of("1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n2\tb\t_\t_\t_\t_\t1\tdep\t_\t_\n\n" * 200)
    for kind in GloVe, Deps:
        assert len(make(kind, corpus).learn("it", Runtime(threads=7))) == 2


@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9))), min_size=1), st.integers(2, 4))
def test_each_example_is_trained_on_once_and_no_round_shares_a_row(parts, threads):
    calls, block_of = [], blocks.balanced(np.arange(10), threads)

    class Logged(ThreadPoolExecutor):
        def map(self, *arguments):
            calls.append([])
            return list(super().map(*arguments))

    def examples(shard):
        return np.array(parts[shard.seed], np.int32).reshape(-1, 2), 1

    def update(rows, block, seed, done):
        calls[-1].append(rows.tolist())
        return 0.5 * len(rows), len(rows)

    shards, expected = (
        [Shard(None, seed, 0) for seed in range(len(parts))],
        [list(r) for p in parts for r in p],
    )
    with Logged(threads) as pool:
        outcome = BlockSchedule(threads, (block_of, block_of), examples, update).train(shards, pool.map)
    assert outcome == (len(expected) / 2, len(expected), len(parts))
    assert sorted(row for turn in calls for rows in turn for row in rows) == sorted(expected)
    for turn in calls:
        touched = [{(side, row[side]) for row in rows for side in (0, 1)} for rows in turn]
        assert sum(map(len, touched)) == len(set().union(*touched))


def test_blocks_have_like_loads():
    loads = 1_000_000 // np.arange(1, 5000)
    sums = np.bincount(blocks.balanced(loads, 4), loads)
    assert sums.max() < 1.001 * sums.min()


def test_an_example_is_parted_by_block_and_its_negatives_stay_in_theirs():
    sources, block_of = np.array([[0, 1, 2], [1, -1, -1]], np.int32), np.array([0, 1, 0], np.int32)
    rows = blocks.split_by_block(np.array([7, 8], np.int32), sources, block_of, 2)
    assert rows.tolist() == [[7, 0, 2, -1], [7, 1, -1, -1], [8, 1, -1, -1]]
    table, members = sampling.alias_table(np.ones(3)), np.array([4, 7, 9], np.int32)
    targets = sampling.with_negatives(np.full(99, 7, np.int32), 5, 1, table, np.uint64(1), members)
    assert set(targets[:, 1:].ravel()) == {4, -1, 9}
