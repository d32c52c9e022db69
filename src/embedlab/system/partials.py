"""Partial files, which a writer fills before they take their names, and clearing those of killed writers."""

import os
import re
import secrets
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NAME = re.compile(r"\.partial-([0-9a-f]{8})-[0-9a-f]{8}(\.lock)?")


@contextmanager
def temporary(folder: Path) -> Iterator[Path]:
    """A path for a partial file, which `clear` leaves alone while the block lasts and the process lives."""
    from filelock import FileLock

    path = folder / _name(secrets.token_hex(4))
    lock = FileLock(path.with_suffix(".lock"))
    try:
        with suppress(NotImplementedError):  # a file system without locks, on which nothing is cleared
            lock.acquire()
        yield path
    finally:
        path.unlink(missing_ok=True)
        lock.release()
        path.with_suffix(".lock").unlink(missing_ok=True)


def is_partial(path: Path) -> bool:
    """Whether the path is a partial file, or the lock of one."""
    match = _NAME.fullmatch(path.name)
    return match is not None and path.stem == _name(match[1])


def clear(folder: Path) -> None:
    """Delete the folder's partial files whose writers are no longer alive."""
    from filelock import FileLock

    for path in [path for path in folder.glob(".partial-*") if is_partial(path) and not path.suffix]:
        lock = path.with_suffix(".lock")
        with suppress(OSError, NotImplementedError):  # Timeout is an OSError
            with FileLock(lock, timeout=0):
                path.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until the disk has a file's bytes, or a folder's names."""
    if path.is_dir():
        with suppress(OSError):  # Windows and some network file systems cannot
            _sync(path, os.O_RDONLY)
    else:
        _sync(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _name(token: str) -> str:
    """A partial file's name. It ends in its own checksum, so that no user's file has it by chance."""
    return f".partial-{token}-{zlib.crc32(f'embedlab {token}'.encode()):08x}"
