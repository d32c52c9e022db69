"""fastText's .bin, with its hashed n-grams fitted to whatever makes our vectors for unseen words."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from embedlab.export.card import MARK, Description
from embedlab.export.writer import Writer, lost_pooling
from embedlab.formats.vectors import fasttext as layout
from embedlab.inference.embedding import Embedding
from embedlab.inference.folding import keeps_case
from embedlab.inference.ngrams import NGrams
from embedlab.inference.subwords import Subwords
from embedlab.inference.unseen import CombinedUnseen, Unseen
from embedlab.matrices import Matrix, ridge
from embedlab.system import guard
from embedlab.system.files import writing

_WORDS = 50_000  # to which the buckets are fitted
_FEWEST_SPLICES = 20_000
_FEWEST_BUCKETS, _MOST_BUCKETS = 20_011, 500_009


class FastTextWriter(Writer):
    """The format has no room for the model card, which goes in a file beside it."""

    @property
    def targets(self) -> list[guard.Target]:
        card = self._card
        is_ours = not card.exists() or (card.is_file() and card.read_bytes().endswith(MARK.encode()))
        return [*super().targets, guard.Target(card, "export", ours=is_ours)]

    def losses(self, embedding: Embedding) -> list[str]:
        lost = []
        if embedding.unseen and not isinstance(embedding.unseen.resolved(), Subwords):
            lost.append("the exact vectors for unseen words, to which its hashed n-grams are fitted")
        return [*lost, *lost_pooling(embedding), "tokenising and case folding, which fastText leaves to you"]

    def write(self, embedding: Embedding, description: Description) -> None:
        subwords = _subwords(embedding.words, embedding.unseen.resolved()) if embedding.unseen else None
        with writing(self.path) as file:
            _write_model(file, embedding.words, embedding.vectors, subwords)
            self._card.unlink(missing_ok=True)  # so that the old card never stands beside the new file
        with writing(self._card) as file:
            file.write(description.card.encode(errors="replace"))

    @property
    def _card(self) -> Path:
        return self.path.with_name(f"{self.path.name}.md")


def _write_model(file: IO[bytes], words: Sequence[str], vectors: Matrix, subwords: Subwords | None) -> None:
    """Write rows from which fastText gets those vectors. Counts are made up, and outputs are zeros."""
    size, dim = vectors.shape
    counts = range(size, 0, -1)
    buckets, shortest, longest = (
        (len(subwords.table), subwords.shortest, subwords.longest) if subwords else (0, 0, 0)
    )
    # Window, epochs, minimum count, negatives, word n-grams, negative sampling, skip-gram, and so on.
    settings = 5, 1, 1, 5, 1, 2, 2, buckets, shortest, longest, 100, 1e-4
    file.write(
        layout.HEADER.pack(layout.MAGIC, layout.VERSION, dim, *settings, size, size, 0, sum(counts), -1)
    )
    for word, count in zip(words, counts, strict=True):
        file.write(word.encode() + layout.AFTER_A_WORD.pack(count, 0))
    file.write(layout.MATRIX.pack(False, size + buckets, dim))
    for start in range(0, size, layout.BATCH):
        batch = slice(start, start + layout.BATCH)
        sums, sizes = layout.ngram_sums(words[batch], subwords)
        file.write((vectors[batch] * (1 + sizes) - sums).astype("<f4").tobytes())
    if subwords:
        file.write(np.ascontiguousarray(subwords.table, "<f4").data)
    file.write(layout.MATRIX.pack(False, size, dim) + bytes(4 * vectors.size))


def _subwords(words: Sequence[str], unseen: Unseen) -> Subwords:
    """Buckets that give nearly the vectors that `unseen` gives.

    They are fitted on the words, and on made-up ones, whose rare n-grams fall in the buckets of others.
    """
    if isinstance(unseen, Subwords):
        return unseen
    words = [word[:40] for word in words[:_WORDS]]
    pairs = np.random.default_rng(0).integers(len(words), size=(max(len(words), _FEWEST_SPLICES), 2)).tolist()
    splices = (
        words[a][: len(words[a]) // 2 + a % 3] + words[b][len(words[b]) // 2 - b % 2 :] for a, b in pairs
    )
    examples = list(dict.fromkeys([*words, *splices]))
    count = min(max(4 * len(words) + 1, _FEWEST_BUCKETS), _MOST_BUCKETS)
    empty = Subwords(np.zeros((count, 0), np.float32), *_lengths(unseen), not keeps_case(words))
    means = layout.ngram_counts(examples, empty)
    sizes = np.diff(means.indptr)
    means.data /= np.repeat(sizes, sizes)
    return replace(empty, table=ridge(means, unseen.vectors(examples)))


def _lengths(unseen: Unseen) -> tuple[int, int]:
    """The lengths of the shortest and of the longest n-grams that it uses."""
    if isinstance(unseen, CombinedUnseen):
        shortest, longest = zip(*(_lengths(source) for source in unseen.sources if source), strict=True)
        return min(shortest), max(longest)
    return (unseen.shortest, unseen.longest) if isinstance(unseen, NGrams | Subwords) else (2, 5)
