"""Word benchmarks: pairs with a rating, and analogy questions."""

import math
from typing import NamedTuple

from embedlab.errors import EmbedlabError, FormatError
from embedlab.formats.source import Source


class Pair(NamedTuple):
    first: str
    second: str
    rating: float


class Question(NamedTuple):
    """`a` is to `b` as `c` is to `answer`."""

    a: str
    b: str
    c: str
    answer: str
    section: str


def read_pairs(source: Source) -> list[Pair]:
    """Two words and a rating on each line, apart by tabs or spaces. `#` starts a comment."""
    pairs = []
    for number, line in source.lines():
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        fields = [field.strip() for field in line.split("\t" if "\t" in line else None)]
        if len(fields) != 3 or not all(fields):
            raise FormatError(source, number, "two words and a rating were expected, apart by tabs or spaces")
        try:
            rating = float(fields[2])
        except ValueError:
            rating = math.nan
        if not math.isfinite(rating):
            raise FormatError(source, number, f"the rating {fields[2]!r} is not a number")
        pairs.append(Pair(fields[0], fields[1], rating))
    if not pairs:
        raise EmbedlabError(f"{source} holds no word pairs.")
    return pairs


def read_questions(source: Source) -> list[Question]:
    """Four words on each line. A line such as `: family` starts a section."""
    questions, section = [], ""
    for number, line in source.lines():
        fields = line.split()
        if not fields:
            continue
        if fields[0].startswith(":"):
            section = line.strip()[1:].strip()
        elif len(fields) == 4:
            questions.append(Question(fields[0], fields[1], fields[2], fields[3], section))
        else:
            raise FormatError(source, number, f"an analogy has 4 words, not {len(fields)}")
    if not questions:
        raise EmbedlabError(f"{source} holds no analogy questions.")
    return questions
