"""A folder's list of the files that embedlab wrote in it, in the format of sha256sum.

Lines are only added, and before the file takes its name, so neither a kill nor a second process loses one.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

RECORD = ".embedlab-files"


def note(path: Path, content: bytes | None = None) -> None:
    """Of what the file is about to hold, or else of what it holds now."""
    if (line := _line(path, content)) not in _lines(path):
        with path.with_name(RECORD).open("ab") as file:
            file.write(line)


def mentions(path: Path) -> bool:
    return _ending(path) in _lines(path)


def matches(path: Path) -> bool:
    return mentions(path) and _line(path, None) in _lines(path)


def _line(path: Path, content: bytes | None) -> bytes:
    if content is not None:
        return hashlib.sha256(content).hexdigest().encode() + _ending(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode() + _ending(path)


def _ending(path: Path) -> bytes:
    return b"  " + os.fsencode(path.name) + b"\n"


def _lines(path: Path) -> bytes:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.with_name(RECORD).read_bytes()
    return b""
