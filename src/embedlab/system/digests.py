"""Telling files apart by content, without reading an untouched one again."""

import hashlib
import os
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
    """The hash of a file's content in hex, for which a process reads an untouched file only once.

    The hash of a large file is also noted in the folder `memo`, for later processes.
    """
    stat = path.stat()
    state = _state(path, stat, algorithm)
    if state in _digests:
        return _digests[state]
    note = _note_path(memo, state, stat.st_size)
    if noted := _read_note(note):
        return noted
    is_settled = time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns) > _CLOCK_TICK_NS
    with path.open("rb") as file:
        value: str = hashlib.file_digest(file, _ALGORITHMS[algorithm]).hexdigest()
    if is_settled:
        _digests[state] = value
        _write_note(note, value)
    return value


def remember(path: Path, memo: Path, algorithm: str, value: str) -> None:
    """Note the hash of a file that this process has just written, and that no other writes to."""
    stat = path.stat()
    _write_note(_note_path(memo, _state(path, stat, algorithm), stat.st_size), value)


def _state(path: Path, stat: os.stat_result, algorithm: str) -> str:
    """Text that stays the same for as long as the file is untouched."""
    state = repr((str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    if algorithm != "sha256":  # a checksum: after a power cut a file may have changed under its time stamps
        state += algorithm + _boot()
    return state


@cache
def _boot() -> str:
    """Text that changes when the machine restarts or, where that cannot be told, each day."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    return time.strftime("%F")


def _note_path(memo: Path | None, state: str, size: int) -> Path | None:
    """Where the hash of a file in that state is noted. A small file has no note."""
    if memo is None or size < _LARGE:
        return None
    return memo / hashlib.sha256(state.encode()).hexdigest()[:24]


def _read_note(note: Path | None) -> str | None:
    with suppress(OSError):
        noted = note.read_bytes() if note else b""
        if re.fullmatch(rb"([0-9a-f]{32}){1,2}", noted):
            return noted.decode()
    return None


def _write_note(note: Path | None, value: str) -> None:
    if note:
        with suppress(OSError):  # a store that can only be read still serves
            write_text(note, value)
