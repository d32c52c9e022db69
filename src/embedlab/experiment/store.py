"""Corpora, vectors and scores on disk, each under a hash of everything that shapes it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from embedlab import progress
from embedlab.errors import EmbedlabError
from embedlab.files import locked, read_json, write_json

FORMAT = 1
_MANIFEST = "manifest.json"


def fingerprint(value: Any) -> str:
    """A hash of plain data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, allow_nan=False).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Entry:
    folder: Path
    facts: dict[str, Any]
    built: bool = False  # just now, rather than found

    @property
    def key(self) -> str:
        return self.folder.name


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def digests(self) -> Path:
        """The folder in which the hashes of large input files are remembered."""
        return self.root / "digests"

    @property
    def parses(self) -> Path:
        """The folder for the chunks of a parse that is not finished."""
        return self.root / "parses"

    def get(self, kind: str, recipe: Mapping[str, Any], build: Callable[[Path], Mapping[str, Any]]) -> Entry:
        """The entry for this recipe. If there is none, `build` fills a folder and returns facts to record.

        An entry appears whole or not at all, and of several processes that want it only one builds it.
        """
        folder = self.root / kind / fingerprint(recipe)
        if entry := _read(folder):
            return entry
        with locked(folder.with_suffix(".lock"), f"building the same {kind}"):
            return _read(folder) or _write(folder, recipe, build)


def _read(folder: Path) -> Entry | None:
    """None if the entry is missing or incomplete."""
    try:
        manifest = read_json(folder / _MANIFEST)
        if manifest["format"] > FORMAT:
            raise EmbedlabError(f"{folder} was stored by a newer embedlab: upgrade, or choose another store.")
        if all((folder / name).stat().st_size == size for name, size in manifest["files"].items()):
            return Entry(folder, manifest["facts"])
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        pass
    return None


def _write(folder: Path, recipe: Mapping[str, Any], build: Callable[[Path], Mapping[str, Any]]) -> Entry:
    if folder.exists():
        progress.note(f"{folder} is damaged, and is built again.")
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)  # left by a process that was killed
    partial.mkdir()
    try:
        facts = build(partial)
        sizes = {path.name: path.stat().st_size for path in sorted(partial.iterdir())}
        created = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = {"format": FORMAT, "created": created, "recipe": recipe, "facts": facts, "files": sizes}
        write_json(partial / _MANIFEST, manifest)
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return Entry(folder, read_json(folder / _MANIFEST)["facts"], built=True)
