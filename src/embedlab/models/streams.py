"""Context streams: the kinds of example that negative sampling learns from."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from embedlab.corpus.tokens import END, UNKNOWN, Corpus, Ids
from embedlab.formats.arrays import laid_out
from embedlab.models.batched import sampling as batched
from embedlab.models.kernels import sampling
from embedlab.models.shards import Shard

Counts = NDArray[np.int64]
Places = NDArray[np.intp]
Noise = tuple[NDArray[np.uint32], Ids | None]  # an alias table, and the ids of its rows unless it has all

_FEWEST = 4096  # targets for each part


class Text(NamedTuple):
    """A shard's tokens, each with the 32 random bits by which it is subsampled."""

    shard: Shard
    tokens: Ids
    bits: NDArray[np.uint32]
    random: np.random.Generator

    @classmethod
    def of(cls, shard: Shard, tokens: Ids) -> "Text":
        random = np.random.default_rng(shard.seed)
        return cls(shard, tokens, random.integers(2**32, size=len(tokens), dtype=np.uint32), random)

    def kept(self, thresholds: NDArray[np.uint64]) -> Places:
        """The places of the tokens that subsampling keeps, given each word's threshold."""
        return np.flatnonzero((self.tokens >= 0) & (self.bits < thresholds.take(self.tokens, mode="clip")))


class Stream(torch.nn.Module):
    """One kind of example, with the noise from which its negatives are drawn.

    `counts` says how often each target occurs. The stream's buffers follow the model to its device.
    """

    noise_on_device: Tensor
    width = 1  # of what `around` gives

    def __init__(self, counts: Counts, negatives: int, average: bool = False, uses: int = 2) -> None:
        super().__init__()
        self.counts, self.negatives = counts, negatives
        self.average = average  # whether the mean of the inputs predicts, rather than each of them
        self.uses = uses  # examples that one draw of negatives serves; more than 2 cost CBOW a point on MSR
        self.noise = sampling.alias_table(counts**0.75)
        self.register_buffer("noise_on_device", torch.from_numpy(self.noise).long(), persistent=False)
        self._parted: dict[int, list[Noise]] = {}

    def noise_for(self, shard: Shard) -> Noise:
        """The alias table that the shard draws its negatives from. Too few targets are not parted."""
        part, parts = shard.part
        while parts > 1 and len(self.counts) < parts * _FEWEST:  # threads then share parts, evenly
            parts //= next(factor for factor in range(2, parts + 1) if parts % factor == 0)
        if parts == 1:
            return self.noise, None
        if parts not in self._parted:
            self._parted[parts] = list(sampling.parted_noise(self.counts**0.75, parts))
        return self._parted[parts][part % parts]

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        """Rows of input ids, filled up with -1, and the positive of each row."""
        raise NotImplementedError

    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """What `examples` gives, as tensors on the device. A row's -1s may be anywhere in it."""
        sources, positives = self.examples(shard)
        return self.on_device(sources), self.on_device(positives)

    def around(self, text: Text, places: Places) -> Ids:
        """For the joint model: the contexts of the token at each place, in a row with -1 for none."""
        raise NotImplementedError

    def around_on_device(self, text: batched.Text, places: Tensor) -> Tensor:
        """What `around` gives, as a tensor on the device. A row's -1s may be anywhere in it."""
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
        self.tokens, self.window, self.width = corpus.tokens, window, 2 * window
        self.keep = sampling.keep_thresholds(corpus.counts, subsample)
        self.register_buffer("keep_on_device", torch.from_numpy(self.keep).long(), persistent=False)

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        tokens = self.tokens.gather(shard.spans, END)
        return sampling.windows(tokens, laid_out(shard.spans), self.keep, self.window, np.uint64(shard.seed))

    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[Tensor, Tensor]:
        text = batched.Text.of(shard.spans, self.on_device(self.tokens.gather(shard.spans, END)), random)
        contexts = batched.windows(text, self.keep_on_device, self.window)
        usable = (contexts >= 0).any(dim=1)
        return contexts[usable], text.tokens[usable]

    def around(self, text: Text, places: Places) -> Ids:
        """The words in the window of the token at each place."""
        size, kept = len(text.tokens), text.kept(self.keep)
        # The kernel is given the places of the kept tokens as if they were words, and subsamples no further.
        marked = np.where(text.tokens == END, np.int32(END), np.int32(UNKNOWN))
        marked[kept] = kept
        seed = np.uint64(text.random.integers(2**62))
        always = np.full(size, 2**32, np.uint64)
        contexts, centres = sampling.windows(marked, np.array([[0, size]]), always, self.window, seed)
        rows = np.full((size, self.width), -1, np.int32)
        rows[centres] = np.append(text.tokens, np.int32(-1)).take(contexts)
        return rows.take(places, axis=0)

    def around_on_device(self, text: batched.Text, places: Tensor) -> Tensor:
        return batched.windows(text, self.keep_on_device, self.window)[places]

    def row_counts(self) -> tuple[Counts, Counts]:
        kept = np.ceil(self.counts * (self.keep / 2**32)).astype(np.int64)
        return kept, kept


class Position(Stream):
    """A word predicts what stands `offset` places from it, in the text as it is before subsampling.

    That may also be the sentence's edge or an unknown word, whose ids follow those of the words.
    """

    def __init__(self, corpus: Corpus, offset: int, subsample: float, negatives: int) -> None:
        edges = abs(offset) * (len(corpus.tokens) - corpus.size)
        unknown = corpus.size - corpus.counts.sum()
        super().__init__(np.append(corpus.counts, [edges, unknown]), negatives)
        self.tokens, self.offset = corpus.tokens, offset
        self.keep = sampling.keep_thresholds(corpus.counts, subsample)

    @classmethod
    def within(cls, reach: int, corpus: Corpus, subsample: float, negatives: int) -> list["Position"]:
        """A stream for each offset up to `reach`, on either side."""
        return [cls(corpus, offset, subsample, negatives) for offset in range(-reach, reach + 1) if offset]

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        text = Text.of(shard, self.tokens.gather(shard.spans, END))
        places = text.kept(self.keep)
        return text.tokens[places, None], self.around(text, places)[:, 0]

    def around(self, text: Text, places: Places) -> Ids:
        """What stands at the offset from each place, as a column."""
        # A shard's tokens close with END, so that wrapping round finds an edge at either end.
        found = text.tokens[places]
        for step in np.sign(self.offset) * np.arange(1, abs(self.offset) + 1):
            found = np.where(found == END, found, text.tokens.take(places + step, mode="wrap"))
        return np.where(found < 0, found + len(self.counts), found)[:, None]

    def around_on_device(self, text: batched.Text, places: Tensor) -> Tensor:
        found = text.tokens[places]
        for step in (np.sign(self.offset) * np.arange(1, abs(self.offset) + 1)).tolist():
            found = torch.where(found == END, found, text.tokens[(places + step) % len(text.tokens)])
        return torch.where(found < 0, found + len(self.counts), found)[:, None]
