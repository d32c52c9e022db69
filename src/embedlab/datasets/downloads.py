"""Fetching a file that `data_dir` lacks. It takes its name only once its checksum is right."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from embedlab import progress
from embedlab.errors import EmbedlabError
from embedlab.files import locked, writing

_PAUSES = (1.0, 3.0, 9.0)  # seconds between the tries at one URL
_TIMEOUT = 30  # seconds without a byte
_WORTH_A_RETRY = (408, 416, 429)  # and the server's own faults, from 500 on
_BLOCK = 1 << 16  # bytes


@dataclass(frozen=True)
class Parts:
    """What takes the place of {} in a URL: `names` lists it, given `data_dir`, and `described` says it."""

    names: Callable[[Path], Sequence[str]]
    described: str


@dataclass(frozen=True)
class Download:
    """A file joined from `parts` is compressed as its suffix says. Its checksum is of the plain bytes."""

    path: str  # under `data_dir`
    url: str
    checksum: str
    parts: Parts | None = None
    algorithm: str = "sha256"

    def get(self, data_dir: Path, terms: str) -> Path:
        """A file that is there already is trusted. `terms` are shown with a download."""
        path = data_dir / self.path
        if path.is_file():
            return path
        try:
            if os.environ.get("EMBEDLAB_OFFLINE", "").lower() not in ("", "0", "false"):
                raise _Failure("EMBEDLAB_OFFLINE is set")
            names = self.parts.names(data_dir) if self.parts else [""]
            with locked(path.with_name(f".{path.name}.lock"), f"downloading {path}"):
                if not path.is_file():
                    progress.note(f"Downloading {path} ({terms})")
                    self._fetch(path, [_mirrored(self.url.format(name)) for name in names])
        except _Failure as failure:
            joined = f", with {{}} as {self.parts.described}, join them in that order," if self.parts else ""
            raise _Failure(
                failure.cause,
                f"{path} is missing and was not downloaded, since {failure.cause}: fetch {self.url}{joined} "
                "and save it under that name, or set data_dir to the folder that has it.",
            ) from None
        return path

    def _fetch(self, path: Path, urls: Sequence[str]) -> None:
        """What has come stays in a hidden folder, so that a later run carries on from there."""
        folder = path.with_name(f".{path.name}.parts")
        parts = [folder / str(number) for number in range(len(urls))]
        for _ in range(2):
            folder.mkdir(exist_ok=True)
            with progress.bar(path.name) as update:
                for number, (url, part) in enumerate(zip(urls, parts, strict=True)):
                    if not part.exists():
                        _fetch_part(url, part, lambda done, n=number: update((n + done) / len(urls), ""))  # type: ignore[misc]
            if (found := self._checksum(parts)) == self.checksum:
                break
            shutil.rmtree(folder)
        else:
            raise _Failure(f"what came had the {self.algorithm} {found}, not {self.checksum}")
        if self.parts:
            with writing(path) as file:
                file.writelines(part.read_bytes() for part in parts)
        else:
            parts[0].replace(path)
        shutil.rmtree(folder)

    def _checksum(self, parts: Sequence[Path]) -> str:
        state = hashlib.new(self.algorithm, usedforsecurity=False)
        for part in parts:
            with part.open("rb") as file:
                while block := file.read(_BLOCK):
                    state.update(block)
        return state.hexdigest()


class _Failure(EmbedlabError):
    def __init__(self, cause: str, message: str = "") -> None:
        super().__init__(message or cause)
        self.cause = cause


def _mirrored(url: str) -> str:
    if mirror := os.environ.get("EMBEDLAB_MIRROR"):
        return f"{mirror.rstrip('/')}/{url.partition('://')[2]}"
    return url


def _fetch_part(url: str, part: Path, on_progress: Callable[[float], None]) -> None:
    import requests

    partial, host = part.with_suffix(".partial"), urlsplit(url).netloc
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        size = partial.stat().st_size if partial.exists() else 0
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={size}-"} if size else {})
        cause = f"{host} cannot be reached"
        with (
            suppress(requests.RequestException),
            requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as reply,
        ):
            if not reply.ok:
                cause = f"{host} answered {reply.status_code} {reply.reason}"
                if reply.status_code == 416:  # what we have is no start of its file
                    partial.unlink(missing_ok=True)
                if reply.status_code < 500 and reply.status_code not in _WORTH_A_RETRY:
                    break
                continue
            cause, size = f"the reply from {host} broke off", size if reply.status_code == 206 else 0
            length = reply.headers.get("Content-Length", "")
            total = size + int(length) if length.isdecimal() else None
            with partial.open("ab" if size else "wb") as file:
                for block in reply.iter_content(_BLOCK):
                    size += file.write(block)
                    on_progress(size / total if total else 0)
            if size >= (total or 0):
                partial.replace(part)
                return
    raise _Failure(cause)
