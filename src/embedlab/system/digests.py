"""Telling files apart by content, without reading an untouched one again."""

import hashlib
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from embedlab.system.files import write_text

# A file changed twice within one tick of the file system's clock keeps its time stamps.
_CLOCK_TICK_NS = 2_000_000_000
_LARGE = 1 << 24  # bytes
_ALGORITHMS: dict[str, Any] = {"sha256": "sha256", "xxh128": xxhash.xxh3_128}
_digests: dict[str, str] = {}


def digest(path: Path, memo: Path | None = None, algorithm: str = "sha256") -> str:
    """Read once a process for as long as the file stays untouched.

    That of a large file is also noted in the folder `memo`, for later processes.
    """
    state, note = _state(path, memo, algorithm)
    if state in _digests:
        return _digests[state]
    with suppress(OSError):
        if note and re.fullmatch(rb"([0-9a-f]{32}){1,2}", noted := note.read_bytes()):
            return noted.decode()
    stat = path.stat()
    settled = time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns) > _CLOCK_TICK_NS
    with path.open("rb") as file:
        value: str = hashlib.file_digest(file, _ALGORITHMS[algorithm]).hexdigest()
    if settled:
        _digests[state] = value
        _write(note, value)
    return value


def remember(path: Path, memo: Path, algorithm: str, value: str) -> None:
    """For a file that we have just written, and that nobody else writes to."""
    _write(_state(path, memo, algorithm)[1], value)


def _state(path: Path, memo: Path | None, algorithm: str) -> tuple[str, Path | None]:
    stat = path.stat()
    state = repr((str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    if algorithm != "sha256":  # a checksum: after a power cut a file may have changed under its time stamps
        state += algorithm + _boot()
    is_noted = memo is not None and stat.st_size >= _LARGE
    return state, memo / hashlib.sha256(state.encode()).hexdigest()[:24] if memo and is_noted else None


@cache
def _boot() -> str:
    """Something that changes when the machine restarts, or else each day."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    return time.strftime("%F")


def _write(note: Path | None, value: str) -> None:
    if note:
        with suppress(OSError):  # a store that can only be read still serves
            write_text(note, value)
