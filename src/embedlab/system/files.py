"""Paths, locks, and writing a file whole or not at all."""

import bz2
import gzip
import json
import lzma
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from embedlab.system import partials, progress

COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=2),  # noqa: SIM115
}


def expand(path: str | Path) -> Path:
    """The path with a leading ~ or ~user replaced by that home folder, if there is such a user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real(path: Path) -> Path:
    """The absolute path without links and `..`. Unlike Path.resolve, this survives a loop of links."""
    return Path(os.path.realpath(path))


def identity(path: Path) -> tuple[int | str, ...]:
    """A value that all the names of one file share, whatever the links and the file system's view of case.

    For a file that does not exist yet, it is that of the nearest folder that does, and the rest of the path.
    """
    with suppress(OSError):
        stat = path.stat()
        return stat.st_dev, stat.st_ino or str(real(path))  # some file systems number no files
    resolved = real(path)
    if resolved != path:
        return identity(resolved)
    return (*identity(path.parent), path.name.casefold()) if path.name else (str(path),)


@contextmanager
def replacing(path: Path, partial: Path | None = None, *, durable: bool = False) -> Iterator[Path]:
    """A temporary name that becomes `path`, with its permissions, if the block ends well.

    A `durable` file outlasts a power cut, which costs too much time for the small files of a job.
    """
    path = real(path)  # a link is written through, not replaced
    created = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    if durable:
        partials.clear(path.parent)
    with nullcontext(partial) if partial else partials.temporary(path.parent) as temporary:
        try:
            with suppress(OSError):  # now, so that a private file's successor is never open to others
                temporary.touch(path.stat().st_mode & 0o777 | 0o600)
            yield temporary
            if durable:
                partials.sync(temporary)
            with suppress(OSError):  # there is no old file, or the file system has no permissions
                shutil.copymode(path, temporary)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    if durable:
        for new in path, *created:
            partials.sync(new.parent)


@contextmanager
def writing(path: Path, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """A stream that writes the file whole or not at all, compressed if its suffix is one of COMPRESSORS."""
    compress = COMPRESSORS.get(path.suffix.lower(), nullcontext)
    with replacing(path, durable=durable) as partial, partial.open("wb") as file, compress(file) as stream:
        yield stream


@contextmanager
def locked(path: Path, doing: str) -> Iterator[None]:
    """Hold the lock file, after waiting for any other process, which is said to be `doing` something.

    The system frees the lock of a process that is killed.
    """
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress.note(f"Waiting for another process, which is {doing}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_locked(path: Path) -> bool:
    """Whether a live process holds the lock file."""
    from filelock import FileLock, Timeout

    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def plain_suffix(path: Path) -> str:
    """The suffix in lower case, without that of a compression: .vec for both a.vec and a.vec.gz."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path).suffix.lower()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False) + "\n"


def write_json(path: Path, value: Any) -> None:
    write_text(path, as_json(value))


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
