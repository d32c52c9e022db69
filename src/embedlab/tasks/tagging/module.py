"""What training any tagger has in common: a frozen embedding, and keeping the epoch that was best on dev."""

from abc import abstractmethod
from collections.abc import Sequence

import torch

from embedlab.formats.tagged.sentences import TaggedSentence
from embedlab.inference.tagging.lookup import Lookup
from embedlab.inference.tagging.networks import Network
from embedlab.matrices import Matrix
from embedlab.tasks.tagging.metrics import TagMetric
from embedlab.training.descent import Descent

Sentences = Sequence[TaggedSentence]


class TaggerModule(Descent):
    """Trains a tagger without its test data. Afterwards, `best` is the network of the best epoch on dev."""

    unit = "tokens"
    prefers_bfloat16 = True
    lr_key = "tagger.lr"
    best: Network

    def __init__(
        self, lookup: Lookup, dev: Sentences, metric: TagMetric, epochs: int, lr: float, seed: int
    ) -> None:
        super().__init__(epochs)
        self.lookup, self.dev, self.metric = lookup, dev, metric
        self.lr = lr
        self.random = torch.Generator().manual_seed(seed)  # of the order of the batches
        self.best_epoch, self.best_dev = 0, -1.0

    @abstractmethod
    def in_numpy(self) -> Network:
        """A copy of the network as it stands, which tags without PyTorch."""

    def hold(self, **tensors: torch.Tensor) -> None:
        """Keep the training data as buffers, so that it moves to the device with the module."""
        for name, values in tensors.items():
            self.register_buffer(name, values, persistent=False)

    def on_train_epoch_end(self) -> None:
        network = self.in_numpy()
        tagged = network.tag([sentence.words for sentence in self.dev], self.lookup)
        self.metric.reset()
        self.metric.update([sentence.tags for sentence in tagged], [sentence.tags for sentence in self.dev])
        score = 100 * float(self.metric.compute())
        self.record(dev_score=score)
        if score >= self.best_dev:
            self.best, self.best_epoch, self.best_dev = network, self.current_epoch + 1, score


def weights_of(network: torch.nn.Module) -> dict[str, Matrix]:
    """A copy of each of the network's weights, in NumPy."""
    return {name: values.float().cpu().numpy().copy() for name, values in network.state_dict().items()}
