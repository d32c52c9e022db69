"""Counting words within a memory budget, however many rare spellings a text has.

Spellings get provisional ids in the order in which they appear. When the budget is reached they go to disk,
and a new segment of the text begins with ids of its own.
"""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from embedlab.corpus.tokens import END, UNKNOWN, Ids
from embedlab.formats.arrays import ArrayFile
from embedlab.inference.tokeniser import SENTENCE_END

_BYTES_A_SPELLING = 400  # with the copies that lower-casing and summing make
_FILES = 64
_GLUED = re.compile(r"\w[,;:!?]$")  # punctuation that a tokeniser would have split off


class WordCounter(ExitStack):
    """Counts the words of a text and gives them ids.

    Call `add` for each passage, and write the ids that it returns to a file. Then call `vocabulary` and
    `settle`.
    """

    _ids: dict[str, int]  # of the present segment
    _counts: NDArray[np.int64]  # by those ids

    def __init__(self, lowercase: bool, budget: int, scratch: Path) -> None:
        super().__init__()
        self.size = self.sentences = self.glued = 0  # tokens of each kind, once `vocabulary` has run
        self.spellings: list[str] = []  # each word's most frequent spelling, once `vocabulary` has run
        self._word: Callable[[str], str] = str.lower if lowercase else str
        self._room, self._scratch = budget // _BYTES_A_SPELLING, scratch
        self._bounds = [0]  # of the segments, in the file of ids
        self._last: list[str] = []  # the words of the last segment, by their provisional ids
        self._earlier = self._new_file()  # those of the others, a line each
        self._shares: list[IO[str]] = []  # their counts, parted by hash so that one file fits in memory
        self._begin_segment()

    def add(self, words: Sequence[str], order: Ids) -> Ids:
        """The provisional id of `words[place]`, for each place in `order`."""
        if len(self._ids) > max(self._room, 1):
            self._spill(*self._end_segment())
            self._earlier.write(json.dumps(self._last) + "\n")
        ids = np.fromiter(map(self._ids.__getitem__, words), np.int32, len(words))
        if len(self._ids) > len(self._counts):
            self._counts = np.pad(self._counts, (0, len(self._ids)))
        np.add.at(self._counts, ids, np.bincount(order, minlength=len(ids)))
        return ids.take(order)

    def vocabulary(self, min_count: int | Callable[[int], int]) -> tuple[list[str], NDArray[np.int64]]:
        """The words that reach the minimum count, by falling count, and their counts."""
        last = self._end_segment()
        self.min_count = min_count(self.size) if callable(min_count) else min_count
        if self._shares:
            self._spill(*last)
        groups = map(_lines, self._shares) if self._shares else [[last]]
        found = sorted(row for group in groups for row in self._frequent(group, self.min_count))
        self.spellings = [spelling for _, _, spelling in found]
        return [word for _, word, _ in found], -np.array([times for times, _, _ in found], np.int64)

    def settle(self, tokens: ArrayFile, words: Sequence[str]) -> None:
        """Replace the provisional ids in the file by places in `words`."""
        ids = {word: index for index, word in enumerate(words)}
        segments = _lines(self._earlier)
        for start, stop in zip(self._bounds, self._bounds[1:], strict=False):
            names = next(segments, self._last)
            tokens.map(start, stop, np.array([END, *(ids.get(name, UNKNOWN) for name in names)], np.int32))

    def _begin_segment(self) -> None:
        self._ids = defaultdict(count(1).__next__, {SENTENCE_END: 0})
        self._counts = np.zeros(1, np.int64)

    def _end_segment(self) -> tuple[list[str], list[int]]:
        """Begin a new segment, and return the spellings and the counts of the one that ends."""
        spellings = list(self._ids)[1:]
        self._last = list(map(self._word, spellings))
        sentences, *counts = self._counts[: len(self._ids)].tolist()
        self._bounds.append(self._bounds[-1] + sentences + sum(counts))
        self.size += sum(counts)
        self.sentences += sentences
        pairs = zip(spellings, counts, strict=True)
        self.glued += sum(times for word, times in pairs if word[-1] in ",;:!?" and _GLUED.search(word))
        self._begin_segment()
        return spellings, counts

    def _frequent(self, parts: Iterable[Any], min_count: int) -> Iterator[tuple[int, str, str]]:
        """For each frequent word, its negated count, the word, and its most frequent spelling."""
        of_spellings: dict[str, int] = defaultdict(int)
        for spellings, counts in parts:
            for spelling, times in zip(spellings, counts, strict=True):
                of_spellings[spelling] += times
        totals: dict[str, int] = defaultdict(int)
        for spelling, times in of_spellings.items():
            totals[self._word(spelling)] += times
        usual: dict[str, tuple[int, str]] = {}
        for spelling, times in of_spellings.items():
            word = self._word(spelling)
            if totals[word] >= min_count:
                usual[word] = max(usual.get(word, (0, "")), (times, spelling))
        return ((-totals[word], word, spelling) for word, (_, spelling) in usual.items())

    def _spill(self, spellings: list[str], counts: list[int]) -> None:
        """Write each spelling and its count to the file of its word's hash."""
        self._shares = self._shares or [self._new_file() for _ in range(_FILES)]
        parts: list[tuple[list[str], list[int]]] = [([], []) for _ in self._shares]
        for spelling, times in zip(spellings, counts, strict=True):
            part = parts[hash(self._word(spelling)) % _FILES]
            part[0].append(spelling)
            part[1].append(times)
        for share, part in zip(self._shares, parts, strict=True):
            share.write(json.dumps(part) + "\n")

    def _new_file(self) -> IO[str]:
        return self.enter_context(tempfile.TemporaryFile("w+", encoding="ascii", dir=self._scratch))


def _lines(file: IO[str]) -> Iterator[Any]:
    file.seek(0)
    return map(json.loads, file)
