"""What every reader of tags gives, and what it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from embedlab.errors import FormatError
from embedlab.formats.schemes import BadTagError, Scheme


class TaggedSentence(NamedTuple):
    words: list[str]
    tags: list[str]
    document: int = 0
    dropped: int = 0  # mentions that tags cannot show, since they lie in or across a longer one


class Tagged(NamedTuple):
    """The sentences of a file, and how it was read."""

    sentences: list[TaggedSentence]
    reading: str  # how the file was read, in words
    choice: tuple[int, int | str] | None = None  # the number of columns and the tags', if it was guessed
    left_out: int = 0  # documents that were not annotated for the task


@dataclass(frozen=True)
class Wanted:
    """Which tags to read, and where. A column is a name, or a number from 1, or from -1."""

    kind: str  # of annotation: pos, chunk, ner or mention. A task declares its own in `kinds`
    format: str = "auto"
    word_column: int | str | None = None
    tag_column: int | str | None = None

    @property
    def spans(self) -> bool:
        """Whether the tags mark spans, and not single words."""
        return self.kind != "pos"


def span_tags(
    source: object, tags: Sequence[str], lines: Sequence[int], scheme: Scheme | None, *, header: bool = False
) -> list[str]:
    """One sentence's tags in the standard form. A bad one is an error at its entry in `lines`.

    `header` says that the first line of the file may be a header that was not recognised.
    """
    try:
        return (scheme or Scheme("prefixed")).standardise(tags)
    except BadTagError as bad:
        tag = tags[bad.index]
        cause = "is not a span tag like O, B-PER or I-PER"
        if scheme is None:
            cause += "; write names for numeric ids, or if the tags are elsewhere, set task.tag_column"
        elif scheme.name == "brackets":
            cause = "is not part of a bracket that opens and closes in its sentence, with none inside it"
        if header and lines[bad.index] == 1 and scheme:
            cause += "; if the line is a header, call its columns word and tag"
        raise FormatError(source, lines[bad.index], f"{tag!r} {cause}") from None
