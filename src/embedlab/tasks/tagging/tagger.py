"""The paper's tagger: three relu streams over a five-word window, joined by a tanh layer.

Our choices: frozen embeddings, and Adam with a rate that falls linearly to zero.
"""

import math
from collections.abc import Sequence
from itertools import islice

import torch
from torch import nn
from torch.nn.functional import cross_entropy, embedding

from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.models.descent import Batch, Descent
from embedlab.models.module import Batches, seeded
from embedlab.tasks.tagging.metrics import TagMetric
from embedlab.tasks.tagging.windows import RADIUS, Lookup

Sentences = Sequence[TaggedSentence]


class Tagger(Descent):
    """Never sees test data. After training it holds the weights of the epoch that was best on dev."""

    unit = "tokens"
    lr_key = "tagger.lr"
    table: torch.Tensor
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
    ) -> None:
        super().__init__(epochs)
        self.lookup, self.dev, self.metric, self.lr, self.batch_size = lookup, dev, metric, lr, batch_size
        self.labels = sorted({tag for sentence in train for tag in sentence.tags})
        ids = {label: index for index, label in enumerate(self.labels)}
        targets = torch.tensor([ids[tag] for sentence in train for tag in sentence.tags])
        for name, value in ("table", lookup.table), ("windows", lookup.windows(train)), ("targets", targets):
            self.register_buffer(name, value, persistent=False)

        dim = lookup.table.shape[1]
        self.random = torch.Generator().manual_seed(seed)
        with seeded(seed):
            self.left = nn.Linear(RADIUS * dim, 300)
            self.centre = nn.Linear(dim, 100)
            self.right = nn.Linear(RADIUS * dim, 300)
            self.joint = nn.Linear(700, 300)
            self.output = nn.Linear(300, len(self.labels))
        with torch.no_grad():
            # Left to learn that most tags are O, Adam can do it by saturating the tanh layer for good.
            self.output.bias.copy_((targets.bincount() / len(targets)).log())
        self.best_epoch, self.best_dev = 0, -1.0
        self._best_weights: dict[str, torch.Tensor] = {}

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        parts = windows.split([RADIUS, 1, RADIUS], dim=1)
        layers = self.left, self.centre, self.right
        streams = [
            layer(embedding(part, self.table).flatten(1)) for layer, part in zip(layers, parts, strict=True)
        ]
        logits: torch.Tensor = self.output(self.joint(torch.cat(streams, dim=1).relu_()).tanh_())
        return logits

    @torch.no_grad()
    def tag(self, sentences: Sentences) -> list[list[str]]:
        batches = self.lookup.windows(sentences).to(self.device).split(1024)
        tags = (self.labels[label] for batch in batches for label in self(batch).argmax(dim=1).tolist())
        return [list(islice(tags, len(sentence.words))) for sentence in sentences]

    def chance_loss(self) -> float:
        return math.log(len(self.labels))

    def train_dataloader(self) -> Batches[list[Batch]]:
        return self.shuffled_rows(len(self.targets), self.batch_size, self.random)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        return cross_entropy(self(self.windows[rows]), self.targets[rows])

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
