"""Between tags and spans, by conlleval's rules. IOB1, IOB2, IOBES and BILOU all give the same spans."""

from collections.abc import Sequence
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    stop: int
    kind: str


def decode(tags: Sequence[str]) -> list[Span]:
    """A span starts at B, S or U, after the end of another or an O, or where the type changes."""
    spans: list[Span] = []
    unfinished = False
    for index, tag in enumerate(tags):
        prefix, kind = tag[0], tag[2:]
        if prefix != "O":
            if unfinished and prefix in "IEL" and spans[-1].kind == kind:
                spans[-1] = Span(spans[-1].start, index + 1, kind)
            else:
                spans.append(Span(index, index + 1, kind))
        unfinished = prefix in "BI"
    return spans


def to_iob2(tags: Sequence[str]) -> list[str]:
    result = ["O"] * len(tags)
    for start, stop, kind in decode(tags):
        suffix = f"-{kind}" if kind else ""
        result[start:stop] = [f"B{suffix}"] + [f"I{suffix}"] * (stop - start - 1)
    return result
