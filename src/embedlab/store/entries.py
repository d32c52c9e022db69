"""Finding, checking and writing the store's entries. An entry is a folder with a manifest."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from embedlab.errors import EmbedlabError, NewerFormatError
from embedlab.store import ownership
from embedlab.store.ownership import BUILDING, MANIFEST
from embedlab.system import guard, partials, progress
from embedlab.system.digests import digest, remember
from embedlab.system.files import locked, read_json, write_json

FORMAT = 1
_CHECKSUM = "xxh128"  # it guards against damage alone, and is fast enough for large files
_LIBRARIES = ("embedlab", "numba", "numpy", "pytorch-lightning", "scipy", "torch")
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def fingerprint(value: Any) -> str:
    """A hash of plain data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, allow_nan=False).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Entry:
    """A finished entry of the store."""

    folder: Path
    metadata: dict[str, Any]
    built: bool = False  # whether it was built just now, rather than found
    recipe: Mapping[str, Any] = field(default_factory=dict)  # what was hashed

    @property
    def key(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class Store:
    """A folder of entries, each at KIND/KEY, where the key is the fingerprint of its recipe."""

    root: Path

    @property
    def digests(self) -> Path:
        """The folder in which the hashes of large files are remembered."""
        return self.root / "digests"

    @property
    def parses(self) -> Path:
        """The folder for the chunks of a parse that is not finished."""
        return self.root / "parses"

    def checkpoint(self, kind: str, recipe: Mapping[str, Any]) -> Path:
        """Where the building of an entry may keep its place. The file goes when the entry is stored."""
        return self.root / kind / f"{fingerprint(recipe)}.checkpoint"

    def get(self, kind: str, recipe: Mapping[str, Any], build: Callable[[Path], Mapping[str, Any]]) -> Entry:
        """The entry for this recipe. If there is none, `build` fills a folder and returns metadata to record.

        An entry appears whole or not at all, and of several processes that want it only one builds it.
        """
        folder = self.root / kind / fingerprint(recipe)
        checkpoint = self.checkpoint(kind, recipe)
        entry = self.open(folder)
        if entry and not checkpoint.exists():
            return entry
        try:
            with locked(folder.with_suffix(".lock"), f"building the same {kind}"):
                entry = self.open(folder) or self._write(folder, recipe, build)
                for path in checkpoint, checkpoint.with_suffix(".saving"):
                    path.unlink(missing_ok=True)
                return entry
        except OSError as error:
            if error.errno not in _DISK_FULL and "requested and" not in str(error):  # NumPy's short write
                raise
            raise EmbedlabError(
                f"The store {self.root} has no room for another {kind} ({error.strerror or error}): free "
                "some, as with `embedlab store`, and run again."
            ) from error

    def open(self, folder: Path) -> Entry | None:
        """The entry in that folder, or None if it is missing or damaged."""
        try:
            manifest = read_json(folder / MANIFEST)
            if manifest["format"] > FORMAT:
                raise NewerFormatError(folder, in_store=True)
            if self._is_intact(folder, manifest):
                return Entry(folder, manifest["facts"], recipe=manifest["recipe"])
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            pass
        return None

    def _is_intact(self, folder: Path, manifest: Mapping[str, Any]) -> bool:
        """Whether the manifest and the files are as they were written. Old entries record only sizes."""
        if not ownership.has_sizes(folder, manifest):
            return False
        if _CHECKSUM not in manifest:
            return "checksum" not in manifest
        content = {key: value for key, value in manifest.items() if key != "checksum"}
        return manifest.get("checksum") == fingerprint(content) and all(
            digest(folder / name, self.digests, _CHECKSUM) == value
            for name, value in manifest[_CHECKSUM].items()
        )

    def _write(
        self, folder: Path, recipe: Mapping[str, Any], build: Callable[[Path], Mapping[str, Any]]
    ) -> Entry:
        """Build the entry in a folder of another name, which takes the entry's name once it is whole."""
        partial = folder.with_suffix(".partial")
        guard.check(guard.Target(path, "store", ours=False) for path in _in_the_way(folder, partial))
        if folder.exists():
            progress.note(f"{folder} is damaged, and is built again.")
        shutil.rmtree(partial, ignore_errors=True)  # left by a process that was killed
        partial.mkdir()
        try:
            (partial / BUILDING).touch()
            metadata = {**build(partial), "libraries": _libraries()}
            files = sorted(path for path in partial.iterdir() if path.name != BUILDING)
            manifest = {
                "format": FORMAT,
                "created": datetime.now(UTC).isoformat(timespec="seconds"),
                "recipe": recipe,
                "facts": metadata,
                "files": {path.name: path.stat().st_size for path in files},
                _CHECKSUM: {path.name: digest(path, None, _CHECKSUM) for path in files},
            }
            manifest = json.loads(json.dumps(manifest))  # as it will be read back, for its checksum
            write_json(partial / MANIFEST, {**manifest, "checksum": fingerprint(manifest)})
            (partial / BUILDING).unlink()
            _publish(partial, folder, [*(path.name for path in files), MANIFEST])
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        for path in files:
            remember(folder / path.name, self.digests, _CHECKSUM, manifest[_CHECKSUM][path.name])
        return Entry(folder, manifest["facts"], built=True, recipe=manifest["recipe"])


def _in_the_way(folder: Path, partial: Path) -> list[Path]:
    """The files that are not embedlab's, and that writing this entry would destroy."""
    foreign = ownership.foreign_files(partial) if os.path.lexists(partial) else []
    if os.path.lexists(folder) and (folder.is_symlink() or not folder.is_dir()):
        foreign.append(folder)
    elif ownership.has_foreign_manifest(folder):
        foreign.append(folder / MANIFEST)
    return foreign


def _publish(partial: Path, folder: Path, names: list[str]) -> None:
    """Move the named files into the entry's place, so that a power cut leaves it whole or missing."""
    for path in (*(partial / name for name in names), partial):
        partials.sync(path)
    if folder.exists():  # damaged: only the entry's files are replaced, and whatever else is there stays
        (folder / MANIFEST).unlink(missing_ok=True)
        for name in names:
            (partial / name).replace(folder / name)
        partials.sync(folder)
    else:
        partial.rename(folder)
    for parent in folder.parents[:2]:  # the kind's folder may be new too
        partials.sync(parent)


@cache
def _libraries() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}
