"""Which of the files in a store are embedlab's, and so may be deleted."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from embedlab.system.files import read_json
from embedlab.system.partials import is_partial

MANIFEST = "manifest.json"
BUILDING = ".embedlab-building"  # marks the folder of an entry that is not finished
KEY = "[0-9a-f]" * 24  # as a glob and as a regular expression

_MANIFEST_KEYS = {"format", "recipe", "facts"}
# The names that count as embedlab's in a folder with neither a manifest nor the mark BUILDING: a damaged
# entry, a parse, or what 0.1.0 left unfinished.
_ENTRY_FILES = re.compile(
    r"(manifest|corpus|words|curves|outcomes)\.json|(counts|tokens|heads|labels|vectors|ngrams)\.npy"
    rf"|predictions\.conll|(tagger|map|unseen)\.safetensors|{KEY}\.(json|conllu)\.gz"
)
_SCRATCH = re.compile(r"\.partial-[0-9a-f]{8}|tmp[a-z0-9_]{8}")
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")  # what file managers leave


def manifest(folder: Path) -> dict[str, Any] | None:
    """The folder's manifest, or None unless it has the form of embedlab's."""
    value = _parsed_manifest(folder)
    if isinstance(value, dict) and value.keys() >= _MANIFEST_KEYS and isinstance(value.get("files"), dict):
        return value
    return None


def has_foreign_manifest(folder: Path) -> bool:
    """Whether the folder's manifest.json is another program's, rather than a damaged one of embedlab's."""
    value = _parsed_manifest(folder)
    return bool(value) and not (isinstance(value, dict) and _MANIFEST_KEYS & value.keys())


def has_sizes(folder: Path, manifest: Mapping[str, Any]) -> bool:
    """Whether each file of an entry has the size that its manifest records. A missing file raises."""
    return all((folder / name).stat().st_size == size for name, size in manifest["files"].items())


def proves_store(path: Path) -> bool:
    """Whether only embedlab would have left this path under a key, so that the folder around it is a store.

    That holds for an entry, finished or not, an empty lock, and a checkpoint in torch's zip format.
    """
    if path.is_dir():
        return bool(manifest(path)) or (path / BUILDING).exists()
    with suppress(OSError), path.open("rb") as file:
        head = file.read(100)
        if path.suffix == ".lock":
            return not head
        return head.startswith(b"PK") and b"/data.pkl" in head
    return False


def is_entry(path: Path) -> bool:
    """Whether what a store has under a key is an entry, even a damaged or unfinished one."""
    has_traces = path.with_suffix(".lock").exists() or (path / MANIFEST).exists() or path.suffix == ".partial"
    return proves_store(path) or (has_traces and foreign_files(path) != [path])


def foreign_files(path: Path) -> list[Path]:
    """The files in that place of a store that are not embedlab's, or the path itself if none of it is."""
    should_be_folder = path.suffix not in (".checkpoint", ".saving")
    if path.is_symlink() or path.is_dir() != should_be_folder:
        return [path]
    if not should_be_folder or (path.suffix == ".partial" and (path / BUILDING).exists()):
        return []
    if has_foreign_manifest(path):
        return [path]
    try:
        files = sorted(path.iterdir())
    except FileNotFoundError:  # a job has just finished with it
        return []
    listed = manifest(path)
    foreign = [file for file in files if not _belongs(file, listed)]
    return [path] if foreign and foreign == files else foreign


def delete(path: Path) -> None:
    """Delete an entry's folder or a checkpoint. The caller has made sure that it has no `foreign_files`."""
    if path.is_dir():
        (path / MANIFEST).unlink(missing_ok=True)  # first, so that a part never passes for the whole
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _belongs(file: Path, listed: Mapping[str, Any] | None) -> bool:
    """Whether a file may go with the entry that it lies in, whose manifest is `listed`."""
    if is_partial(file) or file.name in _LITTER:
        return True
    if listed:
        return file.name in (MANIFEST, *listed["files"]) and not file.is_dir()
    is_unfinished = file.parent.suffix or file.parent.parent.name == "parses"
    if is_unfinished and _SCRATCH.fullmatch(file.name):
        return True
    return bool(_ENTRY_FILES.fullmatch(file.name)) and not file.is_dir()


def _parsed_manifest(folder: Path) -> Any:
    with suppress(OSError, ValueError):
        return read_json(folder / MANIFEST)
    return None
