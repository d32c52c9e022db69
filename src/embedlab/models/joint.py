"""Subwords, window contexts and positional contexts on one input table, with dependency contexts too.

A word's vector is its own row plus the mean of its n-grams' rows. It is put together once for each token, and
then predicts the contexts of every stream, whose output tables lie end to end. The finished vector also
has a share of the word's row as a window's context, which brings related words closer, as in GloVe.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag, softplus

from embedlab.corpus.dependencies import Contexts
from embedlab.corpus.tokens import END, Corpus, Ids
from embedlab.errors import EmbedlabError
from embedlab.inference.ngrams import NGrams
from embedlab.matrices import Matrix
from embedlab.models import declared
from embedlab.models.base import FusedModel
from embedlab.models.batched import sampling as batched
from embedlab.models.batched.collisions import OVERLAP, damping
from embedlab.models.deps import Dependencies
from embedlab.models.kernels import joint, sampling
from embedlab.models.kernels.tables import padded
from embedlab.models.ngram_fitting import averaging_matrix, common_ngrams, fitted_table
from embedlab.models.shards import Shard
from embedlab.models.streams import Position, Stream, Text, Windows
from embedlab.system.runtime import Runtime
from embedlab.training.cuda import in_flight

_POSITION_NEGATIVES, _DEPENDENCY_NEGATIVES = 3, 5
_USES = 4  # examples that one draw of negatives serves
_LESS_SUBSAMPLED = 7  # times the windows' threshold, as frequent words learn more from the other contexts
_FREQUENT_SHARE = 0.5  # of a frequent word's step, which its n-grams take
_RARE = 50  # the count of a word whose share is halfway to `ngram_share`


class Joint(declared.Joint, FusedModel):
    """The joint model's trainer. Its input table has a row for each word, and then one for each n-gram."""

    max_collisions, most_programs = 64.0, 2048  # for `in_flight`; estimates, not yet tuned on a GPU
    keep_on_device: Tensor
    ngram_rows: Tensor  # for each word, the input rows of its n-grams, filled up with -1
    shares: Tensor  # for each word, the share of its step that its n-grams take
    weights: Tensor  # for each column of an example's targets: below 0 for a positive, above for a negative

    def __init__(
        self,
        corpus: Corpus,
        *,
        window: int,
        negatives: int,
        subsample: float,
        positions: int,
        position_weight: float,
        dependency_weight: float,
        min_n: int,
        max_n: int,
        ngram_min_count: int,
        ngram_share: float,
        context_weight: float = 0,
        **settings: Any,
    ) -> None:
        if min_n > max_n:
            raise EmbedlabError(f"joint's min_n={min_n} is above its max_n={max_n}.")
        super().__init__(corpus, **settings)
        self.dependency_weight, self.context_weight = dependency_weight, context_weight
        self.keep = sampling.keep_thresholds(corpus.counts, _LESS_SUBSAMPLED * subsample)
        self.register_buffer("keep_on_device", torch.from_numpy(self.keep).long(), persistent=False)
        self.streams: dict[Stream, float] = {Windows(corpus, window, subsample, negatives): 1}
        if position_weight:
            for stream in Position.within(positions, corpus, 0, _POSITION_NEGATIVES):
                self.streams[stream] = position_weight

        self.spellings = corpus.spellings or corpus.words
        size = len(corpus.words)
        self.ngrams = common_ngrams(self.spellings, min_n, max_n, ngram_min_count)
        self._means = averaging_matrix(self.ngrams, self.spellings)
        sizes = np.diff(self._means.indptr)
        rows = np.full((size, max(1, sizes.max())), -1, np.int32)
        rows[np.arange(rows.shape[1]) < sizes[:, None]] = size + self._means.indices
        shares = _FREQUENT_SHARE + (ngram_share - _FREQUENT_SHARE) * _RARE / (_RARE + corpus.counts)
        self.register_buffer("ngram_rows", torch.from_numpy(rows), persistent=False)
        self.register_buffer("shares", torch.from_numpy(shares).float(), persistent=False)
        self.inputs = self.new_table(size + len(self.ngrams.names), padded(self.dim), 1 / self.dim)

    def prepare(self, runtime: Runtime) -> None:
        arcs = self.corpus.arcs
        if self.dependency_weight and arcs:
            contexts = Contexts.count(self.corpus, arcs, int(self.corpus.counts[-1]), runtime)
            if len(contexts.keys):
                dependencies = Dependencies(self.corpus, arcs, contexts, _DEPENDENCY_NEGATIVES)
                self.streams[dependencies] = self.dependency_weight
                self.metadata["contexts"] = len(contexts.keys)
        self._submodules = torch.nn.ModuleList(self.streams)  # so that their buffers move to the device
        # Each stream has a stretch of the output table.
        *self.starts, rows = np.cumsum([0, *(len(stream.counts) for stream in self.streams)]).tolist()
        self.outputs = self.new_table(rows, padded(self.dim), 0)
        weights: list[float] = []
        for stream, weight in self.streams.items():
            weights += [-weight] * stream.width + [weight] * stream.negatives
        self.register_buffer("weights", torch.tensor(weights, dtype=torch.float32), persistent=False)

    def vectors(self) -> Tensor:
        own, ngrams = np.split(self.inputs[:, : self.dim].cpu().numpy(), [len(self.corpus.words)])
        contexts = self.outputs[: len(own), : self.dim].cpu().numpy()  # the window's
        contexts = self.context_weight * (contexts - contexts.mean(axis=0))
        return torch.from_numpy(own + self._means @ ngrams + contexts)

    def unseen(self) -> NGrams:
        table = self.inputs[len(self.corpus.words) :, : self.dim]
        return replace(self.ngrams, table=table.cpu().numpy().copy())

    def start_from(self, rows: Ids, vectors: Matrix) -> None:
        """Start from pretrained vectors: the n-grams are fitted to them, and a word's row holds the rest."""
        table = fitted_table(self.ngrams, [self.spellings[row] for row in rows], vectors)
        self.inputs[len(self.corpus.words) :, : self.dim] = torch.from_numpy(table)
        self.inputs[rows, : self.dim] = torch.from_numpy(vectors - self._means[rows] @ table)

    def chance_loss(self) -> float:
        return math.log(2)

    def examples(self, shard: Shard) -> tuple[Ids, Ids]:
        """The words that subsampling keeps, and for each the positives and negatives of every stream.

        The tokens of one word come together, so that the kernel reads and writes its n-grams once for all.
        The order of the words is another for each shard.
        """
        text = Text.of(shard, self.corpus.tokens.gather(shard.spans, END))
        places = text.kept(self.keep)
        mixed = text.tokens[places].astype(np.uint16) * np.uint16(text.random.integers(2**16) | 1)
        places = places[np.argsort(mixed, kind="stable")]
        targets = np.empty((len(places), len(self.weights)), np.int32)
        column = 0
        for stream, start in zip(self.streams, self.starts, strict=True):
            noise, ids = stream.noise_for(shard)
            seed = np.uint64(text.random.integers(2**62))
            positives = stream.around(text, places)
            sampling.add_targets(targets, column, start, positives, stream.negatives, _USES, noise, seed, ids)
            column += stream.width + stream.negatives
        return text.tokens[places], targets

    def examples_on_device(self, shard: Shard, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """What `examples` gives, made on the device. Only the shard's tokens and arcs are copied there."""
        tokens = self.on_device(self.corpus.tokens.gather(shard.spans, END))
        text = batched.Text.of(shard.spans, tokens, random)
        (places,) = text.stays(self.keep_on_device).nonzero(as_tuple=True)
        columns = []
        for stream, start in zip(self.streams, self.starts, strict=True):
            positives = stream.around_on_device(text, places)
            columns.append(
                batched.targets(start, positives, stream.negatives, stream.noise_on_device, random)
            )
        return tokens[places], torch.cat(columns, dim=1)

    def train_fused(self, shard: Shard) -> tuple[float, int, int]:
        tables = self.inputs.numpy(), self.outputs.numpy(), self.ngram_rows.numpy(), self.shares.numpy()
        rate = self.lr * (1 - shard.done)
        loss, weight = joint.update(*tables, *self.examples(shard), self.weights.numpy(), rate)
        return loss, round(weight), self.words_in(shard)

    def train_on_device(self, shard: Shard) -> tuple[Tensor, int, int]:
        rate = self.lr * (1 - shard.done)
        random = torch.Generator(self.device).manual_seed(shard.seed)
        words, targets = self.examples_on_device(shard, random)
        weight = round(float(((targets >= 0) * self.weights.abs()).sum()))
        if self.with_triton and len(words):
            from embedlab.models.cuda import joint as cuda

            if self.dim <= cuda.MOST_DIM:
                programs = self.programs_for(words, targets)
                tables = self.inputs, self.outputs, self.ngram_rows, self.shares
                loss = cuda.update(*tables, words, targets, self.weights, rate, programs)
                return loss, weight, self.words_in(shard)
        order = torch.randperm(len(words), generator=random, device=self.device)
        batches = (
            ids[order].long().tensor_split(self.batches_in(8 * len(order))) for ids in (words, targets)
        )
        losses = [self.plain_step(x, y, rate) for x, y in zip(*batches, strict=True)]
        return torch.stack(losses).sum(), weight, self.words_in(shard)

    def programs_for(self, words: Tensor, targets: Tensor) -> int:
        """How many of the examples may run at once.

        An n-gram's row moves a word's vector by only its part of the mean, and so bears that many times the
        collisions. Otherwise the shape `x`, which nearly every word has, would keep most of a GPU idle.
        """
        ngrams = self.ngram_rows[words]
        size = max(1.0, float((ngrams >= 0).sum()) / len(words))
        most = in_flight(size * self.max_collisions, self.most_programs, ngrams)
        return in_flight(self.max_collisions, most, words[:, None], targets)

    def plain_step(self, words: Tensor, targets: Tensor, rate: float) -> Tensor:
        """The kernel's update for a batch of examples at once. Returns their summed loss."""
        ngrams = self.ngram_rows[words].long()
        sizes = (ngrams >= 0).sum(dim=1, keepdim=True)
        shares = self.shares[words, None] * (sizes > 0)
        # The word's own row comes first. An empty slot adds zero to it, and an empty target to the first row.
        rows = torch.cat([words[:, None], ngrams.where(ngrams >= 0, words[:, None])], dim=1)
        parts = torch.cat([torch.ones_like(shares), (ngrams >= 0) / sizes.clamp(min=1)], dim=1)
        factors = torch.cat([1 - shares, (ngrams >= 0) * shares], dim=1)
        weights = self.weights * (targets >= 0)
        targets = targets.clamp(min=0)

        x = embedding_bag(rows, self.inputs, mode="sum", per_sample_weights=parts)
        y = embedding(targets, self.outputs)
        errors = weights.sign() * (y @ x[:, :, None])[:, :, 0]
        steps = -rate * weights * errors.sigmoid()

        closing = OVERLAP * (steps.abs() * y.norm(dim=2).square()).sum(dim=1, keepdim=True)
        factors = factors * damping(rows, closing * factors, len(self.inputs))
        examples, slots = factors.nonzero(as_tuple=True)
        changes = (steps[:, None] @ y)[:, 0]
        self.inputs.index_add_(0, rows[examples, slots], factors[examples, slots, None] * changes[examples])
        closing = OVERLAP * steps.abs() * x.norm(dim=1, keepdim=True).square()
        steps = steps * damping(targets, closing, len(self.outputs))
        self.outputs.index_add_(0, targets.flatten(), (steps[:, :, None] * x[:, None]).flatten(end_dim=1))
        return (softplus(errors) * weights.abs()).sum()
