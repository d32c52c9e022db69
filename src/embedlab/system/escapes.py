"""Showing a user's text without the control characters that a terminal or a viewer would obey."""

from typing import Any

from embedlab.inference.errors import visible


class VisibleOutput:
    """A wrapper of standard output that escapes text. Bytes are data, and are escaped only for a terminal."""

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
