"""The joint model's kernel against its plain step, and the contexts that it and `structured` learn from."""

import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from embedlab.corpus.tokens import END
from embedlab.matrices import unit_rows
from embedlab.models.batched import sampling as batched
from embedlab.models.joint import Joint
from embedlab.models.kernels import joint, negative_sampling
from embedlab.models.shards import Shard
from embedlab.models.streams import Position, Text, Windows
from embedlab.models.structured import Structured
from embedlab.system.runtime import Runtime
from tests.conftest import TOPICS
from tests.models.test_models import learn, make


def whole(corpus, seed=0):
    return Shard(np.array([[0, len(corpus.tokens)]]), seed, 0)


def text_of(corpus):
    text = Text.of(shard := whole(corpus), corpus.tokens.gather(shard.spans, END))
    return text, np.flatnonzero(text.tokens >= 0)


def randomised(corpus, dim, **changes):
    model = make(Joint, corpus, dim=dim, **changes)
    model.prepare(Runtime())
    random = torch.Generator().manual_seed(dim)
    for table in model.inputs, model.outputs:
        table[:, :dim] = torch.randn(len(table), dim, generator=random) / dim**0.25
    return model


def examples_for(model, count):
    """With no target twice in a row, and with some rows short of targets or without any."""
    random, width = np.random.default_rng(0), len(model.weights)
    targets = np.array([random.permutation(len(model.outputs))[:width] for _ in range(count)], np.int32)
    targets[random.random(targets.shape) < random.random((count, 1))] = -1
    targets[3] = -1
    words = random.integers(40, size=count, dtype=np.int32)
    words[:3], words[-2:] = words[0], words[-1]  # runs of one word
    return words, targets


def fused(model, words, targets, rate=0.05):
    tables = [table.numpy().copy() for table in (model.inputs, model.outputs)]
    fixed = model.ngram_rows.numpy(), model.shares.numpy(), words, targets, model.weights.numpy()
    return *joint.update(*tables, *fixed, rate), tables


@pytest.mark.parametrize(
    ("dim", "changes"),
    [(1, {}), (7, {"position_weight": 0}), (50, {"dependency_weight": 0.7}), (200, {"min_n": 9, "max_n": 9})],
)
def test_the_kernel_equals_the_plain_step(topics, dim, changes):
    model = randomised(topics, dim, **changes)
    words, targets = examples_for(model, 30)
    loss, weight, (inputs, outputs) = fused(model, words, targets)
    rows = zip(
        torch.from_numpy(words).long().split(1), torch.from_numpy(targets).long().split(1), strict=True
    )
    assert loss == pytest.approx(sum(float(model.plain_step(*row, 0.05)) for row in rows), rel=1e-4)
    assert weight == pytest.approx(((targets >= 0) * model.weights.abs().numpy()).sum())
    np.testing.assert_allclose(inputs, model.inputs, atol=5e-5)
    np.testing.assert_allclose(outputs, model.outputs, atol=5e-5)
    assert not inputs[:, dim:].any() and not outputs[:, dim:].any()


def test_the_plain_step_descends_the_objective(topics):
    model = randomised(topics, 8, position_weight=0.5)
    word, targets = torch.tensor([5]), torch.arange(len(model.weights))[None]
    before, outputs = model.inputs.clone(), model.outputs.detach().clone().requires_grad_()
    x = model.vectors()[5].clone().requires_grad_()
    scores, weights = outputs[targets[0]] @ x, model.weights
    (loss := -(weights.abs() * logsigmoid(-weights.sign() * scores)).sum()).backward()

    torch.testing.assert_close(model.plain_step(word, targets, 0.1), loss)
    torch.testing.assert_close(model.outputs, outputs - 0.1 * outputs.grad)
    torch.testing.assert_close(model.vectors()[5], x - 0.1 * x.grad)
    ngram = model.ngram_rows[5, 0]
    torch.testing.assert_close(model.inputs[ngram] - before[ngram], -0.1 * model.shares[5] * x.grad)


def test_structured_on_its_kernel_equals_its_plain_step(topics):
    model = make(Structured, topics)
    for index, stream in enumerate(model.streams):
        model.output_table(index)[:, :12] = torch.randn(
            42, 12, generator=torch.Generator().manual_seed(index)
        )
        sources, positives = (ids[:20] for ids in stream.examples(whole(topics)))
        targets = np.column_stack([positives, (positives + 1) % 42])
        tables = [table.numpy().copy() for table in (model.inputs, model.output_table(index))]
        negative_sampling.update(*tables, sources, targets, 0.05, False)
        for row in zip(torch.from_numpy(sources).split(1), torch.from_numpy(targets).split(1), strict=True):
            model.plain_step(*row, 0.05, index)
        np.testing.assert_allclose(tables[0], model.inputs, atol=2e-5)
        np.testing.assert_allclose(tables[1], model.output_table(index), atol=2e-5)


