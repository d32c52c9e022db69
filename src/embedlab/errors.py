"""Faults that the user can mend. Anything else that is raised is a bug of ours."""

from collections.abc import Iterable
from difflib import get_close_matches

from embedlab.system.escapes import visible


class EmbedlabError(Exception):
    """One sentence that says what is wrong, where, and what to do."""

    def __str__(self) -> str:
        return visible(super().__str__(), "\n")


class FormatError(EmbedlabError):
    """A fault at one line of a file."""

    def __init__(self, source: object, line: int, cause: str) -> None:
        super().__init__(f"{source}, line {line}: {cause}.")


class NewerFormatError(EmbedlabError):
    def __init__(self, path: object, *, in_store: bool = False) -> None:
        advice = "upgrade, or choose another store" if in_store else "upgrade to read it"
        super().__init__(f"{path} was written by a newer embedlab: {advice}.")


class DivergedError(EmbedlabError):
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
