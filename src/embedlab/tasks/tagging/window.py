"""Training the paper's tagger. Our choices: frozen embeddings, and Adam with a rate that falls to zero.

inference/tagging/window.py is the same network in NumPy.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding

from embedlab.inference.tagging.features import TUNING, TUNING_GAIN, WIDTH, feature_ids
from embedlab.inference.tagging.lookup import RADIUS, Lookup
from embedlab.inference.tagging.window import WindowLayout, WindowNetwork
from embedlab.tasks.tagging.features import vocabularies
from embedlab.tasks.tagging.metrics import SpanF1, TagMetric
from embedlab.tasks.tagging.module import Sentences, TaggerModule, weights_of
from embedlab.training.descent import Batch
from embedlab.training.module import Batches, seeded


class Window(nn.Module):
    """Three relu streams over a five-word window, joined by a tanh layer."""

    def __init__(self, layout: WindowLayout) -> None:
        super().__init__()
        self.layout = layout
        sizes = layout.layers()
        self.left = nn.Linear(*sizes["left"])
        self.centre = nn.Linear(*sizes["centre"])
        self.right = nn.Linear(*sizes["right"])
        self.joint = nn.Linear(*sizes["joint"])
        self.output = nn.Linear(*sizes["output"])
        self.learnt = nn.ParameterDict()
        for name, values in layout.vocabularies.items():
            rows = 1 + len(values)
            self.learnt[name] = torch.zeros(rows, layout.dim) if name == TUNING else torch.randn(rows, WIDTH)

    def forward(self, windows: Tensor, table: Tensor, ids: Tensor) -> Tensor:
        """The logits of each window, whose words are rows of the `table` and of the features' `ids`."""
        parts = windows.split([RADIUS, 1, RADIUS], dim=1)
        layers = self.left, self.centre, self.right
        streams = [layer(self._inputs(part, table, ids)) for layer, part in zip(layers, parts, strict=True)]
        logits: Tensor = self.output(self.joint(torch.cat(streams, dim=1).relu_()).tanh_())
        return logits

    def _inputs(self, words: Tensor, table: Tensor, ids: Tensor) -> Tensor:
        """One stream's input: the vectors of its words, each with its learnt features, side by side."""
        parts = [embedding(words, table)]
        for column, name in enumerate(self.layout.vocabularies):
            feature = ids[words, column]
            if name == TUNING:
                change = embedding(feature, self.learnt[name], sparse=True)
                parts[0] = parts[0].addcmul(change, (feature > 0)[..., None].float(), value=TUNING_GAIN)
            else:
                parts.append(embedding(feature, self.learnt[name]))
        joined = torch.cat(parts, dim=2) if len(parts) > 1 else parts[0]
        return joined.flatten(1)


class WindowTagger(TaggerModule):
    """A batch is the places of some words in the training data."""

    table: Tensor
    ids: Tensor
    windows: Tensor
    targets: Tensor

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
        super().__init__(lookup, dev, metric, epochs, lr, seed)
        self.batch_size = batch_size
        labels = sorted({tag for sentence in train for tag in sentence.tags})
        places = {label: index for index, label in enumerate(labels)}
        targets = torch.tensor([places[tag] for sentence in train for tag in sentence.tags])
        switches = {TUNING: fine_tune, "case": case, **{f"suffix{length}": suffix for length in (1, 2, 3, 4)}}
        words = (word for sentence in train for word in sentence.words)
        learnt = vocabularies(words, [name for name, is_on in switches.items() if is_on])
        viterbi = viterbi and isinstance(metric, SpanF1)  # of plain tags, every sequence is valid

        with seeded(seed):
            self.network = Window(WindowLayout(lookup.table.shape[1], labels, learnt, viterbi, units))
        with torch.no_grad():
            # Left to learn that most tags are O, Adam can do it by saturating the tanh layer for good.
            self.network.output.bias.copy_((targets.bincount() / len(targets)).log())
        self.hold(
            table=torch.from_numpy(lookup.table),
            ids=torch.from_numpy(feature_ids(lookup.words, learnt)),
            windows=torch.from_numpy(lookup.windows(sentence.words for sentence in train)),
            targets=targets,
        )

    def in_numpy(self) -> WindowNetwork:
        return WindowNetwork(self.network.layout, weights_of(self.network))

    def chance_loss(self) -> float:
        return math.log(len(self.network.layout.labels))

    def train_dataloader(self) -> Batches[list[Batch]]:
        return self.shuffled_rows(len(self.targets), self.batch_size, self.random)

    def loss(self, rows: Tensor) -> Tensor:
        return cross_entropy(self.network(self.windows[rows], self.table, self.ids), self.targets[rows])

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        tuned = self.network.learnt.get(TUNING)
        dense = self.adam(weights for weights in self.parameters() if weights is not tuned)
        if tuned is None:
            return [dense]
        return [dense, self.row_adam([tuned])]
