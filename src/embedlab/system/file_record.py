"""A folder's list of the files that embedlab wrote in it, in the format of sha256sum.

Lines are only added, and before the file takes its name, so neither a kill nor a second process loses one.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

RECORD = ".embedlab-files"


def note(path: Path, content: bytes | None = None) -> None:
    """Record the `content` that the file is about to hold, or else what it holds now."""
    line = _line(path, content)
    if line not in _record(path):
        with path.with_name(RECORD).open("ab") as file:
            file.write(line)


def matches(path: Path) -> bool:
    """Whether the file's content is one that its folder's record lists for it."""
    record = _record(path)
    return _ending(path) in record and _line(path, None) in record  # an unlisted file is not worth hashing


def _line(path: Path, content: bytes | None) -> bytes:
    if content is not None:
        return hashlib.sha256(content).hexdigest().encode() + _ending(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode() + _ending(path)


def _ending(path: Path) -> bytes:
    return b"  " + os.fsencode(path.name) + b"\n"


def _record(path: Path) -> bytes:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.with_name(RECORD).read_bytes()
    return b""
