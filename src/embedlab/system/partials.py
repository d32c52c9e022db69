"""The file that a writer fills before it takes its name, and clearing those of killed processes."""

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
    """A name that `clear` leaves alone for as long as the block lasts and the process lives."""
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
    """Or the lock of one."""
    return bool((match := _NAME.fullmatch(path.name)) and path.stem == _name(match[1]))


def clear(folder: Path) -> None:
    from filelock import FileLock

    for path in [path for path in folder.glob(".partial-*") if is_partial(path) and not path.suffix]:
        with suppress(OSError, NotImplementedError):  # Timeout is an OSError
            with FileLock(lock := path.with_suffix(".lock"), timeout=0):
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
    """It ends in its own checksum, so that a user's file cannot have such a name by chance."""
    return f".partial-{token}-{zlib.crc32(f'embedlab {token}'.encode()):08x}"