def test_a_position_holds_a_word_an_unknown_word_or_the_edge(corpus_of):
    corpus = corpus_of("a b once a\nb a\n", min_count=2)
    names = [*corpus.words, "edge", "unknown"]
    found = {
        stream.offset: [names[context] for context in stream.around(*text_of(corpus))[:, 0]]
        for stream in Position.within(2, corpus, 0, 1)
    }
    assert found == {
        -2: ["edge", "edge", "b", "edge", "edge"],
        -1: ["edge", "a", "unknown", "edge", "b"],
        1: ["b", "unknown", "edge", "a", "edge"],
        2: ["unknown", "a", "edge", "edge", "edge"],
    }


def test_a_window_passes_over_unknown_words_and_stays_in_its_sentence(corpus_of):
    corpus = corpus_of("a b once a\nb\n", min_count=2)
    assert Windows(corpus, 1, 0, 1).around(*text_of(corpus)).tolist() == [[1, -1], [0, 0], [1, -1], [-1, -1]]


def test_each_stream_has_its_own_rows_of_the_outputs_and_dependencies_are_those_of_deps(topics):
    model = randomised(topics, 8, dependency_weight=1)
    words, targets = model.examples(whole(topics))
    columns = np.split(
        targets, np.cumsum([stream.width + stream.negatives for stream in model.streams])[:-1], 1
    )
    for stream, start, ids in zip(model.streams, model.starts, columns, strict=True):
        assert (ids[ids >= 0].min(), ids.max()) == pytest.approx((start, start + len(stream.counts)), abs=3)
        assert start <= ids[ids >= 0].min() and ids.max() < start + len(stream.counts)
    rows, slots = np.nonzero(ids[:, : stream.width] >= 0)
    found = zip(words[rows].tolist(), (ids[rows, slots] - start).tolist(), strict=True)
    wanted = zip(*(part.tolist() for part in stream.contexts.pairs(whole(topics).spans)), strict=True)
    assert sorted(found) == sorted(wanted)  # each word of this corpus has one dependent at most


def test_the_device_finds_the_contexts_that_the_cpu_does(topics):
    model = randomised(topics, 8, dependency_weight=1, window=1, subsample=1e-3)
    text, places = text_of(topics)
    tokens, bits = torch.from_numpy(text.tokens), torch.from_numpy(text.bits.astype(np.int64))
    there = batched.Text(text.shard.spans, tokens, bits, torch.Generator())
    assert 0 < len(text.kept(model.keep)) < len(places)
    assert there.stays(model.keep_on_device).nonzero()[:, 0].tolist() == text.kept(model.keep).tolist()
    for stream in model.streams:
        found = stream.around_on_device(there, torch.from_numpy(places))
        np.testing.assert_array_equal(np.sort(found), np.sort(stream.around(text, places)))


def test_the_device_makes_each_target_as_often_as_the_cpu_does(topics):
    model = randomised(topics, 8, dependency_weight=1, subsample=1e-2)

    def counts(examples):
        """How often each output row is a positive, and then how often it is a negative."""
        targets = np.concatenate([targets for _, targets in examples])
        kinds = targets + len(model.outputs) * (model.weights > 0).numpy()
        return np.bincount(kinds[targets >= 0], minlength=2 * len(model.outputs))

    here = counts(model.examples(whole(topics, seed)) for seed in range(8))
    random = torch.Generator().manual_seed(0)
    there = counts(model.examples_on_device(whole(topics), random) for _ in range(8))
    assert there.sum() == pytest.approx(here.sum(), rel=0.01)
    assert (np.abs(there - here) <= 10 * np.sqrt(here)).all()


def test_a_shape_that_every_word_has_does_not_limit_the_examples_in_flight(topics):
    model = randomised(topics, 8)
    model.max_collisions = 2
    model.ngram_rows = torch.arange(400).reshape(40, 10)
    model.ngram_rows[:, 0] = 0
    words, targets = torch.arange(40), torch.arange(40)[:, None]
    assert model.programs_for(words, targets) == 20
    assert model.programs_for(words, targets // 10) == 8


def test_structured_tells_left_from_right(corpus_of):
    lines = (f"left{n % 3} x{n % 5}\nx{n % 5} right{n % 3}\n" for n in range(3000))
    embedding, _ = learn(Structured, corpus_of("".join(lines)))
    left, other, right = unit_rows(embedding.vectors[embedding.rows(["left0", "left1", "right0"])])
    assert left @ other > 0.9 > left @ right + 0.3


def test_an_unseen_word_lands_among_those_that_are_spelt_like_it(topics):
    embedding, _ = learn(Joint, topics)
    for topic in TOPICS:
        (vector,) = embedding.unseen.vectors([topic[0].upper() + "77"])
        assert {word for word, _ in embedding.nearest(vector, 5)} <= set(topic)
