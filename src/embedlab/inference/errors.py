"""The errors that using a model can raise, and the escaping of a user's text within them."""

import re
from pathlib import Path
from typing import Any

# C0, DEL and C1; line and paragraph separators; bidirectional embeddings, overrides and isolates.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def visible(text: str, keep: str = "") -> str:
    r"""The text with each control character that is not in `keep` spelt out, as \x1b or \u202e.

    A terminal or a viewer would otherwise obey them.
    """
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


class EmbedlabError(Exception):
    """A fault that the user can mend. Its message says what is wrong, where, and what to do."""

    def __str__(self) -> str:
        return visible(super().__str__(), "\n")

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle without `__init__`, since a subclass takes other arguments than its message."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class NewerFormatError(EmbedlabError):
    """A file or a store entry has a format that only a later release can read."""

    def __init__(self, path: object, *, in_store: bool = False) -> None:
        advice = "upgrade, or choose another store" if in_store else "upgrade to read it"
        super().__init__(f"{path} was written by a newer embedlab: {advice}.")


class MissingFileError(EmbedlabError):
    """A path that was given for reading, at which there is nothing."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} does not exist.")
        self.path = path
