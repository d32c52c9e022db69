"""Showing a user's text without the control characters that a terminal or a viewer would obey."""

import re
from typing import Any

# C0, DEL and C1; line and paragraph separators; bidirectional embeddings, overrides and isolates.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def visible(text: str, keep: str = "") -> str:
    r"""Each as Python writes it, such as \x1b or \u202e, but for those in `keep`."""
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


class VisibleOutput:
    """Stands for standard output. Bytes are data, which only a terminal gets escaped."""

    def __init__(self, stream: Any) -> None:
        self.unescaped = stream

    def write(self, text: str | bytes) -> int:
        if isinstance(text, bytes):
            self.unescaped.write(visible(text.decode(errors="replace"), "\n\t").encode())
        else:
            self.unescaped.write(visible(text, "\n"))
        return len(text)

    @property
    def buffer(self) -> Any:
        return VisibleOutput(self.unescaped.buffer) if self.unescaped.isatty() else self.unescaped.buffer

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unescaped, name)
