"""Fetching a file that `data_dir` lacks. It takes its name only once its checksum is right."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from embedlab.datasets import transfer
from embedlab.datasets.archives import Archive
from embedlab.datasets.transfer import DownloadError
from embedlab.system import progress
from embedlab.system.files import locked, writing
from embedlab.system.hub import is_offline

_BLOCK = 1 << 16  # bytes


@dataclass(frozen=True)
class Parts:
    """The parts of a download, each of which takes the place of {} in its URL.

    `names` lists them, given `data_dir`, and `described` says what they are in a message.
    """

    names: Callable[[Path], Sequence[str]]
    described: str


@dataclass(frozen=True)
class Download:
    """A file to fetch.

    One that is joined from `parts` is compressed as its suffix says, and its checksum is that of the plain
    bytes.
    """

    path: str  # under `data_dir`
    url: str
    checksum: str
    parts: Parts | None = None
    algorithm: str = "sha256"
    archive: Archive | None = None  # tried first, for all the parts at once

    def get(self, data_dir: Path, terms: str) -> Path:
        """The file's path, after downloading it if it is missing.

        A file that is there already is trusted. `terms` are shown with a download.
        """
        path = data_dir / self.path
        if path.is_file():
            return path
        try:
            if is_offline():
                raise DownloadError("EMBEDLAB_OFFLINE is set")
            names = self.parts.names(data_dir) if self.parts else [""]
            with locked(path.with_name(f".{path.name}.lock"), f"downloading {path}"):
                if not path.is_file():
                    progress.note(f"Downloading {path} ({terms})")
                    self._fetch(data_dir, [self.url.format(name) for name in names])
                    if self.archive:
                        self.archive.tidy(data_dir)
        except DownloadError as failure:
            joined = f", with {{}} as {self.parts.described}, join them in that order," if self.parts else ""
            raise DownloadError(
                failure.cause,
                f"{path} is missing and was not downloaded, since {failure.cause}: fetch {self.url}{joined} "
                "and save it under that name, or set data_dir to the folder that has it.",
            ) from None
        return path

    def _fetch(self, data_dir: Path, urls: Sequence[str]) -> None:
        """Download the URLs and join them.

        What has come stays in a hidden folder, so that a later run carries on from there.
        """
        path = data_dir / self.path
        folder = path.with_name(f".{path.name}.parts")
        parts = [folder / str(number) for number in range(len(urls))]
        for archive in self.archive, None:  # after a wrong checksum, once more, from single files
            folder.mkdir(exist_ok=True)
            missing = {url: part for url, part in zip(urls, parts, strict=True) if not part.exists()}
            if archive and missing:
                archive.supply(data_dir, missing)
            with progress.bar(path.name) as update:
                for number, (url, part) in enumerate(zip(urls, parts, strict=True)):
                    if not part.exists():
                        transfer.save(url, part, lambda done, n=number: update((n + done) / len(urls), ""))  # type: ignore[misc]
            if (found := self._checksum(parts)) == self.checksum:
                break
            shutil.rmtree(folder)
        else:
            raise DownloadError(f"what came had the {self.algorithm} {found}, not {self.checksum}")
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
