"""Context streams: the kinds of example that negative sampling learns from."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from embedlab.corpus.tokens import END, Corpus, Ids
from embedlab.formats.arrays import laid_out
from embedlab.models.batched import sampling as batched
from embedlab.models.kernels import sampling
from embedlab.models.shards import Shard

Counts = NDArray[np.int64]


class Stream(torch.nn.Module):
    """`counts` says how often each target occurs. Its buffers follow the model to its device."""

    noise_on_device: Tensor

    def __init__(self, counts: Counts, negatives: int, average: bool = False, uses: int = 2) -> None:
        super().__init__()
        self.counts, self.negatives = counts, negatives
        self.average = average  # whether the mean of the inputs predicts, rather than each of them
        self.uses = uses  # examples that one draw of negatives serves; more than 2 cost CBOW a point on MSR
        self.noise = sampling.alias_table(counts**0.75)
        self.register_buffer("noise_on_device", torch.from_numpy(self.noise).long(), persistent=False)

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        """Rows of input ids, filled up with -1, and the positive of each row."""
        raise NotImplementedError

    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """The same, but a row's -1s may be anywhere in it."""
        raise NotImplementedError

    def row_counts(self) -> tuple[Counts, Counts] | None:
        """How often each row is an input, and each target a positive. A block schedule needs them."""
        return None

    def on_device(self, values: Ids) -> Tensor:
        return torch.from_numpy(values).to(self.noise_on_device.device)


class Windows(Stream):
    """An example is a word and the words around it."""

    keep_on_device: Tensor

    def __init__(
        self,
        corpus: Corpus,
        window: int,
        subsample: float,
        negatives: int,
        average: bool = False,
        uses: int = 2,
    ) -> None:
        super().__init__(corpus.counts, negatives, average, uses)
        self.tokens, self.window = corpus.tokens, window
        self.keep = sampling.keep_thresholds(corpus.counts, subsample)
        self.register_buffer("keep_on_device", torch.from_numpy(self.keep).long(), persistent=False)

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        tokens = self.tokens.gather(shard.spans, END)
        return sampling.windows(tokens, laid_out(shard.spans), self.keep, self.window, np.uint64(shard.seed))

    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[Tensor, Tensor]:
        tokens = self.on_device(self.tokens.gather(shard.spans, END))
        return batched.windows(tokens, self.keep_on_device, self.window, random)

    def row_counts(self) -> tuple[Counts, Counts]:
        kept = np.ceil(self.counts * (self.keep / 2**32)).astype(np.int64)
        return kept, kept
