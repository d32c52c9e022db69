"""Training the tagger. Our choices: frozen embeddings, and Adam with a rate that falls linearly to zero."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch.nn.functional import cross_entropy

from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.inference.tagging.features import TUNING, feature_ids
from embedlab.inference.tagging.lookup import Lookup
from embedlab.inference.tagging.window import Layout
from embedlab.models import layers
from embedlab.models.batched.adam import DeviceRowAdam
from embedlab.models.fused_descent import FusedDescent, Run
from embedlab.models.kernels.adam import RowAdam
from embedlab.models.kernels.dense import Places
from embedlab.tasks.tagging.features import vocabularies
from embedlab.tasks.tagging.metrics import SpanF1, TagMetric
from embedlab.tasks.tagging.network import Network
from embedlab.training.descent import Batch
from embedlab.training.module import Batches, seeded

Sentences = Sequence[TaggedSentence]


class TaggerModule(FusedDescent):
    """Never sees test data. After training it holds the weights of the epoch that was best on dev."""

    unit = "tokens"
    lr_key = "tagger.lr"
    table: torch.Tensor
    ids: torch.Tensor
    windows: torch.Tensor
    targets: torch.Tensor

    def __init__(
        self,
        lookup: Lookup,
        train: Sentences,
        dev: Sentences,
        metric: TagMetric,
        *,
        epochs: int,
        lr: float,
        batch_size: int,
        seed: int,
        fine_tune: bool = False,
        case: bool = False,
        suffix: bool = False,
        viterbi: bool = False,
        units: int = 100,
    ) -> None:
        super().__init__(epochs)
        self.lookup, self.dev, self.metric, self.lr, self.batch_size = lookup, dev, metric, lr, batch_size
        labels = sorted({tag for sentence in train for tag in sentence.tags})
        places = {label: index for index, label in enumerate(labels)}
        targets = torch.tensor([places[tag] for sentence in train for tag in sentence.tags])
        words = (word for sentence in train for word in sentence.words)
        learnt = vocabularies(words, fine_tune=fine_tune, case=case, suffix=suffix)
        viterbi &= isinstance(metric, SpanF1)  # of plain tags, every sequence is valid

        self.random = torch.Generator().manual_seed(seed)
        with seeded(seed):
            self.network = Network(Layout(lookup.table.shape[1], labels, learnt, viterbi, units))
        with torch.no_grad():
            # Left to learn that most tags are O, Adam can do it by saturating the tanh layer for good.
            self.network.output.bias.copy_((targets.bincount() / len(targets)).log())
        inputs = {
            "table": torch.from_numpy(lookup.table),
            "ids": torch.from_numpy(feature_ids(lookup.words, learnt)),
            "windows": torch.from_numpy(lookup.windows(sentence.words for sentence in train)),
            "targets": targets,
        }
        for name, value in inputs.items():
            self.register_buffer(name, value, persistent=False)
        self.best_epoch, self.best_dev = 0, -1.0
        self._best_weights: dict[str, torch.Tensor] = {}

    def tag(self, sentences: Sentences) -> list[list[str]]:
        return self.network.in_numpy().tag([sentence.words for sentence in sentences], self.lookup)

    def chance_loss(self) -> float:
        return math.log(len(self.network.layout.labels))

    def train_dataloader(self) -> Batches[list[Batch]]:
        return self.shuffled_rows(len(self.targets), self.batch_size, self.random)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        return cross_entropy(self.network(self.windows[rows], self.table, self.ids), self.targets[rows])

    @property
    def has_fused_step(self) -> bool:
        return not self.network.learnt

    def fused_step(self, product: layers.Product, run: Run) -> Callable[..., float]:
        network, windows, targets = self.network, self.windows.numpy(), self.targets.numpy()
        streams = layers.Window(
            [network.left, network.centre, network.right], self.table.numpy(), product, is_tanh=False
        )
        joint = layers.Linear(network.joint, streams, product, has_tanh=True)
        output = layers.Linear(network.output, joint, product, has_tanh=False)

        def there_and_back(batch: Places, rows: slice) -> float:
            for layer in streams, joint, output:
                layer.forward(rows)
            loss = layers.cross_entropy(
                output.values[rows], targets[batch[rows]], output.slopes[rows], len(batch)
            )
            for layer in output, joint, streams:
                layer.backward(rows)
            return loss

        def step(batch: Places) -> float:
            for layer in streams, joint, output:
                layer.begin(len(batch))
            run(streams.project(windows[batch]))
            losses = run([partial(there_and_back, batch, rows) for rows in self.parts(len(batch))])
            run([*joint.learn(), *streams.learn(), *output.learn()])
            return float(sum(losses))

        return step

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        tuned = self.network.learnt.get(TUNING)
        dense = self.adam(weights for weights in self.parameters() if weights is not tuned)
        if tuned is None:
            return [dense]
        return [dense, (RowAdam if self.runtime.fused else DeviceRowAdam)([tuned])]

    def on_train_epoch_end(self) -> None:
        self.metric.reset()
        self.metric.update(self.tag(self.dev), [sentence.tags for sentence in self.dev])
        score = 100 * float(self.metric.compute())
        self.record(dev_score=score)
        if score >= self.best_dev:
            self.best_epoch, self.best_dev = self.current_epoch + 1, score
            self._best_weights = {name: weights.clone() for name, weights in self.state_dict().items()}

    def on_train_end(self) -> None:
        super().on_train_end()
        self.load_state_dict(self._best_weights)
