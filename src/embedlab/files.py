"""Writing a file whole or not at all, and one process at a time."""

import bz2
import gzip
import json
import lzma
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from embedlab import progress

COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=2),  # noqa: SIM115
}


def expand(path: str | Path) -> Path:
    """A leading ~ or ~user becomes that home folder. With no such user, it is an ordinary name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: Path, partial: Path | None = None) -> Iterator[Path]:
    """A temporary name that becomes `path` if the block ends well, and is removed if not."""
    path = path.resolve()  # a link is written through, not replaced
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial or path.with_name(f".partial-{secrets.token_hex(4)}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Whole or not at all, and compressed if the name ends in one of COMPRESSORS."""
    compress = COMPRESSORS.get(path.suffix.lower(), nullcontext)
    with replacing(path) as partial, partial.open("wb") as file, compress(file) as stream:
        yield stream


@contextmanager
def locked(path: Path, doing: str) -> Iterator[None]:
    """One process at a time. The system frees the lock of one that is killed."""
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
    from filelock import FileLock, Timeout

    with suppress(Timeout):
        if path.exists():
            with FileLock(path, timeout=0):
                pass
        return False
    return True


def plain_suffix(path: Path) -> str:
    """That of a.vec and of a.vec.gz is .vec."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSORS else path).suffix.lower()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
