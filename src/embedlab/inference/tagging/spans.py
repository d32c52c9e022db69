"""Between tags and spans, by conlleval's rules. IOB1, IOB2, IOBES and BILOU all give the same spans."""

from collections.abc import Sequence
from typing import NamedTuple


class WordSpan(NamedTuple):
    """The words of a sentence from `start` to before `stop`."""

    start: int
    stop: int
    kind: str


def decode(tags: Sequence[str]) -> list[WordSpan]:
    """The spans that the tags mark. One starts at B, S or U, after an end or an O, or at a new type."""
    spans: list[WordSpan] = []
    unfinished = False
    for index, tag in enumerate(tags):
        prefix, kind = tag[0], tag[2:]
        if prefix != "O":
            if unfinished and prefix in "IEL" and spans[-1].kind == kind:
                spans[-1] = WordSpan(spans[-1].start, index + 1, kind)
            else:
                spans.append(WordSpan(index, index + 1, kind))
        unfinished = prefix in "BI"
    return spans


def to_iob2(tags: Sequence[str]) -> list[str]:
    """The tags of any scheme, rewritten so that each span is a B and then Is."""
    result = ["O"] * len(tags)
    for start, stop, kind in decode(tags):
        suffix = f"-{kind}" if kind else ""
        result[start:stop] = [f"B{suffix}"] + [f"I{suffix}"] * (stop - start - 1)
    return result


def to_iobes(tags: Sequence[str]) -> list[str]:
    """The tags of any scheme, rewritten so that a span of one word is an S, and any other ends in an E."""
    result = to_iob2(tags)
    for start, stop, _ in decode(tags):
        result[stop - 1] = ("S" if stop - start == 1 else "E") + result[stop - 1][1:]
    return result
