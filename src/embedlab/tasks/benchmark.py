"""A word benchmark has no dev set, so a fixed third of it is held out as one, and the rest is scored."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from embedlab.errors import EmbedlabError
from embedlab.formats.benchmarks import Pair, Question
from embedlab.tasks.base import Task, TaskData


class WordBenchmark(Task):
    """A task on word pairs, or on questions that are made of two."""

    holds_out = True

    @classmethod
    def dev_view(cls, items: Sequence[Pair | Question]) -> list[Pair | Question]:
        return [item for item in items if all(_held_out(item))]

    @classmethod
    def test_view(cls, data: TaskData, title: str) -> TaskData:
        """The items with no held-out pair. A question with one such pair of its two is in neither view."""
        rest = [item for item in data.items if not any(_held_out(item))]
        if not rest:
            raise EmbedlabError(f"{title} has too few items to hold some out as dev data.")
        split = f"{len(rest):,} of its {len(data.items):,} items, without those that are held out as dev data"
        return replace(data, items=rest, details={"split": split})


def _held_out(item: Pair | Question) -> list[bool]:
    """Whether each of the item's word pairs is held out.

    That goes by a hash of the pair's words in any order or case, and never by a rating or a place.
    """
    pairs = [item[:2]] if isinstance(item, Pair) else [item[:2], item[2:4]]
    texts = ("\n".join(sorted(word.casefold() for word in pair)) for pair in pairs)
    return [int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) % 3 == 0 for text in texts]
