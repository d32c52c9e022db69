"""The Triton kernels against those of the CPU: on a GPU if there is one, and else in Triton's interpreter."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from embedlab.models.cbow import CBOW
from embedlab.models.deps import Deps
from embedlab.models.glove import GloVe
from embedlab.models.kernels import glove, negative_sampling
from embedlab.models.skipgram import SkipGram
from embedlab.system.runtime import Runtime
from embedlab.training.cuda import in_flight
from tests.models import test_joint
from tests.models.test_kernels import COMMON, randomised

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
pytest.importorskip("triton")

from embedlab.models.cuda import glove as cuda_glove  # noqa: E402
from embedlab.models.cuda import joint as cuda_joint  # noqa: E402
from embedlab.models.cuda import negative_sampling as cuda_sampling  # noqa: E402
from embedlab.models.cuda.softmax import MeanCrossEntropy  # noqa: E402


def there(*arrays):
    return [torch.tensor(np.asarray(array), device=DEVICE) for array in arrays]


def assert_same_change(start, expected, result, within):
    assert np.abs(result.cpu().numpy() - expected).max() < within * np.abs(expected - start).max()


@pytest.mark.parametrize(
    ("kind", "dim", "negatives", "width"),
    [(SkipGram, 200, 5, 10), (SkipGram, 301, 20, 34), (CBOW, 7, 1, 2), (CBOW, 200, 5, 10), (Deps, 50, 15, 1)],
)
def test_negative_sampling(topics, kind, dim, negatives, width):
    model, random = randomised(kind, topics, dim, negatives), np.random.default_rng(0)
    sources = np.array([random.permutation(40)[:width] for _ in range(20)], np.int32)
    sources[np.arange(width) > random.integers(width, size=(20, 1))] = -1
    targets = np.array([random.permutation(40)[: 1 + negatives] for _ in range(20)], np.int32)
    targets[::4, -1] = -1
    start = model.inputs.numpy(), model.outputs.numpy()
    expected, tables = [table.copy() for table in start], there(*start)

    loss, _ = negative_sampling.update(*expected, sources, targets, 0.05, kind is CBOW)
    examples = there(sources[:, ::-1].copy(), targets)  # on the device, the -1s of a row may come first
    assert float(cuda_sampling.update(*tables, *examples, 0.05, kind is CBOW, 1)) == pytest.approx(loss, 2e-3)
    for table in zip(start, expected, tables, strict=True):
        assert_same_change(*table, within=0.01)
        assert not table[2][:, dim:].any()


@pytest.mark.parametrize(
    ("dim", "changes"),
    [(7, {"min_n": 9, "max_n": 9}), (200, {"dependency_weight": 0.5}), (600, {"min_n": 1, "max_n": 6})],
)
def test_joint_model(topics, dim, changes):
    model = test_joint.randomised(topics, dim, **changes)
    examples = test_joint.examples_for(model, 6)
    loss, _, expected = test_joint.fused(model, *examples)
    start = model.inputs.numpy(), model.outputs.numpy()
    arguments = there(*start, model.ngram_rows, model.shares, *examples, model.weights)
    assert float(cuda_joint.update(*arguments, 0.05, 1)) == pytest.approx(loss, 1e-4)
    for table in zip(start, expected, arguments, strict=False):
        assert_same_change(*table, within=0.001)


@pytest.mark.parametrize("programs", [3, 64])
def test_programs_share_out_the_examples_and_lose_no_update(programs):
    inputs, outputs = there(np.ones((50, 8), np.float32), np.zeros((1, 8), np.float32))
    examples = there(np.arange(50)[:, None], np.zeros((50, 1), np.int64))
    loss = cuda_sampling.update(inputs, outputs, *examples, 2**-20, False, programs)
    assert float(loss) == pytest.approx(50 * np.log(2), 1e-3)
    assert outputs[0].tolist() == pytest.approx([25 * 2**-20] * 8, 2e-3)


@pytest.mark.parametrize("dim", [1, 50, 200])
def test_glove(topics, dim):
    model = GloVe(topics, dim=dim, window=3, x_max=100, **COMMON)
    model.words[:, :dim] *= dim**0.75
    cells = next(model.count(Runtime()))[:60]
    start = model.words.numpy(), model.contexts.numpy()
    expected, tables = [table.copy() for table in start], there(*start)
    loss = glove.update(*expected, cells, 0.05, dim, 0.5)
    (rows,) = there(cells.view(np.int32).reshape(-1, 4))
    assert float(cuda_glove.update(*tables, rows, 0.05, dim, 1, 0.5)) == pytest.approx(loss, 1e-4)
    for result, wanted in zip(tables, expected, strict=True):
        np.testing.assert_allclose(result.cpu(), wanted, rtol=1e-3, atol=2e-5)


@pytest.mark.parametrize("classes", [1, 40, 5000])
def test_cross_entropy(classes):
    random = np.random.default_rng(0)
    logits, targets = there(random.normal(0, 9, (6, classes)).astype("f4"), random.integers(classes, size=6))
    expected = cross_entropy(logits.requires_grad_(), targets)
    result = MeanCrossEntropy.apply(logits.clone(), targets)
    torch.testing.assert_close(result, expected)
    torch.testing.assert_close(*(torch.autograd.grad(loss, logits) for loss in (result, expected)))


def test_fewer_examples_run_at_once_where_one_row_is_busy():
    spread, busy = torch.arange(1000)[:, None], torch.tensor([[7, -1]] * 250 + [[-1, -1]] * 750)
    assert [in_flight(2, 500, spread), in_flight(2, 500, spread, busy), in_flight(0.1, 500, busy)] == [
        500,
        8,
        1,
    ]


def test_the_kernels_use_only_what_the_oldest_triton_has():
    """Each of these is in Triton 3.2, which PyTorch 2.6 brings. Look there before adding one."""
    known = """abs arange atomic_add cdiv constexpr debug_barrier dot exp float32 int32 int64 load log max
        maximum minimum num_programs program_id rsqrt sigmoid store sum tensor trans where zeros"""
    source = "".join(path.read_text() for path in Path(cuda_glove.__file__).parent.glob("*.py"))
    assert set(re.findall(r"\btl\.(\w+)", source)) <= set(known.split())


@pytest.mark.slow
def test_the_kernels_compile_for_real_gpus_within_their_shared_memory(tmp_path):
    env = {**os.environ, "TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    script = Path(__file__).with_name("compile_kernels.py")
    sizes = subprocess.run(
        [sys.executable, script], env=env, check=True, stdout=subprocess.PIPE
    ).stdout.split()
    assert len(sizes) == 8 and max(map(int, sizes)) <= 64 << 10
