"""Training the tagger. Our choices: frozen embeddings, and Adam with a rate that falls linearly to zero."""

import math
from collections.abc import Sequence

import torch
from torch.nn.functional import cross_entropy

from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.inference.tagging.features import TUNING, feature_ids
from embedlab.inference.tagging.lookup import Lookup
from embedlab.inference.tagging.window import WindowLayout
from embedlab.tasks.tagging.features import vocabularies
from embedlab.tasks.tagging.metrics import SpanF1, TagMetric
from embedlab.tasks.tagging.network import Network
from embedlab.training.descent import Batch, Descent
from embedlab.training.module import Batches, seeded

Sentences = Sequence[TaggedSentence]


class TaggerModule(Descent):
    """Trains the tagger's network, and ends with the weights of the epoch that was best on dev."""

    unit = "tokens"
    prefers_bfloat16 = True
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
        self.lookup, self.dev, self.metric = lookup, dev, metric
        self.lr, self.batch_size = lr, batch_size
        labels = sorted({tag for sentence in train for tag in sentence.tags})
        places = {label: index for index, label in enumerate(labels)}
        targets = torch.tensor([places[tag] for sentence in train for tag in sentence.tags])
        words = (word for sentence in train for word in sentence.words)
        learnt = vocabularies(words, fine_tune=fine_tune, case=case, suffix=suffix)
        viterbi = viterbi and isinstance(metric, SpanF1)  # of plain tags, every sequence is valid

        self.random = torch.Generator().manual_seed(seed)
        with seeded(seed):
            self.network = Network(WindowLayout(lookup.table.shape[1], labels, learnt, viterbi, units))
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

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        tuned = self.network.learnt.get(TUNING)
        dense = self.adam(weights for weights in self.parameters() if weights is not tuned)
        if tuned is None:
            return [dense]
        return [dense, self.row_adam([tuned])]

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
