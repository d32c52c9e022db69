"""A word benchmark has no dev set, so a fixed third of it is held out for searches, and the rest scores."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

from embedlab.formats.benchmarks import Pair, Question

Item = TypeVar("Item", Pair, Question)


def for_search(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if all(_held_out(item))]


def the_rest(items: Sequence[Item]) -> list[Item]:
    """A question that has one word pair on either side is in neither part."""
    return [item for item in items if not any(_held_out(item))]


def _held_out(item: Pair | Question) -> list[bool]:
    """For each word pair, by a hash of its words in any order or case: never by a rating or a place."""
    pairs = [item[:2]] if isinstance(item, Pair) else [item[:2], item[2:4]]
    texts = ("\n".join(sorted(word.casefold() for word in pair)) for pair in pairs)
    return [int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) % 3 == 0 for text in texts]
