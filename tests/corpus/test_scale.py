"""What holds however long the corpus is: 64-bit counts and offsets, and memory that does not follow it."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib import format as npy

from embedlab import EmbedlabError
from embedlab.corpus import build, vocabulary
from embedlab.corpus.dependencies import Contexts
from embedlab.corpus.passages import Passage
from embedlab.corpus.tokens import END, UNKNOWN, Arcs, Corpus
from embedlab.formats.arrays import ArrayFile, appending, laid_out
from embedlab.formats.text import read_words
from embedlab.models.cslm import CSLM
from embedlab.models.shards import Shard
from embedlab.models.skipgram import SkipGram
from embedlab.system.runtime import Runtime
from tests.conftest import build_corpus
from tests.corpus.test_corpus import context_name

FAR = 2**32 + 1024


def column(path, values):
    with appending(path, "<i4") as append:
        for part in np.array_split(values, 3):
            append(part)
    return ArrayFile(path)


class FarColumn(ArrayFile):
    def chunks(self):
        """The zeros are not read from the file, since they are 16 GB."""
        yield from [np.zeros(1 << 20, np.int8)] * 4096
        with self.reader() as read:
            yield read(2**32, len(self))


def far_column(path, values):
    """Zeros, which take no room on disk, and then the values from position FAR."""
    with path.open("wb") as file:
        header = {"descr": "<i4", "fortran_order": False, "shape": (FAR + len(values),)}
        npy.write_array_header_1_0(file, header)
        file.seek(4 * FAR, 1)
        file.write(np.array(values, "<i4").data)
    return FarColumn(path)


@pytest.fixture
def far(tmp_path):
    """Over 2^32 of word 0, and then a parsed sentence of words 1, 2 and 3."""
    columns = {"tokens": [END, 1, 2, 3, END], "heads": [0, 1, 0, -1, 0], "labels": [0, 0, 0, 1, 0]}
    tokens, heads, labels = (far_column(tmp_path / name, values) for name, values in columns.items())
    yield Corpus(list("abcd"), np.array([FAR, 1, 1, 1]), tokens, FAR + 3), Arcs(heads, labels, ["l", "r"])
    for name in columns:
        (tmp_path / name).unlink()


@pytest.mark.slow
def test_windows_are_trained_on_past_position_2_to_the_32(far):
    corpus, _ = far
    spans = corpus.spans(1 << 28)
    assert spans[-1].tolist() == [FAR + 1, FAR + 5]
    model = SkipGram(corpus, dim=8, window=1, negatives=2, subsample=1e-4, seed=1, epochs=1, lr=0.1)
    keep = model.streams[0].keep
    assert keep[0] / 2**32 == pytest.approx(0.0101) and keep[1] == 2**32
    shard = Shard(np.array([[FAR, FAR + 5]]), 1, 0)
    assert model.streams[0].examples(shard)[0].tolist() == [[2, -1], [1, 3], [2, -1]]
    model.train_fused(shard)
    assert model.outputs.any(dim=1).all()
    assert model.units(Shard(spans, 1, 0), 0) == FAR + 3


def test_pairs_and_ngrams_are_made_past_position_2_to_the_32(far):
    corpus, arcs = far
    keys = np.array([1 << 32, (2 << 32) + 1, (2 << 32) + 3, (3 << 32) + 2])
    contexts = Contexts(corpus, arcs, keys, np.ones(4), np.array([0, 0, 1, 3, 4]))
    words, ids = contexts.pairs(np.array([[FAR, FAR + 5]]))
    assert (words.tolist(), [context_name(contexts, context) for context in ids]) == (
        [2, 1, 2, 3],
        ["b/l", "c/l^-1", "d/r", "c/r^-1"],
    )

    sizes = {"hidden": 4, "shortlist": 4, "samples": 2, "batch_size": 8, "held_out": 1}
    model = CSLM(corpus, dim=2, seed=1, epochs=1, lr=0.1, softmax="full", **sizes)
    history, targets = model.ngrams(np.array([FAR]))
    assert (history[-1].tolist(), targets.tolist()) == ([5, 5, 1, 2], [1, 2, 3])
    assert model.spans.max() > 2**32 and model.spans.nbytes < 2**26


def test_words_are_counted_past_2_to_the_32(tmp_path, monkeypatch):
    bincount = np.bincount
    monkeypatch.setattr(np, "bincount", lambda *args, **options: bincount(*args, **options) << 31)
    with vocabulary.WordCounter(True, 0, tmp_path) as counter:
        for _ in range(3):
            counter.add(["", "a", "A", "b"], np.arange(4, dtype=np.int32))
        words, counts = counter.vocabulary(1)
    assert (words, counts.tolist(), counter.size) == (["a", "b"], [6 << 31, 3 << 31], 9 << 31)


@given(st.lists(st.tuples(st.integers(-5, 25), st.integers(0, 30)), max_size=5))
def test_a_column_gathers_spans_with_gaps_between_and_beyond(tmp_path, starts_and_sizes):
    values = column(tmp_path / "a.npy", np.arange(20))
    spans = np.array([(start, start + size) for start, size in starts_and_sizes], np.int64).reshape(-1, 2)
    rows = [[x if 0 <= x < 20 else -7 for x in range(*span)] for span in spans]
    gathered = values.gather(spans, -7)
    assert gathered.tolist() == [x for row in rows for x in [*row, -7]]
    assert [gathered[start:stop].tolist() for start, stop in laid_out(spans)] == rows
    assert np.load(tmp_path / "a.npy").tolist() == list(range(20))


def test_a_column_that_is_cut_short_in_use_is_an_error(tmp_path):
    values = column(tmp_path / "a.npy", np.arange(20))
    values.path.write_bytes(values.path.read_bytes()[:-4])
    with pytest.raises(EmbedlabError, match="cut short"):
        values.gather(np.array([[0, 20]]), 0)


@pytest.mark.parametrize("budget", [0, 2000, 1 << 26])
@given(st.lists(st.text("aAbBcd \n", max_size=30), max_size=8))
@pytest.mark.slow
def test_the_corpus_is_the_same_whatever_the_budget(tmp_path, budget, blocks):
    blocks = ["x X ", *(f"{block} " for block in blocks)]
    passages = (Passage(*part) for part in read_words(blocks))
    metadata = build.build(passages, tmp_path, name="it", min_count=2, lowercase=True, budget=budget)
    sentences = [words for line in "".join(blocks).lower().split("\n") if (words := line.split())]
    counts = Counter(word for sentence in sentences for word in sentence)
    corpus = Corpus.open(tmp_path)
    assert dict(zip(corpus.words, corpus.counts, strict=True)) == {w: n for w, n in counts.items() if n > 1}
    ids = {word: index for index, word in enumerate(corpus.words)}
    expected = [i for sentence in sentences for i in [*(ids.get(word, UNKNOWN) for word in sentence), END]]
    assert np.load(corpus.tokens.path).tolist() == expected
    assert (metadata["size"], metadata["sentences"]) == (counts.total(), len(sentences))


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.slow
def test_rare_spellings_do_not_pile_up_in_memory(tmp_path):
    def count(budget):
        order = np.arange(1001, dtype=np.int32)
        passages = (Passage(["a", *(f"{i}.{j}" for j in range(1000))], order) for i in range(80))
        return peak_bytes(
            lambda: build.build(passages, tmp_path, name="", min_count=2, lowercase=True, budget=budget)
        )

    assert count(3 << 20) < 3 << 20 < count(1 << 30) / 3


def test_dependency_contexts_are_the_same_whatever_the_budget(topics, tmp_path):
    small, large = (
        Contexts.count(topics, topics.arcs, 440, Runtime(memory_mb=mb, scratch=tmp_path)) for mb in (0, 9)
    )
    tokens, heads = np.load(topics.tokens.path), np.load(topics.arcs.heads.path)
    arcs = np.flatnonzero(heads)
    expected = [n for ids in (tokens[arcs], tokens[arcs + heads[arcs]]) for n in np.bincount(ids) if n >= 440]
    assert 0 < len(expected) < 80 and sorted(small.counts) == sorted(expected)
    assert (small.keys.tolist(), small.counts.tolist()) == (large.keys.tolist(), large.counts.tolist())


def test_a_long_parsed_sentence_stays_in_one_span(tmp_path):
    lines = [f"{index + 1}\tw\t_\t_\t_\t_\t{min(index, 1)}\tdep\t_\t_\n" for index in range(25_000)]
    (tmp_path / "long.conllu").write_text("".join(lines) + "\n" + "".join(lines[:2]))
    corpus = build_corpus(tmp_path / "long.conllu", tmp_path / "corpus")
    assert corpus.spans(256).tolist() == [[0, 25_001], [25_001, 25_004]]
