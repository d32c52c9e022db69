"""A commit's archive, as one request in the place of hundreds for its files.

GitHub makes it on demand, so its bytes are not stable: it is neither resumed, checked nor kept.
"""

import hashlib
import shutil
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from embedlab.datasets import transfer
from embedlab.datasets.transfer import DownloadError
from embedlab.formats.ahead import BlockFile
from embedlab.system import progress
from embedlab.system.files import locked, replacing

RAW = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Archive:
    """The archive of one commit on GitHub, which holds the parts of several downloads."""

    repository: str
    commit: str
    wanted: tuple[str, ...]  # the files and folders of it that are used
    serves: tuple[str, ...]  # the files under `data_dir` that are made of those
    megabytes: int  # about how much has to be read, for the bar, since the reply gives no length

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}/archive/{self.commit}.tar.gz"

    @property
    def raw(self) -> str:
        """The start of the URL of each single file."""
        return f"{RAW}/{self.repository}/{self.commit}"

    def supply(self, data_dir: Path, places: Mapping[str, Path]) -> None:
        """Move the file of each URL to its place. Whatever the archive fails to give is left missing."""
        folder = self._folder(data_dir)
        with locked(folder.with_suffix(".lock"), f"downloading {self.url}"):
            if not (folder / "spent").exists():
                try:
                    transfer.stream(self.url, partial(self._unpack, folder))
                except DownloadError as error:
                    if error.wait:  # to be answered with hundreds of requests is not what the server asked
                        raise
                    progress.note(f"Fetching single files instead of an archive, since {error.cause}.")
            for url, place in places.items():
                if (member := folder / _key(url.removeprefix(f"{self.raw}/"))).exists():
                    member.replace(place)

    def tidy(self, data_dir: Path) -> None:
        """Mark the archive as spent, now that one of the files it serves is whole.

        After the last of those, remove what was unpacked.
        """
        folder = self._folder(data_dir)
        with locked(folder.with_suffix(".lock"), f"downloading {self.url}"):
            folder.mkdir(exist_ok=True)
            (folder / "spent").touch()
            if all((data_dir / path).is_file() for path in self.serves):
                shutil.rmtree(folder)

    def _folder(self, data_dir: Path) -> Path:
        return (data_dir / self.serves[0]).with_name(f".archive-{self.commit[:12]}")

    def _unpack(self, folder: Path, blocks: Iterator[bytes]) -> None:
        """Save the wanted members in the folder.

        git lists a folder's files together, so the rest is not read once the wanted ones have passed.
        """
        ahead = set(self.wanted)
        with progress.bar(self.repository) as update:
            body = BlockFile(blocks)
            try:
                with tarfile.open(fileobj=body, mode="r|gz") as archive:
                    for member in archive:
                        update(min(body.size / 1e6 / self.megabytes, 0.99), f"{body.size / 1e6:.0f} MB")
                        name = member.name.partition("/")[2]
                        within = {path for path in self.wanted if f"{name}/".startswith(f"{path}/")}
                        if not (within or ahead):
                            break
                        ahead -= within
                        if within and member.isfile() and (content := archive.extractfile(member)):
                            with replacing(folder / _key(name)) as place, place.open("wb") as file:
                                shutil.copyfileobj(content, file)
            except (tarfile.TarError, zlib.error):
                raise DownloadError(f"what came for {self.url} is no whole archive") from None
        folder.mkdir(exist_ok=True)
        (folder / "spent").touch()


def _key(name: str) -> str:
    """A safe file name for a member, whose own name is never used as a path."""
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]
