"""Faults that the user can mend. Anything else that is raised is a bug of ours."""

from collections.abc import Iterable
from difflib import get_close_matches

from embedlab.inference.errors import EmbedlabError as EmbedlabError
from embedlab.inference.errors import MissingFileError as MissingFileError
from embedlab.inference.errors import NewerFormatError as NewerFormatError


class FormatError(EmbedlabError):
    """A fault at one line of a file."""

    def __init__(self, source: object, line: int, cause: str) -> None:
        super().__init__(f"{source}, line {line}: {cause}.")


class DivergedError(EmbedlabError):
    """Training gave vectors or a loss that are of no use, which a lower setting should prevent."""

    def __init__(self, title: str, setting: str, outcome: str = "NaN or infinity") -> None:
        super().__init__(f"Training {title} diverged to {outcome}: lower {setting}.")


class OutOfRangeError(DivergedError):
    """Vectors whose values are too large, or too small, to compute with."""

    def __init__(self, message: str) -> None:
        EmbedlabError.__init__(self, message)


def suggest(typed: str, valid: Iterable[str]) -> str:
    """The end of a sentence about a name that does not exist: the nearest names, or all of them."""
    names = sorted(valid)
    if near := get_close_matches(typed, names, n=3, cutoff=0.7):
        return f"did you mean {' or '.join(near)}?"
    return f"choose from {', '.join(names)}." if len(names) <= 20 else "--help lists them all."
