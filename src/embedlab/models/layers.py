"""The layers of CSLM and the tagger on the CPU, forward and backward, without autograd.

They work on the weights of PyTorch's modules, and leave the gradients in their `grad`. A step is a few rounds
of jobs, which threads share. Which thread takes a job, and how many are at work, change no result.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import nn

from embedlab.matrices import Matrix
from embedlab.models.kernels import dense
from embedlab.models.kernels.dense import Floats, Places

Job = Callable[[], object]
Product = Callable[[Matrix, Matrix, Matrix], object]
"""Of two matrices, into a third. NumPy's is up to twice as fast as PyTorch's on AMD's processors."""

_COLUMNS = 384  # of a layer's weights, in a job
_TILE = 16


def in_bfloat16(left: Matrix, right: Matrix, out: Matrix) -> None:
    """The factors and the product are rounded to it, and sums are made in float32."""
    torch.from_numpy(out).copy_((_halved(left) @ _halved(right))[: len(left), : right.shape[1]])


def _halved(matrix: Matrix) -> torch.Tensor:
    """Filled up with zeros to whole tiles, since oneDNN compiles a product for each new shape."""
    if matrix.strides[0] < matrix.strides[1]:
        return _halved(matrix.T).T
    halved = torch.zeros([size + -size % _TILE for size in matrix.shape], dtype=torch.bfloat16)
    halved[: len(matrix), : matrix.shape[1]] = torch.from_numpy(matrix)
    return halved


def chunks(size: int, rows: int) -> list[slice]:
    count = -(-size // rows)
    return [slice(size * at // count, size * (at + 1) // count) for at in range(count)]


class Layer:
    """It keeps the `values` that it gave for a batch, and the `slopes` of the loss before its activation."""

    def __init__(self, width: int) -> None:
        self._memory = np.empty((2, 0, width), np.float32)

    def begin(self, size: int) -> None:
        if size > self._memory.shape[1]:
            self._memory = np.empty((2, size, self._memory.shape[2]), np.float32)
        self.values, self.slopes = self._memory[:, :size]


class Linear(Layer):
    """With tanh after it, or nothing."""

    def __init__(self, module: nn.Linear, below: Layer, product: Product, *, has_tanh: bool) -> None:
        super().__init__(module.out_features)
        (self._weights, self._weight_slopes), (self._bias, self._bias_slopes) = map(
            _arrays, module.parameters()
        )
        self._below, self._product, self._has_tanh = below, product, has_tanh

    def forward(self, rows: slice) -> None:
        self._product(self._below.values[rows], self._weights.T, values := self.values[rows])
        if self._has_tanh:
            dense.activate(values, self._bias, True)
        else:
            values += self._bias

    def backward(self, rows: slice) -> None:
        """From the slopes of its values, to those of the values of the layer below."""
        if self._has_tanh:
            dense.before_activation(self.slopes[rows], self.values[rows], True)
        self._product(self.slopes[rows], self._weights, self._below.slopes[rows])

    def learn(self) -> Iterator[Job]:
        for inputs in chunks(self._weights.shape[1], _COLUMNS):
            yield partial(
                self._product, self.slopes.T, self._below.values[:, inputs], self._weight_slopes[:, inputs]
            )
        yield partial(self.slopes.sum, axis=0, out=self._bias_slopes)


class _Position:
    """One place in the window, with its columns of a layer's weights."""

    def __init__(self, module: nn.Linear, at: int, column: int, table: Matrix) -> None:
        self.weights, self.weight_slopes = (
            array[:, at : at + table.shape[1]] for array in _arrays(module.weight)
        )
        self.is_first, self.bias_slopes = not at, _arrays(module.bias)[1]  # of its layer
        self.column, self.seen = column, np.full(len(table), -1)  # where its layer's outputs begin
        self.inputs, self.outputs = Layer(table.shape[1]), Layer(module.out_features)
        self.words = self.places = np.zeros(0, np.int64)


class Window(Layer):
    """Linear layers side by side over a window of words, of which each takes the next few, then tanh or relu.

    A word that stands at one position several times in a batch is multiplied once, which about halves
    the work.
    """

    def __init__(
        self, modules: Sequence[nn.Linear], table: Matrix, product: Product, *, is_tanh: bool
    ) -> None:
        *columns, width = np.cumsum([0, *(module.out_features for module in modules)]).tolist()
        super().__init__(width)
        self._table, self._product, self._is_tanh = table, product, is_tanh
        self._biases = [module.bias.detach().numpy() for module in modules]
        self._positions = [
            _Position(module, at, column, table)
            for module, column in zip(modules, columns, strict=True)
            for at in range(0, module.in_features, table.shape[1])
        ]

    def project(self, windows: Places) -> list[Job]:
        def job(position: _Position, ids: Places) -> None:
            position.words, position.places = dense.distinct(ids, position.seen)
            for layer in position.inputs, position.outputs:
                layer.begin(len(position.words))
            self._table.take(position.words, 0, position.inputs.values, "clip")
            self._product(position.inputs.values, position.weights.T, position.outputs.values)

        self._bias = np.concatenate(self._biases)
        pairs = sorted(
            zip(self._positions, windows.T.copy(), strict=True), key=lambda pair: -pair[0].weights.size
        )
        return [partial(job, *pair) for pair in pairs]

    def forward(self, rows: slice) -> None:
        for at in self._positions:
            dense.gather(self.values[rows], at.column, at.outputs.values, at.places[rows], not at.is_first)
        dense.activate(self.values[rows], self._bias, self._is_tanh)

    def backward(self, rows: slice) -> None:
        dense.before_activation(self.slopes[rows], self.values[rows], self._is_tanh)

    def learn(self, *, table_too: bool = False) -> list[Job]:
        def job(position: _Position) -> None:
            dense.scatter(slopes := position.outputs.slopes, position.places, self.slopes, position.column)
            self._product(slopes.T, position.inputs.values, position.weight_slopes)
            if position.is_first:
                slopes.sum(axis=0, out=position.bias_slopes)
            if table_too:
                self._product(slopes, position.weights, position.inputs.slopes)

        return [
            partial(job, position) for position in sorted(self._positions, key=lambda at: -at.weights.size)
        ]

    def table_slopes(self) -> tuple[Places, Matrix]:
        """Rows of the table, each once for a position that it stood at, and their slopes."""
        rows, slopes = zip(*((at.words, at.inputs.slopes) for at in self._positions), strict=True)
        return np.concatenate(rows), np.concatenate(slopes)


def cross_entropy(logits: Matrix, targets: Places | int, slopes: Matrix, size: int) -> float:
    """The share of these rows in the mean over a batch of that size. It fills in the slopes."""
    chosen = np.arange(len(logits)), targets
    wanted = np.subtract(logits, logits.max(axis=1, keepdims=True), out=slopes)[chosen]
    sums = np.exp(slopes, out=slopes).sum(axis=1)
    slopes *= (1 / (size * sums))[:, None]
    slopes[chosen] -= 1 / size
    return float((np.log(sums) - wanted).sum()) / size


def set_sparse_slopes(table: nn.Parameter, rows: Places, slopes: Matrix | Floats) -> None:
    values = torch.from_numpy(slopes.reshape(len(rows), -1))
    table.grad = torch.sparse_coo_tensor(
        torch.from_numpy(rows)[None], values, table.shape, check_invariants=False
    )


def _arrays(weights: torch.Tensor) -> tuple[Matrix, Matrix]:
    """Its values and its gradient."""
    if weights.grad is None:
        weights.grad = torch.zeros_like(weights)
    return weights.detach().numpy(), weights.grad.numpy()
